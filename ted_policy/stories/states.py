"""Dialogue states and stories as small hashable values."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple, Sequence, Tuple

LISTEN = "action_listen"

SlotValue = Tuple[float, ...]
Slots = Tuple[Tuple[str, SlotValue], ...]


class State(NamedTuple):
    """What the policy knows before one action. The user's part is set only after a listen."""

    action: str = ""  # the previous action's name or text; empty at the start
    intent: str = ""
    text: str = ""  # set only where the message counts as text, not as an intent
    entities: tuple[str, ...] = ()
    slots: Slots = ()  # sorted by name, without the unset ones
    loop: str = ""

    @property
    def follows_message(self) -> bool:
        return self.action == LISTEN

    def with_slots(self, slots: Slots) -> State:
        return State(self.action, self.intent, self.text, self.entities, slots, self.loop)

    @classmethod
    def from_json(cls, fields: Sequence[Any]) -> State:
        action, intent, text, entities, slots, loop = fields
        frozen_slots = tuple((name, tuple(value)) for name, value in slots)
        return cls(action, intent, text, tuple(entities), frozen_slots, loop)


@dataclass(frozen=True)
class Story:
    """`labels[i]` is the right choice in `states[i]`, or None where there is nothing to learn."""

    states: tuple[State, ...]
    labels: tuple[str | None, ...]
    name: str = ""
    file: str = ""
