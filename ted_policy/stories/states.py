"""Dialogue states and stories as small hashable values."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple, Sequence, Tuple, TypeVar

LISTEN = "action_listen"
FALLBACK = "action_default_fallback"
APOLOGY = "utter_default"  # the response that Rasa's fallback sends
DEACTIVATE = "action_deactivate_loop"
NLU_FALLBACK = "nlu_fallback"
EXTERNAL_PREFIX = "EXTERNAL_"  # Rasa's convention for the intents of reminders and other events

# Marks on the states of a live conversation.
BY_RULE = 1  # a rule that no story repeats chose the action
ASKED = 2  # the action's message had a question in it
FOLLOW_UP = 4  # the action before it asked for this one
EXTERNAL = 8  # the message is a reminder or another event, and not the user's
SPOKE = 16  # the action sent a message

SlotValue = Tuple[float, ...]
Slots = Tuple[Tuple[str, SlotValue], ...]


Items = TypeVar("Items", bound=Sequence)


class Message(NamedTuple):
    """What the user said: an intent with the names of its entities, or else a text."""

    intent: str = ""
    text: str = ""
    entities: tuple[str, ...] = ()


class Detail(NamedTuple):
    """What the guard knows about a message or an action, and the network does not."""

    values: tuple[tuple[str, str], ...] = ()  # the message's entities, each with its value
    sets: tuple[str, ...] = ()  # the slots that it sets, whether or not they are featurized
    changes: tuple[str, ...] = ()  # those of them that had another value
    filled: frozenset[str] | None = None  # all slots that now have a value; None if unknown
    is_live: bool = False  # forms really run, whereas a story leaves out what they fill
    undone: tuple[State, ...] = ()  # turns that came after this action, and that Rasa undid


NO_DETAIL = Detail()


class State(NamedTuple):
    """What the policy knows before one action. The user's part is set only after a listen."""

    action: str = ""  # the previous action's name or text; empty at the start
    intent: str = ""
    text: str = ""  # set only where the message counts as text, not as an intent
    entities: tuple[str, ...] = ()
    slots: Slots = ()  # sorted by name, without the unset ones
    loop: str = ""
    marks: int = 0
    detail: Detail = NO_DETAIL  # a story keeps these apart, so that its states can be compared

    @property
    def follows_message(self) -> bool:
        return self.action == LISTEN

    @property
    def cue(self) -> str:
        """What has just happened: an action, or a slash and an intent."""
        return f"/{self.intent}" if self.action == LISTEN else self.action

    @property
    def message(self) -> Message:
        return Message(self.intent, self.text, self.entities)

    def as_text(self, text: str) -> State:
        """Return the same state with its message read as `text`, and not as an intent."""
        return self._replace(intent="", entities=(), text=text)

    def plain(self) -> State:
        """Return the state as a story would have it, without marks and detail."""
        return State(*self[:6])

    def with_slots(self, slots: Slots) -> State:
        return self._replace(slots=slots)

    @classmethod
    def from_json(cls, fields: Sequence[Any]) -> State:
        action, intent, text, entities, slots, loop = fields
        frozen_slots = tuple((name, tuple(value)) for name, value in slots)
        return cls(action, intent, text, tuple(entities), frozen_slots, loop)


@dataclass(frozen=True)
class Story:
    """The states of one conversation, with the right choice in each.

    `labels[i]` is the right choice in `states[i]`, or None where there is nothing to learn.
    """

    states: tuple[State, ...]
    labels: tuple[str | None, ...]
    name: str = ""
    file: str = ""
    details: tuple[Detail, ...] = ()  # one for each state, where they are known

    def detailed_states(self) -> Sequence[State]:
        """Return the states as a session has them, each with its detail."""
        pairs = zip(self.states, self.details)
        return [State(*state[:7], detail) for state, detail in pairs] or self.states


def window_start(position: int, history: int) -> int:
    """Return the oldest position that a step sees. `history` counts states, the step's own too."""
    return max(0, position + 1 - history)


def window(items: Items, position: int, history: int) -> Items:
    """Return the part of `items`, one for each state, that the step at `position` sees."""
    return items[window_start(position, history) : position + 1]  # type: ignore[return-value]
