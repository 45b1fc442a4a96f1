"""A review's results as plain values. The fields are the keys of the command's JSON."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Iterator, Sequence

from ted_policy.support.wording import counted
from ted_policy.tools.review.sign_kinds import DOUBTS, KIND_WORDS

EXAMPLE_TURNS = 4
QUOTED = 100  # characters of a message, so that its reply still fits on the line


@dataclass
class ExampleTurn:
    text: str
    intent: str
    entities: list[str]
    actions: list[str] = field(default_factory=list)

    def describe(self) -> str:
        message = message_words(self.intent, self.entities)
        said = _quoted(self.text) + f" ({message})" * bool(self.intent)
        said = said if self.text and self.text[0] != "/" else message
        return f"{said} -> {', '.join(self.actions) or 'nothing'}"


@dataclass
class ListedGap:
    title: str
    place: dict[str, Any]
    conversations: int
    left: int
    kinds: dict[str, int]  # turns
    sender: str
    example: list[ExampleTurn]  # its session up to the gap
    wordings: list[str]
    nlu_guesses: dict[str, int]
    reason: str = ""
    nearest_story: dict[str, str] | None = None
    still_fails: bool | None = None  # None where the policies are not the cause
    now: str | None = None  # the present model's action
    suggestion: list[str] = field(default_factory=list)
    draft: str | None = None  # the story's name
    no_draft: str | None = None  # why

    def heading(self, total: int) -> str:
        share = self.conversations / total
        return f"{self.title}: {counted(self.conversations, 'conversation')} ({share:.1%})"

    def details(self) -> Iterator[tuple[str, str]]:
        """Labelled lines, for the terminal and the page alike. They hold users' text."""
        signs = ", ".join(f"{KIND_WORDS[kind]} {count:,}" for kind, count in self.kinds.items())
        yield "signs", signs + (f"; {counted(self.left, 'session')} ended here" * bool(self.left))
        if self.reason:
            yield "why", self.reason
        hidden = len(self.example) - EXAMPLE_TURNS
        yield (
            "example",
            f"sender {self.sender}" + f", after {counted(hidden, 'turn')}" * (hidden > 0),
        )
        yield from (("", turn.describe()) for turn in self.example[-EXAMPLE_TURNS:])
        if self.nlu_guesses or len(self.wordings) > 1:
            yield "wordings", ", ".join(_quoted(text, QUOTED // 2) for text in self.wordings)
        if self.nlu_guesses:
            yield "guesses", ", ".join(f"{name} {n:,}" for name, n in self.nlu_guesses.items())
        if self.nearest_story:
            yield "nearest", "'{name}' ({file})".format(**self.nearest_story)
        if self.still_fails is not None:
            is_doubt = all(kind in DOUBTS for kind in self.kinds)
            failing = f"still guesses {self.now}" if is_doubt else "still fails"
            yield "now", failing if self.still_fails else f"goes on with {self.now}"
        if self.suggestion:
            yield "suggested", ", ".join(self.suggestion)
        if self.no_draft:
            yield "no draft", self.no_draft


@dataclass
class ReviewReport:
    conversations: int
    with_story_gaps: int
    with_nlu_failures: int
    gaps: list[ListedGap]  # the first that are still open
    closed: list[ListedGap]  # those ranked among them that the present model gets past
    more_gaps: int
    nlu: list[ListedGap]
    more_nlu: int

    def summary(self) -> str:
        def share(part: int) -> str:
            return f"{part:,} ({part / self.conversations:.1%})"

        return (
            f"Of {counted(self.conversations, 'conversation')}, {share(self.with_story_gaps)} met "
            f"a gap in the stories and {share(self.with_nlu_failures)} a failure of NLU."
        )


def _quoted(text: str, width: int = QUOTED) -> str:
    return f'"{text}"' if len(text) <= width else f'"{text[:width]}..."'


def message_words(intent: str, entities: Sequence[str]) -> str:
    return (f"/{intent}" if intent else "a text") + f"{{{', '.join(entities)}}}" * bool(entities)
