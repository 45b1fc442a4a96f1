"""Rasa's trackers as stories and histories."""

from __future__ import annotations

from typing import Any, Iterable, Mapping

from rasa.shared.core.constants import ACTION_UNLIKELY_INTENT_NAME
from rasa.shared.core.domain import Domain
from rasa.shared.core.events import ActionExecuted
from rasa.shared.core.generator import TrackerWithCachedStates
from rasa.shared.core.trackers import DialogueStateTracker

from ted_policy.stories.states import LISTEN, State, Story


def read_state(state: Mapping[str, Mapping[str, Any]]) -> State:
    previous = state.get("prev_action", {})
    action = previous.get("action_name") or previous.get("action_text") or ""
    # Rasa repeats the message in every state until the next one.
    user = state.get("user", {}) if action == LISTEN else {}
    intent = user.get("intent") or ""
    slots = state.get("slots", {}).items()
    return State(
        action=action,
        intent=intent,
        text="" if intent else user.get("text") or "",
        entities=tuple(sorted(user.get("entities", ()))) if intent else (),
        slots=tuple(
            sorted(
                (name, tuple(map(float, value)))
                for name, value in slots
                if not isinstance(value, str)  # "should_not_be_set"
            )
        ),
        loop=state.get("active_loop", {}).get("name") or "",
    )


def read_history(
    tracker: DialogueStateTracker,
    domain: Domain,
    length: int,
    rule_only_data: Mapping[str, Any] | None = None,
) -> tuple[State, ...]:
    """The last `length` states of a live conversation, without the turns that rules handled."""
    history: list[State] = []
    replayed = domain.states_for_tracker_history(
        tracker, ignore_rule_only_turns=True, rule_only_data=rule_only_data
    )
    for state in map(read_state, reversed(replayed)):
        if state.action != ACTION_UNLIKELY_INTENT_NAME:
            history.append(state)
        if len(history) == length:
            break
    return tuple(reversed(history))


def read_stories(trackers: Iterable[DialogueStateTracker], domain: Domain) -> list[Story]:
    """One story a tracker. Equal states become one object, and are converted once."""
    known: dict[Any, State] = {}
    return [_read_story(tracker, domain, known) for tracker in trackers]


def _read_story(tracker: DialogueStateTracker, domain: Domain, known: dict[Any, State]) -> Story:
    actions = [event for event in tracker.applied_events() if isinstance(event, ActionExecuted)]
    frozen_states: Any = ()
    if isinstance(tracker, TrackerWithCachedStates) and tracker.domain is domain:
        frozen_states = tracker.past_states_for_hashing(domain)
    # The cached states go out of step after a rewind, or where a form's turns are spelt out.
    if len(frozen_states) != len(actions) + 1:
        replayed = domain.states_for_tracker_history(tracker)
        frozen_states = [tracker.freeze_current_state(state) for state in replayed]

    states: list[State] = []
    labels: list[str | None] = []
    for frozen, event in zip(frozen_states, actions):
        state = known.get(frozen)
        if state is None:
            state = known[frozen] = read_state({part: dict(items) for part, items in frozen})
        action = event.action_name or event.action_text
        label = None if event.unpredictable or action == ACTION_UNLIKELY_INTENT_NAME else action
        if state.action == ACTION_UNLIKELY_INTENT_NAME and labels:
            labels[-1] = label  # the action after the warning answers the message before it
        else:
            states.append(state)
            labels.append(label)
    return Story(tuple(states), tuple(labels), tracker.sender_id, tracker.sender_source or "")
