"""A session's plain events as the states that the policy saw, one event at a time.

It gives what `importing.trackers.read_session` would after each event. That needs Rasa's event
objects and a replay of the whole session for each decision, which a large store cannot afford.
"""

from __future__ import annotations

import copy
import math
from typing import Any, Iterable, NamedTuple

from rasa.shared.core.constants import ACTION_UNLIKELY_INTENT_NAME, IS_EXTERNAL
from rasa.shared.core.domain import USED_ENTITIES_KEY, Domain
from rasa.shared.core.slots import FloatSlot

from ted_policy.guard import Situation
from ted_policy.stories.actions import has_question
from ted_policy.stories.states import ASKED, BY_RULE, EXTERNAL, LISTEN, Message, SlotValue, State
from ted_policy.tools.review.known import KnownBot
from ted_policy.tools.stores.conversation import EventDict

LOOP = ""  # among the names of what was set, the active loop
_LOOP_EVENTS = ("active_loop", "form")
_NOTHING: frozenset[str] = frozenset()
_NONE = Message()


class Beat(NamedTuple):
    """A state, and what led to it from the one before."""

    state: State
    sets: frozenset[str] = _NOTHING  # slots, even if they kept their values
    said: EventDict | None = None  # the latest message


class Featurizer:
    """Messages and slot values as a domain's policies see them."""

    def __init__(self, domain: Domain) -> None:
        self._domain = domain
        self.slots = {s.name: copy.copy(s) for s in domain.slots if s.has_features()}
        initial = ((name, self.slot(name, s.initial_value)) for name, s in self.slots.items())
        self.initial = tuple(sorted(slot for slot in initial if slot[1]))

    def slot(self, name: str, value: Any) -> SlotValue:
        """Empty if that leaves the slot unset."""
        slot = self.slots[name]
        slot.value = value
        features = slot.as_feature()
        is_nan = isinstance(slot, FloatSlot) and any(features) and math.isnan(float(value))
        return tuple(map(float, features)) if any(features) and not is_nan else ()

    def message(self, event: EventDict | None) -> Message:
        intent = intent_of(event) if event else ""
        if not event or not intent or event.get("as_text"):
            return Message(text=(event or {}).get("text") or "")
        if not (entities := entities_of(event)):
            return Message(intent)
        labels = {label for entity in entities for label in labels_of(entity)}
        labels.intersection_update(
            self._domain.intent_config(intent).get(USED_ENTITIES_KEY, labels)
        )
        return Message(intent, "", tuple(sorted(labels)))


def intent_of(message: EventDict) -> str:
    return (message["parse_data"].get("intent") or {}).get("name") or ""


def entities_of(message: EventDict) -> list[dict[str, Any]]:
    return message["parse_data"].get("entities") or []


def labels_of(entity: dict[str, Any]) -> list[str]:
    name = entity["entity"]
    return [name, *(f"{name}#{entity[key]}" for key in ("role", "group") if key in entity)]


def action_of(event: EventDict) -> str:
    return event.get("name") or event["action_text"]


class _Applied(NamedTuple):
    event: EventDict
    beat: Beat  # as it stands after the event
    before: Situation  # at the last action


class SessionReplay:
    """Keeps the events that still count, as Rasa's `applied_events` does, each with its result."""

    def __init__(self, bot: KnownBot, featurizer: Featurizer) -> None:
        self._bot, self._featurizer = bot, featurizer
        self._applied = [
            _Applied({"event": ""}, Beat(State(slots=featurizer.initial)), Situation())
        ]
        self._loops: set[str] = set()
        self._situation: Situation | None = None

    @property
    def beat(self) -> Beat:
        """That in which the next action is chosen."""
        return self._applied[-1].beat

    @property
    def situation(self) -> Situation:
        if self._situation is None:
            _, beat, before = self._applied[-1]
            self._situation = self._bot.advance(before, beat.state)
        return self._situation

    def beats(self) -> list[Beat]:
        pairs = zip(self._applied, self._applied[1:])
        return [*(one.beat for one, following in pairs if _is_step(following.event)), self.beat]

    def take_all(self, events: Iterable[EventDict]) -> SessionReplay:
        for event in events:
            self.take(event)
        return self

    def take(self, event: EventDict) -> None:
        kind = event["event"]
        if kind in ("session_started", "restart"):
            del self._applied[1:]
        elif kind == "rewind":
            self._undo("user")
            self._undo("action")
        elif kind == "undo":
            self._undo("action")
        elif kind == "action" and event.get("name") in self._loops and self._goes_on(event["name"]):
            self._hide_turn(event["name"])
        else:
            self._apply(event)
        self._situation = None

    def _apply(self, event: EventDict) -> None:
        _, beat, before = self._applied[-1]
        if event["event"] == "action" and _is_step(event):
            before, beat = self.situation, self._after_action(beat, event)
        else:
            beat = self._after(beat, event)
        self._applied.append(_Applied(event, beat, before))

    def _after_action(self, beat: Beat, event: EventDict) -> Beat:
        action, state = action_of(event), beat.state
        marks = BY_RULE if event.get("hide_rule_turn") and action != LISTEN else 0
        intent, text, entities = self._featurizer.message(beat.said) if action == LISTEN else _NONE
        state = State(action, intent, text, entities, state.slots, state.loop, marks)
        return Beat(state, _NOTHING, beat.said)

    def _after(self, beat: Beat, event: EventDict) -> Beat:
        kind, (state, sets, said) = event["event"], beat
        if kind == "user":
            marks = EXTERNAL * bool((event.get("metadata") or {}).get(IS_EXTERNAL))
            state = state if marks == state.marks else state._replace(marks=marks)
            return self._hearing(Beat(state, sets, event))
        if kind == "bot" and not state.follows_message:
            data = event.get("data")
            if has_question(event.get("text"), isinstance(data, dict) and data.get("buttons")):
                return Beat(state._replace(marks=state.marks | ASKED), sets, said)
        elif kind == "slot" and event["name"] in self._featurizer.slots:
            name = event["name"]
            values = {**dict(state.slots), name: self._featurizer.slot(name, event.get("value"))}
            slots = tuple(sorted(slot for slot in values.items() if slot[1]))
            return Beat(state.with_slots(slots), sets | {name}, said)
        elif kind == "reset_slots":
            reset = sets.union(name for name, _ in (*state.slots, *self._featurizer.initial))
            return Beat(state.with_slots(self._featurizer.initial), reset, said)
        elif kind in _LOOP_EVENTS:
            name = event.get("name") or ""
            self._loops.add(name)
            loop = name if name in self._bot.domain.action_names_or_texts else ""
            return Beat(state._replace(loop=loop), sets | {LOOP}, said)
        elif said and state.follows_message:
            if kind == "user_featurization" and event.get("use_text_for_featurization"):
                return self._hearing(Beat(state, sets, {**said, "as_text": True}))
            if kind == "entities" and event["entities"]:
                parsed = {**said["parse_data"], "entities": entities_of(said) + event["entities"]}
                return self._hearing(Beat(state, sets, {**said, "parse_data": parsed}))
        return beat

    def _hearing(self, beat: Beat) -> Beat:
        state, sets, said = beat
        if not state.follows_message:
            return beat
        message = self._featurizer.message(said)
        return Beat(State(LISTEN, *message, state.slots, state.loop, state.marks), sets, said)

    def _undo(self, kind: str) -> None:
        while len(self._applied) > 1 and self._applied.pop().event["event"] != kind:
            pass

    def _goes_on(self, loop: str) -> bool:
        """Whether a form runs again with nothing but its own messages since it last did."""
        following = None
        for event, _, _ in reversed(self._applied):
            kind, name = event["event"], event.get("name")
            if kind == "action" and name == loop:
                return True
            if (
                (kind in _LOOP_EVENTS and name is None)
                or (kind == "action_execution_rejected" and name == loop)
                or (kind == "user" and following is not None)
            ):
                break
            following = name if kind == "action" else following
        return False

    def _hide_turn(self, loop: str) -> None:
        """Of a form's happy path, only what it sets is left."""
        kept = []
        while (event := self._applied[-1].event)["event"] != "action" or event.get("name") != loop:
            self._applied.pop()
            if event["event"] not in ("action", "user", "user_featurization"):
                kept.append(event)
        for event in reversed(kept):
            self._apply(event)


def _is_step(event: EventDict) -> bool:
    return event["event"] == "action" and event.get("name") != ACTION_UNLIKELY_INTENT_NAME
