"""Test cases as plain values. Their files have the format of Rasa Pro's end-to-end tests."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Mapping, NamedTuple, Sequence

from ted_policy.rasa_io.findings import Place

ANY_VALUE: Any = object()  # where an assertion names a slot without a value


class Assertion(NamedTuple):
    """Something that must happen in a turn, or that must not."""

    place: Place
    subject: str  # "action", "slot" or "response"
    is_wanted: bool
    name: str = ""  # of the action, the slot or the response
    value: Any = ANY_VALUE  # the slot's
    text: str | None = None  # the response's whole text
    pattern: str | None = None  # a regular expression for a part of that text
    buttons: Sequence[Mapping[str, Any]] | None = None

    def describe(self) -> str:
        """Describe the assertion in words that can follow "expected"."""
        verb = "to" if self.is_wanted else "not to"
        if self.subject == "action":
            return f"{self.name} {verb} run"
        if self.subject == "slot":
            value = "" if self.value is ANY_VALUE else f" to {self.value!r}"
            return f"the slot '{self.name}' {verb} be set{value}"
        parts = [
            self.name,
            self.text is not None and f'"{self.text}"',
            self.pattern is not None and f"a text that matches '{self.pattern}'",
            self.buttons is not None and f"the buttons {[b.get('title') for b in self.buttons]}",
        ]
        return f"the bot {verb} say {' with '.join(part for part in parts if part)}"


@dataclass
class CaseTurn:
    """A user's message, and what must come of it. The session's start has no message."""

    place: Place
    message: str | None
    metadata: Mapping[str, Any] = field(default_factory=dict)
    assertions: list[Assertion] = field(default_factory=list)
    is_ordered: bool = False  # the assertions must come true in their order
    steps: list[Assertion] = field(default_factory=list)  # each needs an event of its own


@dataclass
class Case:
    """One conversation to play."""

    name: str
    place: Place
    turns: list[CaseTurn]  # the first is the session's start
    slots: Mapping[str, Any]  # from its fixtures
    stubs: Mapping[str, Mapping[str, Any]]  # by action, the action server's answer

    @property
    def messages(self) -> list[str]:
        return [turn.message for turn in self.turns if turn.message is not None]


class TranscriptLine(NamedTuple):
    """One line of a transcript."""

    speaker: str  # "user" or "bot"
    text: str
    note: str = ""  # what NLU made of a message, or why an action was chosen


@dataclass(frozen=True)
class CaseResult:
    name: str
    place: Place  # of the failure, or else of the case
    failure: str | None
    transcript: Sequence[TranscriptLine]
    seconds: float

    def to_json(self) -> dict[str, Any]:
        transcript = [line._asdict() for line in self.transcript]
        return {
            "name": self.name,
            **self.place._asdict(),
            "failure": self.failure,
            "transcript": transcript,
        }
