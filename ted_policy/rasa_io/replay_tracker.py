"""A tracker for replays, at which a step costs the same however late it comes.

Rasa's rules and memoization featurize the whole session at every step, which would take quadratic
time. So they are given only the end of it, which is all that they look at.
"""

from __future__ import annotations

import copy
import json
from collections import deque
from itertools import takewhile
from typing import Any, Iterable, NamedTuple, Optional, Sequence

from rasa.core.policies.memoization import AugmentedMemoizationPolicy, MemoizationPolicy
from rasa.core.policies.policy import Policy
from rasa.core.policies.rule_policy import RULES, RULES_FOR_LOOP_UNHAPPY_PATH, RulePolicy
from rasa.shared.core.constants import ACTION_LISTEN_NAME
from rasa.shared.core.domain import Domain
from rasa.shared.core.events import (
    ActionExecuted,
    ActiveLoop,
    AllSlotsReset,
    Event,
    SlotSet,
)
from rasa.shared.core.trackers import DialogueStateTracker

from ted_policy.rasa_io.applied import AppliedEvents

STATES_FOR_AN_ACTION = 10  # Rasa's own look back three messages at most
RULE_TABLES = (RULES, RULES_FOR_LOOP_UNHAPPY_PATH)  # of `RulePolicy.lookup`, keyed by states


class ReplayTracker(DialogueStateTracker):
    """A tracker that remembers which of its events still apply. They must all come by `update`."""

    def __init__(self, *arguments: Any, **named: Any) -> None:
        super().__init__(*arguments, **named)
        self._history = AppliedEvents()
        # Before each applied event, and after the last: the latest one about each subject.
        self._latest: list[dict[tuple, Event]] = [{}]

    def update(self, event: Event, domain: Optional[Domain] = None) -> None:
        standing = self._history.take(event)
        del self._latest[standing + 1 :]
        for new in self._history.applied[standing:]:
            latest, subject = dict(self._latest[-1]), _subject(new)
            latest.pop(subject, None)  # so that they stay in their order
            latest[subject] = new
            self._latest.append(latest)
        super().update(event, domain)

    def applied_events(self) -> list[Event]:
        return self._history.applied.copy()

    def replay_events(self) -> None:
        start = self._history.within_reach()
        for event in (*self.lasting(start), *self._history.applied[start:]):
            event.apply_to(self)

    def lasting(self, end: int) -> Iterable[Event]:
        """Return the applied events before `end` that no later one has overridden by then."""
        return self._latest[end].values()

    def with_events(self, events: Iterable[Event]) -> DialogueStateTracker:
        """Return a plain tracker that shares this one's slots and form, and has other events."""
        plain = object.__new__(DialogueStateTracker)
        vars(plain).update(vars(self), events=deque(events))
        return plain


def _subject(event: Event) -> tuple:
    """Return a key for the slot, form or action that an event is about."""
    return type(event), tuple(getattr(event, name, None) for name in ("key", "name", "action_name"))


class Reach(NamedTuple):
    """How far back a policy looks."""

    states: int
    sees_rule_turns: bool


def reach_of(policy: Policy) -> Reach | None:
    """Return how far back the policy looks, or None if it may read anything, as a subclass may."""
    if type(policy) is RulePolicy:
        keys = [key for table in RULE_TABLES for key in policy.lookup.get(table, ())]
        return Reach(max((len(json.loads(key)) for key in keys), default=1), True)
    if type(policy) in (MemoizationPolicy, AugmentedMemoizationPolicy):
        lengths = [policy.config["max_history"], getattr(policy.featurizer, "max_history", 0)]
        return Reach(max(lengths), False) if all(lengths) else None
    return None


def recent_part(tracker: DialogueStateTracker, reach: Reach | None) -> DialogueStateTracker:
    """Return a shortened tracker whose states within `reach` are those of `tracker`."""
    if reach is None or not isinstance(tracker, ReplayTracker):
        return tracker
    applied = tracker.applied_events()
    cut = _cut(applied, reach)
    return tracker.with_events([*_setting(tracker, cut), *applied[cut:]]) if cut else tracker


def for_an_action(tracker: ReplayTracker) -> DialogueStateTracker:
    """Return a copy of the tracker to run one of Rasa's actions on.

    Its last turns keep their undone events too.
    """
    applied = tracker.applied_events()
    cut = _cut(applied, Reach(STATES_FOR_AN_ACTION, True))
    events: Iterable[Event] = tracker.events
    if cut:
        later = list(takewhile(lambda event: event is not applied[cut], reversed(tracker.events)))
        events = [*_setting(tracker, cut), applied[cut], *reversed(later)]
    trial = tracker.with_events(events)
    trial.slots = {name: copy.copy(slot) for name, slot in tracker.slots.items()}
    trial.active_loop, trial.latest_message = copy.deepcopy(
        (tracker.active_loop, tracker.latest_message)
    )
    return trial


def _cut(events: Sequence[Event], reach: Reach) -> int:
    """Return the position of a listen that lies a whole turn beyond reach, or 0."""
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


def _setting(tracker: ReplayTracker, cut: int) -> list[Event]:
    """Return the events before `cut` that gave slots their values, or started or ended forms."""
    return [e for e in tracker.lasting(cut) if isinstance(e, (SlotSet, ActiveLoop, AllSlotsReset))]
