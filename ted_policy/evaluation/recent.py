"""The end of a long conversation, which is all that Rasa's rules and memoization look at.

They featurize the whole session at every step, so a replay would take quadratic time.
"""

from __future__ import annotations

import copy
import json
from collections import deque
from typing import Any, NamedTuple, Sequence

from rasa.core.policies.memoization import AugmentedMemoizationPolicy, MemoizationPolicy
from rasa.core.policies.policy import Policy
from rasa.core.policies.rule_policy import RULES, RULES_FOR_LOOP_UNHAPPY_PATH, RulePolicy
from rasa.shared.core.constants import ACTION_LISTEN_NAME
from rasa.shared.core.events import ActionExecuted, ActiveLoop, AllSlotsReset, Event, SlotSet
from rasa.shared.core.trackers import DialogueStateTracker

RULE_TABLES = (RULES, RULES_FOR_LOOP_UNHAPPY_PATH)  # of `RulePolicy.lookup`, keyed by states


class Reach(NamedTuple):
    """How far back a policy looks."""

    states: int
    sees_rule_turns: bool


def reach_of(policy: Policy) -> Reach | None:
    """None if it may look at anything, as a subclass might."""
    if type(policy) is RulePolicy:
        keys = [key for table in RULE_TABLES for key in policy.lookup.get(table, ())]
        return Reach(max((len(json.loads(key)) for key in keys), default=1), True)
    if type(policy) in (MemoizationPolicy, AugmentedMemoizationPolicy):
        lengths = [policy.config["max_history"], getattr(policy.featurizer, "max_history", 0)]
        return Reach(max(lengths), False) if all(lengths) else None
    return None


def recent_part(tracker: DialogueStateTracker, reach: Reach | None) -> DialogueStateTracker:
    """A tracker whose states within `reach` are those of `tracker`."""
    if reach is None or len(tracker.events) < 8 * reach.states:
        return tracker
    applied = tracker.applied_events()
    cut = _cut(applied, reach)
    if not cut:
        return tracker
    short = copy.copy(tracker)
    short.events = deque([*_lasting(applied[:cut]), *applied[cut:]])
    return short


def _cut(events: Sequence[Event], reach: Reach) -> int:
    """The position of a listen that lies a whole turn beyond reach, or 0."""
    seen = in_turn = 0
    is_hidden = False
    for position in reversed(range(len(events))):
        event = events[position]
        if not isinstance(event, ActionExecuted):
            continue
        in_turn += 1
        is_hidden = is_hidden or (event.hide_rule_turn and not reach.sees_rule_turns)
        if event.action_name == ACTION_LISTEN_NAME:
            if seen > reach.states + 1:
                return position
            # A rule's turn hides what follows up on it too, so any other counts as one state.
            seen += in_turn if reach.sees_rule_turns else not is_hidden
            in_turn, is_hidden = 0, False
    return 0


def _lasting(events: Sequence[Event]) -> list[Event]:
    """The last event for each slot and each form, in their order."""
    last: dict[Any, Event] = {}
    for event in events:
        if isinstance(event, (SlotSet, ActiveLoop, AllSlotsReset)):
            subject = type(event), getattr(event, "key", None), getattr(event, "name", None)
            last.pop(subject, None)
            last[subject] = event
    return list(last.values())
