"""Trains Rasa's `RulePolicy` to the same result on fewer stories.

Rasa checks every step of every story against every rule, which takes longer than our policy trains.
"""

from __future__ import annotations

import copy
from collections import deque
from functools import lru_cache
from typing import Any, Hashable, Iterable, Iterator, List, Sequence

from rasa.core.policies.rule_policy import RulePolicy
from rasa.engine.storage.resource import Resource
from rasa.shared.core.constants import ACTION_UNLIKELY_INTENT_NAME, DEFAULT_INTENTS
from rasa.shared.core.domain import Domain
from rasa.shared.core.events import ActionExecuted, ActiveLoop, SlotSet
from rasa.shared.core.generator import TrackerWithCachedStates

from ted_policy.rasa_io.applied import action_of, event_identity
from ted_policy.rasa_io.expansion import read_paths
from ted_policy.rasa_io.rulebook import Rulebook
from ted_policy.rasa_io.stories import read_frozen_state
from ted_policy.stories.states import State


class BriefRulePolicy(RulePolicy):
    """Stands in for `RulePolicy` while it trains. No archive names this class."""

    def train(
        self, training_trackers: List[TrackerWithCachedStates], domain: Domain, **kwargs: Any
    ) -> Resource:
        return super().train(enough_for_rules(training_trackers, domain), domain)


def enough_for_rules(
    trackers: Sequence[TrackerWithCachedStates], domain: Domain
) -> list[TrackerWithCachedStates]:
    """Return the rules, and only those stories that tell `RulePolicy` something new."""
    rulebook = Rulebook(read_paths(trackers, domain, are_rules=True), domain)
    read_state = lru_cache(None)(read_frozen_state)
    kept: list[TrackerWithCachedStates] = []
    seen: set[Hashable] = set()
    for tracker in trackers:
        if tracker.is_augmented:  # `RulePolicy` leaves these out too
            continue
        states = list(map(read_state, tracker.past_states_for_hashing(domain)))
        facts = set(_facts(tracker, states, rulebook))
        if not facts <= seen:
            kept.append(tracker)
            seen |= facts
    return list(_each_step_once(kept))


def _facts(
    tracker: TrackerWithCachedStates, states: Sequence[State], rulebook: Rulebook
) -> Iterator[Hashable]:
    """Yield what `RulePolicy` takes from a story: its slots, and its actions where rules apply.

    Where it may take more, the story itself is such a fact, and so is always kept.
    """
    actions = [event for event in tracker.applied_events() if isinstance(event, ActionExecuted)]
    if (
        tracker.is_rule_tracker
        or len(states) != len(actions) + 1
        or not all(map(_is_plain, states))
    ):
        yield id(tracker)
        return
    for position, (state, action) in enumerate(zip(states, actions)):
        yield from (name for name, _ in state.slots)
        if action.unpredictable:
            continue
        clauses = rulebook.winners(states[: position + 1])
        if any(map(rulebook.is_only_an_opening, clauses)):  # Rasa may drop it on the way
            yield id(tracker)
        elif clauses or state.intent in DEFAULT_INTENTS:
            yield tuple(map(id, clauses)), state.intent, action_of(action)


def _is_plain(state: State) -> bool:
    return not (state.loop or state.text or state.action == ACTION_UNLIKELY_INTENT_NAME)


def _each_step_once(
    trackers: Iterable[TrackerWithCachedStates],
) -> Iterator[TrackerWithCachedStates]:
    """Yield copies of the trackers, in which a step that an earlier story shares is unpredictable.

    Rasa checks every step of every story against the rules, but for unpredictable ones. In a form,
    checking a step has an effect on those after it, so there no step is marked.
    """
    seen = set()
    for tracker in trackers:
        marked, conversation, form = copy.copy(tracker), int(tracker.is_rule_tracker), None
        marked.events = deque()
        for event in tracker.events:
            if isinstance(event, SlotSet) and event.key not in tracker.slots:
                continue  # no feature, and Rasa would log it
            conversation = hash((conversation, event_identity(event)))
            form = event.name if isinstance(event, ActiveLoop) else form
            is_shared = conversation in seen and not (form or tracker.is_rule_tracker)
            if isinstance(event, ActionExecuted) and is_shared:
                event = copy.copy(event)
                event.unpredictable = True
            seen.add(conversation)
            marked.events.append(event)
        yield marked
