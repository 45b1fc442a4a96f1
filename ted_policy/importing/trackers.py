"""Rasa's trackers as stories and sessions."""

from __future__ import annotations

import copy
import math
from itertools import accumulate, takewhile
from operator import attrgetter
from typing import Any, Iterable, Iterator, Mapping, NamedTuple

from rasa.shared.core.constants import (
    ACTION_UNLIKELY_INTENT_NAME,
    FOLLOWUP_ACTION,
    IS_EXTERNAL,
    RULE_SNIPPET_ACTION_NAME,
    SHOULD_NOT_BE_SET,
)
from rasa.shared.core.domain import USED_ENTITIES_KEY, Domain
from rasa.shared.core.events import (
    ActionExecuted,
    ActiveLoop,
    AllSlotsReset,
    BotUttered,
    Event,
    SlotSet,
    UserUttered,
)
from rasa.shared.core.generator import TrackerWithCachedStates
from rasa.shared.core.slots import FloatSlot, Slot
from rasa.shared.core.trackers import DialogueStateTracker
from rasa.shared.core.training_data.structures import StoryStep

from ted_policy.importing.details import DetailReader, Memory, is_live, undone_turns
from ted_policy.importing.replaying import ReplayTracker
from ted_policy.stories.actions import has_question
from ted_policy.stories.states import (
    ASKED,
    BY_RULE,
    EXTERNAL,
    FOLLOW_UP,
    LISTEN,
    SPOKE,
    Detail,
    Message,
    Slots,
    SlotValue,
    State,
    Story,
)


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


class _Note(NamedTuple):
    """Where the reading of a session stands after one event."""

    slots: Slots
    memory: Memory
    action: str = ""
    message: UserUttered | None = None  # later events may still edit it
    loop: str = ""
    marks: int = 0
    closed: State | None = None  # the state in which this event, an action, was taken
    event: ActionExecuted | None = None  # that of `action`


def read_session(tracker: DialogueStateTracker, domain: Domain) -> tuple[State, ...]:
    """All the states of a live conversation's session, those that Rasa hides for rules too.

    Rasa's own replay featurizes every slot at every step. Here only one that has changed is.
    """
    notes = tracker.notes if isinstance(tracker, ReplayTracker) else []
    reader = _SessionReader(tracker, domain, notes[-1] if notes else None)
    note = reader.start
    for event in reader.applied[len(notes) :]:
        note = reader.take(note, event)
        notes.append(note)
    return tuple(filter(None, [*map(attrgetter("closed"), notes), reader.state(note)]))


class _SessionReader:
    """Reads on from a note, or from the session's start."""

    def __init__(self, tracker: DialogueStateTracker, domain: Domain, last: _Note | None) -> None:
        self._domain, self._details = domain, DetailReader.of(domain)
        self._slots = {
            n: copy.copy(slot) for n, slot in tracker.slots.items() if slot.has_features()
        }
        for slot in self._slots.values():
            slot.reset()
        self._initial = _frozen({name: _slot_value(slot) for name, slot in self._slots.items()})
        self.start = last or _Note(self._initial, self._details.start(is_live(tracker)))
        self.applied = tracker.applied_events()
        unread = takewhile(lambda event: event is not self.start.event, reversed(tracker.events))
        self._undone = undone_turns(self.start.event, list(unread)[::-1], self.applied)

    def take(self, note: _Note, event: Event) -> _Note:
        if isinstance(event, UserUttered) and (note.action != LISTEN or note.memory.is_message):
            # Around a pause, a message can come though the bot has not listened for it.
            # Turns that were undone after the last action came later than this message.
            listening = self.take(
                note._replace(event=ActionExecuted(LISTEN)), ActionExecuted(LISTEN)
            )
            return self.take(listening, event)._replace(closed=listening.closed, event=note.event)
        values, memory, action, message, loop, marks, _, latest = note
        closed, slots, memory = None, self._slots, self._details.after(memory, event)
        if isinstance(event, ActionExecuted):
            closed, action = self.state(note), event.action_name or event.action_text or ""
            marks = BY_RULE * event.hide_rule_turn | FOLLOW_UP * (event.policy == FOLLOWUP_ACTION)
            marks, latest = marks * (action != LISTEN), event
        elif isinstance(event, BotUttered) and action != LISTEN:
            marks |= SPOKE | ASKED * has_question(event.text, (event.data or {}).get("buttons"))
        elif isinstance(event, UserUttered):
            message, marks = event, EXTERNAL * bool(event.metadata.get(IS_EXTERNAL))
        elif isinstance(event, SlotSet) and event.key in slots:
            slots[event.key].value = event.value
            values = _frozen({**dict(values), event.key: _slot_value(slots[event.key])})
        elif isinstance(event, AllSlotsReset):
            values = self._initial
        elif isinstance(event, ActiveLoop):
            loop = event.name if event.name and event.name != SHOULD_NOT_BE_SET else ""
        return _Note(values, memory, action, message, loop, marks, closed, latest)

    def state(self, note: _Note) -> State | None:
        """Return the state at a note, with the turns that were undone after its action."""
        state, events = _state(note, self._domain), self._undone.pop(id(note.event), None)
        if not (state and events):
            return state
        passed = list(
            accumulate(events, self.take, initial=note._replace(event=ActionExecuted(LISTEN)))
        )
        turns = [*(later.closed for later in passed[2:]), _state(passed[-1], self._domain)]
        # What those turns did to the slots is undone with them.
        kept = Detail(filled=state.detail.filled, is_live=state.detail.is_live)
        seen = [t._replace(slots=state.slots, loop=state.loop, detail=kept) for t in turns if t]
        return state._replace(detail=state.detail._replace(undone=tuple(seen)))


def _state(note: _Note, domain: Domain) -> State | None:
    if note.action == ACTION_UNLIKELY_INTENT_NAME:
        return None
    message = _message(note.message, domain) if note.action == LISTEN else Message()
    state = State(note.action, *message, note.slots, note.loop, note.marks, note.memory.detail)
    return note.memory.as_live(state)


def _frozen(values: Mapping[str, SlotValue]) -> Slots:
    return tuple(sorted(slot for slot in values.items() if slot[1]))


def read_initial_slots(domain: Domain) -> dict[str, list[float]]:
    values = {slot.name: _slot_value(slot) for slot in domain.slots}
    return {name: list(value) for name, value in values.items() if value}


def _slot_value(slot: Slot) -> SlotValue:
    """Empty if the slot is unset, or does not influence the conversation."""
    features = slot.as_feature()
    # Rasa reads NaN as the slot's highest value.
    if not any(features) or (isinstance(slot, FloatSlot) and math.isnan(float(slot.value))):
        return ()
    return tuple(map(float, features))


def _message(event: UserUttered | None, domain: Domain) -> Message:
    said = event.as_sub_state() if event else {}
    if not said.get("intent"):
        return Message(text=said.get("text") or "")
    entities = set(said.get("entities", ()))
    used = domain.intent_config(said["intent"]).get(USED_ENTITIES_KEY, entities)
    return Message(said["intent"], "", tuple(sorted(entities.intersection(used))))


def read_stories(
    trackers: Iterable[DialogueStateTracker], domain: Domain, blocks: Iterable[StoryStep] = ()
) -> list[Story]:
    """One story a tracker. Equal states become one object, and are converted once."""
    return [story for story, _ in read_with_events(trackers, domain, False, blocks)]


def read_rules(trackers: Iterable[DialogueStateTracker], domain: Domain) -> list[Story]:
    """Where a rule has Rasa's "...", for whatever comes before or after it, the label is None."""
    return [rule for rule, _ in read_with_events(trackers, domain, are_rules=True)]


def read_with_events(
    trackers: Iterable[DialogueStateTracker],
    domain: Domain,
    are_rules: bool,
    blocks: Iterable[StoryStep] = (),
) -> Iterator[tuple[Story, tuple[ActionExecuted, ...]]]:
    """Each story or rule, and the event behind each of its labels."""
    known: dict[Any, State] = {}
    reader = DetailReader(domain, blocks)
    for tracker in trackers:
        steps = _read_steps(tracker, domain, reader, known)
        if are_rules:
            steps = [
                (
                    state._replace(loop="") if state.loop == SHOULD_NOT_BE_SET else state,
                    None if label == RULE_SNIPPET_ACTION_NAME else label,
                    event,
                    detail,
                )
                for state, label, event, detail in steps
                if state.action != RULE_SNIPPET_ACTION_NAME
            ]
        states, labels, events, details = zip(*steps) if steps else ((), (), (), ())
        yield Story(states, labels, tracker.sender_id, tracker.sender_source or "", details), events


def _read_steps(
    tracker: DialogueStateTracker, domain: Domain, reader: DetailReader, known: dict[Any, State]
) -> list[tuple[State, str | None, ActionExecuted, Detail]]:
    applied = tracker.applied_events()
    memories = accumulate(applied, reader.after, initial=reader.start(False))
    actions = [pair for pair in zip(applied, memories) if isinstance(pair[0], ActionExecuted)]
    frozen_states: Any = ()
    if isinstance(tracker, TrackerWithCachedStates) and tracker.domain is domain:
        frozen_states = tracker.past_states_for_hashing(domain)
    # The cached states go out of step after a rewind, or where a form's turns are spelt out.
    if len(frozen_states) != len(actions) + 1:
        replayed = domain.states_for_tracker_history(tracker)
        frozen_states = [tracker.freeze_current_state(state) for state in replayed]

    steps: list[tuple[State, str | None, ActionExecuted, Detail]] = []
    for frozen, (event, memory) in zip(frozen_states, actions):
        state = known.get(frozen)
        if state is None:
            state = known[frozen] = read_state({part: dict(items) for part, items in frozen})
        action = event.action_name or event.action_text
        label = None if event.unpredictable or action == ACTION_UNLIKELY_INTENT_NAME else action
        state, detail = memory.as_live(state), memory.detail
        if state.action == ACTION_UNLIKELY_INTENT_NAME and steps:
            # The action after the warning answers the message before it.
            state, _, _, detail = steps.pop()
        steps.append((state, label, event, detail))
    return steps
