"""Rules that leave out what an action does in other rules. Rasa refuses to train on them."""

from __future__ import annotations

from collections import Counter, defaultdict
from typing import Any, Iterator, Mapping, Sequence

from rasa.shared.core.constants import RULE_SNIPPET_ACTION_NAME, SHOULD_NOT_BE_SET
from rasa.shared.core.events import ActionExecuted, ActiveLoop, SlotSet, UserUttered
from rasa.shared.core.generator import TrackerWithCachedStates

from ted_policy.checking.bot import WrittenBot
from ted_policy.checking.findings import Finding, Place, quoted
from ted_policy.checking.story_files import place_of

_OR_GO_ON = "or, if it is the rule's last action, add wait_for_user_input: false."


class _Effects:
    """What the rules have after one action, each with a line that has it."""

    def __init__(self) -> None:
        self.slots: dict[str, Place | None] = {}
        self.loops: dict[str | None, Place | None] = {}


def incomplete_rules(bot: WrittenBot) -> Iterator[Finding]:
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
    """But for the action with which a rule ends without waiting: what that sets is left open."""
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
