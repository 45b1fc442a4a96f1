"""Reads a conversation's events as the states that a policy sees, one event at a time.

The policies and every command read with `SessionReader`, so they all see the same states.
"""

from __future__ import annotations

import copy
import math
from collections import OrderedDict
from contextlib import contextmanager
from itertools import accumulate, islice
from operator import eq
from typing import Any, ClassVar, Iterator, Mapping, NamedTuple, Sequence

from rasa.shared.core.constants import (
    ACTION_UNLIKELY_INTENT_NAME,
    FOLLOWUP_ACTION,
    IS_EXTERNAL,
    SHOULD_NOT_BE_SET,
)
from rasa.shared.core.domain import USED_ENTITIES_KEY, Domain
from rasa.shared.core.events import (
    ActionExecuted,
    ActiveLoop,
    AllSlotsReset,
    BotUttered,
    DefinePrevUserUtteredFeaturization,
    EntitiesAdded,
    Event,
    SessionStarted,
    SlotSet,
    UserUttered,
)
from rasa.shared.core.slots import FloatSlot
from rasa.shared.core.trackers import DialogueStateTracker

from ted_policy.guard import Guard, Position
from ted_policy.guard.situation import Situation
from ted_policy.rasa_io.applied import AppliedEvents, action_of
from ted_policy.rasa_io.details import DetailReader, Memory, UndoneTurns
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
)

OPEN_SESSIONS = 64  # conversations whose readers a policy keeps


class Featurizer:
    """Turns messages and slot values into what a domain's policies see of them."""

    _latest: ClassVar[Featurizer | None] = None

    def __init__(self, domain: Domain) -> None:
        self.domain, self.details = domain, DetailReader(domain)
        self.slots = {slot.name: slot for slot in domain.slots if slot.has_features()}
        values = {name: self.slot(name, slot.initial_value) for name, slot in self.slots.items()}
        self.initial = _as_slots(values)

    @classmethod
    def of(cls, domain: Domain) -> Featurizer:
        """Return the domain's featurizer. Only the latest is kept, as hashing a domain is slow."""
        latest = cls._latest
        if latest is None or latest.domain is not domain:
            latest = cls._latest = cls(domain)
        return latest

    def slot(self, name: str, value: Any) -> SlotValue:
        """Return the features of the slot with this value, which are empty if it is unset."""
        slot = copy.copy(self.slots[name])
        slot.value = value
        features = slot.as_feature()
        # Rasa reads NaN as the slot's highest value.
        if not any(features) or (isinstance(slot, FloatSlot) and math.isnan(float(value))):
            return ()
        return tuple(map(float, features))

    def message(self, event: UserUttered | None) -> Message:
        said = event.as_sub_state() if event else {}
        if not said.get("intent"):
            return Message(text=said.get("text") or "")
        entities = set(said.get("entities", ()))
        used = self.domain.intent_config(said["intent"]).get(USED_ENTITIES_KEY, entities)
        return Message(said["intent"], "", tuple(sorted(entities.intersection(used))))


class _Note(NamedTuple):
    """What is known after one applied event."""

    slots: Slots
    memory: Memory
    action: str = ""
    message: UserUttered | None = None
    loop: str = ""
    marks: int = 0


class SessionReader:
    """Follows one conversation. Its states include those that Rasa hides for rules.

    With a guard, it also keeps the guard's position, so that no state is read twice.
    """

    def __init__(self, domain: Domain, guard: Guard | None = None) -> None:
        self.featurizer, self.guard = Featurizer.of(domain), guard
        self._events, self._undone = AppliedEvents(), UndoneTurns()
        self._undone_before: dict[int, list[Event]] = {}  # by the `id` of the action after them
        self._notes = [self._first_note(is_live=False)]  # and one after each applied event
        self._closed: list[State] = []  # the states in which an action has been taken
        self._closed_counts = [0]  # at each note
        self._positions = [guard.start] if guard else []  # before each closed state, and after all

    @property
    def events(self) -> Sequence[Event]:
        return self._events.events

    @property
    def message(self) -> UserUttered | None:
        """The latest message that still applies."""
        return self._notes[-1].message

    @property
    def state(self) -> State | None:
        """The state in which the next action is chosen, or None after `action_unlikely_intent`."""
        return self._with_undone(self._notes[-1], self._undone.latest)

    @property
    def states(self) -> list[State]:
        return [*self._closed, *filter(None, [self.state])]

    @property
    def applied(self) -> Sequence[Event]:
        return self._events.applied

    @property
    def situation(self) -> Situation:
        """Where the guard stands before the next action."""
        assert self.guard
        states, state = self._closed, self.state
        position = self.position(len(states))
        return (self.guard.advance(position, state) if state else position).situation

    def position(self, count: int) -> Position:
        """Return the guard's position after the first `count` states, short of the present one."""
        assert self.guard
        for state in self._closed[len(self._positions) - 1 : count]:
            self._positions.append(self.guard.advance(self._positions[-1], state))
        return self._positions[count]

    def take(self, *events: Event) -> None:
        for event in events:
            if isinstance(event, ActionExecuted) and self._undone.latest:
                self._undone_before[id(event)] = list(self._undone.latest)
            self._undone.take(event)
            standing = self._events.take(event)
            if standing + 1 < len(self._notes):
                self._go_back(standing)
            if isinstance(event, SessionStarted):  # a story has no such event
                self._notes = [self._first_note(is_live=True)]
            for applied in self._events.applied[standing:]:
                self._apply(applied)

    def _first_note(self, is_live: bool) -> _Note:
        return _Note(self.featurizer.initial, self.featurizer.details.start(is_live))

    def _go_back(self, standing: int) -> None:
        del self._notes[standing + 1 :], self._closed_counts[standing + 1 :]
        count = self._closed_counts[-1]
        del self._closed[count:], self._positions[count + 1 :]

    def _apply(self, event: Event) -> None:
        note = self._notes[-1]
        if _closes(note, event):
            state = self._with_undone(note, self._undone_before.get(id(event), ()))
            self._closed += [state] if state else []
        self._notes.append(self._after(note, event))
        self._closed_counts.append(len(self._closed))

    def _after(self, note: _Note, event: Event) -> _Note:
        if isinstance(event, UserUttered) and _closes(note, event):
            note = self._after(note, ActionExecuted(LISTEN))
        slots, memory, action, message, loop, marks = note
        memory = self.featurizer.details.after(memory, event)
        if isinstance(event, ActionExecuted):
            action = action_of(event)
            marks = BY_RULE * event.hide_rule_turn | FOLLOW_UP * (event.policy == FOLLOWUP_ACTION)
            marks = 0 if action == LISTEN else marks
        elif isinstance(event, BotUttered) and action != LISTEN:
            buttons = isinstance(event.data, dict) and event.data.get("buttons")
            marks |= SPOKE | ASKED * has_question(event.text, buttons)
        elif isinstance(event, UserUttered):
            message, marks = event, EXTERNAL * bool(event.metadata.get(IS_EXTERNAL))
        elif isinstance(event, SlotSet) and event.key in self.featurizer.slots:
            value = self.featurizer.slot(event.key, event.value)
            slots = _as_slots({**dict(slots), event.key: value})
        elif isinstance(event, AllSlotsReset):
            slots = self.featurizer.initial
        elif isinstance(event, ActiveLoop):
            loop = event.name if event.name and event.name != SHOULD_NOT_BE_SET else ""
        elif isinstance(event, DefinePrevUserUtteredFeaturization) and message and action == LISTEN:
            message = copy.copy(message)
            message.use_text_for_featurization = event.use_text_for_featurization
        elif isinstance(event, EntitiesAdded) and event.entities and message and action == LISTEN:
            message = copy.copy(message)
            message.entities = [*message.entities, *event.entities]
            memory = self.featurizer.details.after(memory, message)
        return _Note(slots, memory, action, message, loop, marks)

    def _state(self, note: _Note) -> State | None:
        if note.action == ACTION_UNLIKELY_INTENT_NAME:
            return None
        message = self.featurizer.message(note.message) if note.action == LISTEN else Message()
        state = State(note.action, *message, note.slots, note.loop, note.marks, note.memory.detail)
        return note.memory.as_live(state)

    def _with_undone(self, note: _Note, undone: Sequence[Event]) -> State | None:
        """Return the state at a note, with the states of the turns that were undone after it."""
        state = self._state(note)
        if not (state and undone):
            return state
        notes = list(accumulate(undone, self._after, initial=note))
        closed = [before for before, event in zip(notes[1:], undone[1:]) if _closes(before, event)]
        # What those turns did to the slots is undone with them.
        detail = Detail(filled=state.detail.filled, is_live=state.detail.is_live)
        turns = tuple(
            turn._replace(slots=state.slots, loop=state.loop, detail=detail)
            for turn in filter(None, map(self._state, [*closed, notes[-1]]))
        )
        return state._replace(detail=state.detail._replace(undone=turns))


def read_session(tracker: DialogueStateTracker, domain: Domain) -> tuple[State, ...]:
    """Return all the states of the tracker's present session."""
    reader = SessionReader(domain)
    reader.take(*tracker.events)
    return tuple(reader.states)


class OpenSessions:
    """Keeps the readers of the latest conversations, so that a prediction reads only new events."""

    def __init__(self) -> None:
        self._open: OrderedDict[str, tuple[SessionReader, Sequence[Event]]] = OrderedDict()

    @contextmanager
    def reading(
        self, tracker: DialogueStateTracker, domain: Domain, guard: Guard | None = None
    ) -> Iterator[SessionReader]:
        """Yield a reader that is at the tracker's end. No other thread gets it in the meantime."""
        reader, source = self._open.pop(tracker.sender_id, (None, ()))
        events = tracker.events
        is_alike = reader and reader.featurizer.domain is domain and reader.guard is guard
        if not (reader and is_alike and _goes_on(reader, source, events)):
            reader = SessionReader(domain, guard)
        unread = list(islice(reversed(events), len(events) - len(reader.events)))
        reader.take(*reversed(unread))
        yield reader
        self._open[tracker.sender_id] = reader, events
        if len(self._open) > OPEN_SESSIONS:
            self._open.popitem(last=False)


def _goes_on(reader: SessionReader, source: Sequence[Event], events: Sequence[Event]) -> bool:
    """Return whether `events` start with all that the reader has read from `source`."""
    read = reader.events
    if not read or len(events) < len(read):
        return False
    if events is source and events[len(read) - 1] is read[-1]:  # a tracker only ever grows
        return True
    # A tracker store makes new objects, and Rasa's `==` passes over fields that matter here.
    return all(all(map(eq, map(part, events), map(part, read))) for part in (type, vars))


def _closes(note: _Note, event: Event) -> bool:
    """Return whether the event ends the state at the note.

    An action does. So does a message for which the bot has not listened, as around a pause.
    """
    if isinstance(event, UserUttered):
        return note.action != LISTEN or note.memory.is_message
    return isinstance(event, ActionExecuted)


def _as_slots(values: Mapping[str, SlotValue]) -> Slots:
    return tuple(sorted(slot for slot in values.items() if slot[1]))
