"""Rules that overrule a story or another rule, or are incomplete. Rasa refuses most of them."""

from __future__ import annotations

from collections import Counter, defaultdict
from typing import Any, Iterator, Mapping, Sequence

from rasa.shared.core import constants
from rasa.shared.core.constants import RULE_SNIPPET_ACTION_NAME, SHOULD_NOT_BE_SET
from rasa.shared.core.events import ActionExecuted, ActiveLoop, SlotSet, UserUttered
from rasa.shared.core.generator import TrackerWithCachedStates

from ted_policy.rasa_io.bot import Bot, doing, situation
from ted_policy.rasa_io.conflicts import hidden_difference
from ted_policy.rasa_io.findings import Finding, Place
from ted_policy.rasa_io.rulebook import Clause
from ted_policy.rasa_io.story_files import place_of
from ted_policy.stories.conflicts import StoryStep
from ted_policy.stories.states import LISTEN, Story
from ted_policy.support.wording import quoted

BUILT_IN_RULES = {
    constants.USER_INTENT_RESTART: constants.ACTION_RESTART_NAME,
    constants.USER_INTENT_BACK: constants.ACTION_BACK_NAME,
    constants.USER_INTENT_SESSION_START: constants.ACTION_SESSION_START_NAME,
}

_OR_GO_ON = "or, if it is the rule's last action, add wait_for_user_input: false."


def conflicts_with_rules(bot: Bot) -> Iterator[Finding]:
    """Yield a finding for each step of a story or a rule that a rule would overrule."""
    seen = set()
    for story in (*bot.stories, *reversed(bot.rules)) if bot.config.has_rules else ():
        for finding in _overruled(bot, story):
            lines = frozenset([finding.place, *finding.related[:1]])
            if lines not in seen:
                seen.add(lines)
                yield finding


def long_rules(bot: Bot) -> Iterator[Finding]:
    """Yield a finding for each rule with more than one user message, which Rasa refuses."""
    for path in bot.rule_paths if bot.config.has_rules and bot.config.restricts_rules else ():
        count = sum(isinstance(event, UserUttered) for event in path.events)
        written = bot.written_at(bot.line_before(StoryStep(path.story, -1)))
        if count > 1 and written:
            message = f"The {written.title} has {count} user messages, and Rasa allows a rule one."
            yield Finding("long-rule", written.place, message, "Make it a story.")


def _overruled(bot: Bot, story: Story) -> Iterator[Finding]:
    start = int(bot.path(story).is_open_rule)  # its first state stands for any history
    has_rejected = False
    for position, (state, action) in enumerate(zip(story.states, story.labels)):
        step, form = StoryStep(story, position), state.loop
        # Where a story leaves a form's turns, the form must have rejected the message.
        has_rejected = bool(form) and state.action != form and (has_rejected or action != form)
        if not action or not state.action:
            continue
        if state.intent in BUILT_IN_RULES:
            if action != BUILT_IN_RULES[state.intent]:
                why = f"Rasa always runs {BUILT_IN_RULES[state.intent]} there"
                yield _built_in(bot, step, why, "Give the intent another name.")
        elif form and not has_rejected:
            if state.action == form and action != LISTEN:
                fix = "Write '- active_loop: null' before it, if the form has ended there."
                yield _built_in(bot, step, "the form is still active, and so the bot waits", fix)
        elif clause := _opposing(bot, step, start):
            yield _conflict(bot, step, clause.step)


def _opposing(bot: Bot, step: StoryStep, start: int) -> Clause | None:
    history = step.story.states[start : step.position + 1]
    winners = bot.rulebook.winners(history)
    agreeing = [clause.conditions for clause in winners if clause.step.action == step.action]
    for clause in winners:
        if clause.step.action == step.action or (agreeing and clause.conditions not in agreeing):
            continue
        # Inside a form, the end of a rule that knows nothing of the form binds nothing.
        loop = clause.conditions[-1].state.loop
        is_general = clause.step.action == LISTEN and loop != history[-1].loop != ""
        is_story = not bot.path(step.story).is_rule
        if not (is_general or (is_story and bot.rulebook.is_only_an_opening(clause))):
            return clause
    return None


def _conflict(bot: Bot, step: StoryStep, rule: StoryStep) -> Finding:
    fix = "Give them one action, or give the rule a condition that does not hold here."
    if rule.action == LISTEN:
        fix = "Add wait_for_user_input: false to the rule that waits, so that others may go on."
    hidden = hidden_difference(bot, step, rule, only_slots_of_other=True)
    message = f"{situation(step)}, {doing(bot, step)}, but {doing(bot, rule, True)}."
    return Finding(
        "rule-conflict",
        bot.line_before(step, True),
        f"{message} {hidden.why if hidden else 'A rule holds wherever its steps match.'}",
        hidden.fix if hidden else fix,
        tuple(filter(None, [bot.line_before(rule, True), hidden and hidden.place])),
        (step.story.states[step.position].cue, *sorted([step.action, rule.action])),
        edit=hidden.edit if hidden else None,
    )


def _built_in(bot: Bot, step: StoryStep, why: str, fix: str) -> Finding:
    message = f"{situation(step)}, {doing(bot, step)}, but {why}."
    subjects = step.story.states[step.position].cue, step.action
    return Finding("rule-conflict", bot.line_before(step, True), message, fix, (), subjects)


class _Effects:
    """The slots and forms that rules set after one action, each with a line that sets it."""

    def __init__(self) -> None:
        self.slots: dict[str, Place | None] = {}
        self.loops: dict[str | None, Place | None] = {}


def incomplete_rules(bot: Bot) -> Iterator[Finding]:
    """Yield the rules that omit a slot or a form which other rules set after the same action."""
    if not (bot.config.has_rules and bot.config.validates_rules):
        return
    rules = [tracker for tracker in bot.trackers if tracker.is_rule_tracker]
    featurized = {slot.name for slot in bot.domain.slots if slot.has_features()}
    effects = _effects(rules, featurized)
    for event, state in (pair for rule in rules for pair in _states_after_actions(rule)):
        action, place = event.action_name, place_of(event)
        if action not in effects or not place:
            continue
        written, known = bot.written_at(place), effects[action]
        opening = f"After {action}, {written.title if written else 'this rule'} does not"
        closing = "as other rules do. Rasa refuses to train on that."
        if unset := sorted(known.slots.keys() - state.get("slots", {}).keys()):
            message = f"{opening} set {quoted(unset)}, {closing}"
            fix = f"Write slot_was_set after it, with null for a slot that stays unset, {_OR_GO_ON}"
            related = tuple(filter(None, map(known.slots.get, unset)))
            yield Finding("incomplete-rule", place, message, fix, related, (action, *unset))
        if known.loops and state.get("active_loop", {}).get("name") not in known.loops:
            names = sorted({"null" if n in (None, SHOULD_NOT_BE_SET) else n for n in known.loops})
            steps = " or ".join(f"'- active_loop: {name}'" for name in names)
            message = f"{opening} say which form is active, {closing}"
            fix = f"Write {steps} after it {_OR_GO_ON}"
            related = tuple(filter(None, known.loops.values()))
            yield Finding("incomplete-rule", place, message, fix, related, (action,))


def _effects(rules: Sequence[Any], featurized: set[str]) -> dict[str, _Effects]:
    effects: dict[str, _Effects] = defaultdict(_Effects)
    for rule in rules:
        action = None
        for event in rule.events:
            if isinstance(event, (ActionExecuted, UserUttered)):
                action = getattr(event, "action_name", None)
            elif action and isinstance(event, SlotSet) and event.key in featurized:
                effects[action].slots.setdefault(event.key, place_of(event))
            elif action and isinstance(event, ActiveLoop):
                effects[action].loops.setdefault(event.name, place_of(event))
    return effects


def _states_after_actions(
    rule: TrackerWithCachedStates,
) -> Iterator[tuple[ActionExecuted, Mapping[str, Any]]]:
    """Yield each action of a rule with the state after it.

    The action with which a rule ends without waiting is skipped: what that sets is left open.
    """
    states = rule.past_states(rule.domain)
    names = [state.get("prev_action", {}).get("action_name") for state in states]
    counts: Counter[str] = Counter()
    for state, name, following in zip(states, names, [*names[1:], None]):
        if name and RULE_SNIPPET_ACTION_NAME not in (name, following):
            own = [
                e for e in rule.events if isinstance(e, ActionExecuted) and e.action_name == name
            ]
            yield own[counts[name]], state
            counts[name] += 1
