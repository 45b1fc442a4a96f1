"""Steps of stories and rules that a rule overrules. Rasa refuses to train on most of them."""

from __future__ import annotations

from typing import Iterator

from rasa.shared.core import constants
from rasa.shared.core.events import UserUttered

from ted_policy.checking.bot import WrittenBot
from ted_policy.checking.differences import hidden_difference
from ted_policy.checking.findings import Finding
from ted_policy.checking.rulebook import Clause
from ted_policy.checking.wording import doing, situation
from ted_policy.stories.conflicts import StoryStep
from ted_policy.stories.states import LISTEN, Story

BUILT_IN_RULES = {
    constants.USER_INTENT_RESTART: constants.ACTION_RESTART_NAME,
    constants.USER_INTENT_BACK: constants.ACTION_BACK_NAME,
    constants.USER_INTENT_SESSION_START: constants.ACTION_SESSION_START_NAME,
}


def conflicts_with_rules(bot: WrittenBot) -> Iterator[Finding]:
    seen = set()
    for story in (*bot.stories, *reversed(bot.rules)) if bot.config.has_rules else ():
        for finding in _overruled(bot, story):
            lines = frozenset([finding.place, *finding.related[:1]])
            if lines not in seen:
                seen.add(lines)
                yield finding


def long_rules(bot: WrittenBot) -> Iterator[Finding]:
    for path in bot.rule_paths if bot.config.has_rules and bot.config.restricts_rules else ():
        count = sum(isinstance(event, UserUttered) for event in path.events)
        written = bot.written_at(bot.line_before(StoryStep(path.story, -1)))
        if count > 1 and written:
            message = f"The {written.title} has {count} user messages, and Rasa allows a rule one."
            yield Finding("long-rule", written.place, message, "Make it a story.")


def _overruled(bot: WrittenBot, story: Story) -> Iterator[Finding]:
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


def _opposing(bot: WrittenBot, step: StoryStep, start: int) -> Clause | None:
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


def _conflict(bot: WrittenBot, step: StoryStep, rule: StoryStep) -> Finding:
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
    )


def _built_in(bot: WrittenBot, step: StoryStep, why: str, fix: str) -> Finding:
    message = f"{situation(step)}, {doing(bot, step)}, but {why}."
    subjects = step.story.states[step.position].cue, step.action
    return Finding("rule-conflict", bot.line_before(step, True), message, fix, (), subjects)
