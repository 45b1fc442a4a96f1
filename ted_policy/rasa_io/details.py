"""What Rasa's states leave out and the guard needs: values, changes to slots, and undone turns."""

from __future__ import annotations

from collections import defaultdict
from typing import Any, Hashable, Iterable, Mapping, NamedTuple, Sequence

from rasa.shared.core.constants import REQUESTED_SLOT, SHOULD_NOT_BE_SET
from rasa.shared.core.domain import Domain
from rasa.shared.core.events import (
    ActionExecuted,
    ActionReverted,
    AllSlotsReset,
    BotUttered,
    Event,
    Restarted,
    SessionStarted,
    SlotSet,
    UserUtteranceReverted,
    UserUttered,
)
from rasa.shared.core.training_data.structures import StoryStep

from ted_policy.stories.states import Detail, State

_NONE: frozenset[str] = frozenset()


class Memory(NamedTuple):
    """Where the reading of a conversation's details stands after one event."""

    slots: Mapping[str, Any]  # those that have a value
    detail: Detail
    is_message: bool = False  # no action has run since the latest message
    # Rasa's story reader fills a slot from an entity even where the mapping is for other intents.
    unmapped: frozenset[str] = _NONE  # the latest message would fill these in that way
    unreal: frozenset[str] = _NONE  # these have been filled in that way

    def as_live(self, state: State) -> State:
        """Return the state without the slots that no live bot would have filled."""
        if not self.unreal:
            return state
        return state.with_slots(tuple(slot for slot in state.slots if slot[0] not in self.unreal))


class DetailReader:
    """Follows the slots' values from event to event."""

    def __init__(self, domain: Domain, blocks: Iterable[StoryStep] = ()) -> None:
        """Index the slot mappings. To read stories, give them in `blocks` as they were written."""
        self._twins = _twin_entities(blocks)
        self._initial = {
            s.name: s.initial_value for s in domain.slots if s.initial_value is not None
        }
        self._mappings: dict[tuple, list[tuple[str, Mapping[str, Any]]]] = defaultdict(list)
        for slot in domain.slots:
            for mapping in slot.mappings:
                if mapping.get("type") == "from_entity":
                    self._mappings[_label(mapping)].append((slot.name, mapping))

    def start(self, is_live: bool) -> Memory:
        return Memory(self._initial, Detail(filled=frozenset(self._initial), is_live=is_live))

    def after(self, memory: Memory, event: Event) -> Memory:
        if isinstance(event, ActionExecuted):
            detail = Detail(filled=memory.detail.filled, is_live=memory.detail.is_live)
            return Memory(memory.slots, detail, unreal=memory.unreal)
        if isinstance(event, UserUttered):
            return self._after_message(memory, event)
        if isinstance(event, SlotSet) and event.key != REQUESTED_SLOT:
            value = None if event.value == SHOULD_NOT_BE_SET else event.value
            return _after_setting(memory, {event.key: value})
        if isinstance(event, BotUttered):
            return memory._replace(detail=memory.detail._replace(is_live=True))
        if isinstance(event, AllSlotsReset):
            return _after_setting(memory, {**dict.fromkeys(memory.slots), **self._initial})
        return memory

    def _after_message(self, memory: Memory, message: UserUttered) -> Memory:
        """Return the memory after a user's message.

        An entity counts as setting its slots, even those that only an active form would take.
        """
        offered, unmapped = {}, set()
        for entity in message.entities:
            for name, mapping in self._mappings.get(_label(entity), ()):
                if _takes(mapping, message.intent_name):
                    offered[name] = entity.get("value")
                else:
                    unmapped.add(name)
        values = {
            (str(e.get("entity")), _text(e.get("value")))
            for e in self._twins.get(id(message), message.entities)
        }
        changes = [n for n, value in offered.items() if _text(memory.slots.get(n)) != _text(value)]
        detail = memory.detail._replace(
            values=tuple(sorted(value for value in values if value[1])),
            sets=_joined(memory.detail.sets, offered),
            changes=_joined(memory.detail.changes, changes),
        )
        unmapped.difference_update(offered, memory.slots)
        return Memory(
            memory.slots, detail, True, frozenset(() if detail.is_live else unmapped), memory.unreal
        )


def _twin_entities(blocks: Iterable[StoryStep]) -> dict[int, list[Mapping[str, Any]]]:
    """Return, by each message's `id`, its entities in all stories that differ only in their values.

    Rasa keeps one of those stories, and it stands for all.
    """
    entities: dict[tuple, list[Mapping[str, Any]]] = defaultdict(list)
    twins = {}
    for block in blocks:
        points = [point.name for point in (*block.start_checkpoints, *block.end_checkpoints)]
        outline = hash((*points, *map(_outline, block.events)))
        for position, event in enumerate(block.events):
            if isinstance(event, UserUttered) and event.entities:
                twins[id(event)] = entities[outline, position]
                twins[id(event)] += event.entities
    return twins


def _outline(event: Event) -> Hashable:
    if isinstance(event, UserUttered):
        return event.intent_name, *sorted(map(_label, event.entities))
    return getattr(event, "action_name", None) or getattr(event, "key", None)


def _after_setting(memory: Memory, values: Mapping[str, Any]) -> Memory:
    if not memory.unmapped.isdisjoint(values):
        unmapped = memory.unmapped.difference(values)
        return memory._replace(unmapped=unmapped, unreal=memory.unreal.union(values))
    slots = {name: v for name, v in {**memory.slots, **values}.items() if v is not None}
    # Some slots take every message's text or intent. Only an entity changes what was agreed.
    changes = [n for n in values if memory.slots.get(n) != slots.get(n) and not memory.is_message]
    detail = memory.detail._replace(
        sets=_joined(memory.detail.sets, values),
        changes=_joined(memory.detail.changes, changes),
        filled=frozenset(slots),
    )
    return memory._replace(slots=slots, detail=detail, unreal=memory.unreal.difference(values))


def _label(entity: Mapping[str, Any]) -> tuple[str, ...]:
    return tuple(str(entity.get(part)) for part in ("entity", "role", "group"))


def _takes(mapping: Mapping[str, Any], intent: str | None) -> bool:
    only, excluded = listed(mapping, "intent"), listed(mapping, "not_intent")
    return intent in (only or [intent or ""]) and intent not in excluded


def listed(holder: Mapping[str, Any], key: str) -> list[str]:
    """Return the names under a key of a slot mapping or a form, which may be one or a list."""
    names = holder.get(key) or []
    return names if isinstance(names, list) else [names]


def _text(value: Any) -> str:
    return "" if value is None else str(value).casefold()


def _joined(names: Iterable[str], more: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted({*names, *more}))


class UndoneTurns:
    """Keeps the events that Rasa has undone since the latest action that still stands.

    Where an action undoes several turns, as `/back` does, only its own turn is kept, since the
    user has asked to forget the others.
    """

    def __init__(self) -> None:
        # Each entry has an action with the events that it caused, and the turns undone after it.
        self._stack: list[tuple[list[Event], list[Event]]] = [([], [])]
        self._has_acted = False

    @property
    def latest(self) -> Sequence[Event]:
        return self._stack[-1][1]

    def take(self, event: Event) -> None:
        if isinstance(event, ActionExecuted):
            self._stack.append(([event], []))
            self._has_acted = True
        elif isinstance(event, (SessionStarted, Restarted)):
            self._stack = [([], [])]
        elif isinstance(event, (UserUtteranceReverted, ActionReverted)):
            self._undo(is_whole_turn=isinstance(event, UserUtteranceReverted))
        else:
            self._stack[-1][0].append(event)

    def _undo(self, is_whole_turn: bool) -> None:
        removed: list[Event] = []
        while len(self._stack) > 1:
            own, later = self._stack.pop()
            removed[:0] = [*own, *later] if self._has_acted else later
            if not is_whole_turn or any(isinstance(event, UserUttered) for event in own):
                break
        self._stack[-1][1].extend(removed)
        self._has_acted = False
