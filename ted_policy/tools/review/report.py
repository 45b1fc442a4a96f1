"""A review's results as plain values. The fields are the keys of the command's JSON."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Iterator, Sequence

from ted_policy.support.wording import counted

EXAMPLE_TURNS = 4
QUOTED = 100  # characters of a message, so that its reply still fits on the line


class Kind:
    """The kinds of sign. Their values appear in the command's JSON."""

    FALLBACK, SILENCE, CUT_SHORT, LOOPING = "fallback", "silence", "cut_short", "loop"
    UNSURE, GUESS, DROP_OFF, ABANDONED = "unsure", "guess", "drop_off", "abandoned"
    NOT_UNDERSTOOD, DOUBTFUL = "not_understood", "doubtful_intent"
    INTERRUPTED = "after_interruption"
    DOUBTS = (UNSURE, GUESS, DROP_OFF)  # the action may well have been right
    OF_NLU = (NOT_UNDERSTOOD, DOUBTFUL)


KIND_WORDS = {
    Kind.FALLBACK: "fallback",
    Kind.SILENCE: "silent turn",
    Kind.CUT_SHORT: "reply cut short",
    Kind.LOOPING: "loop",
    Kind.UNSURE: "low probability",
    Kind.GUESS: "guess",
    Kind.DROP_OFF: "drop-off",
    Kind.ABANDONED: "abandoned task",
    Kind.NOT_UNDERSTOOD: "message not understood",
    Kind.DOUBTFUL: "doubtful intent",
    Kind.INTERRUPTED: "action after an interruption",
}


@dataclass
class ExampleTurn:
    """One message of a gap's example, and the bot's reply."""

    text: str  # empty unless the user's words were asked for
    intent: str
    entities: list[str]
    actions: list[str] = field(default_factory=list)

    def describe(self) -> str:
        message = message_words(self.intent, self.entities)
        said = message
        if self.text and not self.text.startswith("/"):
            said = f"{_quoted(self.text)} ({message})" if self.intent else _quoted(self.text)
        return f"{said} -> {', '.join(self.actions) or 'nothing'}"


@dataclass
class ListedGap:
    """A gap as the command prints it."""

    title: str
    place: dict[str, Any]
    conversations: int
    left: int
    kinds: dict[str, int]  # turns
    sender: str | None  # the example's, if the user's words were asked for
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
    is_open: bool = False  # the draft leaves its last reply to the builder
    repair: str | None = None  # the `repair` key that would close the gap

    def heading(self, total: int) -> str:
        share = self.conversations / total
        return f"{self.title}: {counted(self.conversations, 'conversation')} ({share:.1%})"

    def details(self) -> Iterator[tuple[str, str]]:
        """Yield labelled lines about the gap, for the terminal and the page alike."""
        signs = ", ".join(f"{KIND_WORDS[kind]} {count:,}" for kind, count in self.kinds.items())
        yield "signs", signs + (f"; {counted(self.left, 'session')} ended here" * bool(self.left))
        if self.reason:
            yield "why", self.reason
        hidden = len(self.example) - EXAMPLE_TURNS
        about = [
            self.sender and f"sender {self.sender}",
            hidden > 0 and f"after {counted(hidden, 'turn')}",
        ]
        yield "example", ", ".join(words for words in about if words)
        yield from (("", turn.describe()) for turn in self.example[-EXAMPLE_TURNS:])
        if len(self.wordings) > (not self.nlu_guesses):
            yield "wordings", ", ".join(_quoted(text, QUOTED // 2) for text in self.wordings)
        if self.nlu_guesses:
            yield "guesses", ", ".join(f"{name} {n:,}" for name, n in self.nlu_guesses.items())
        if self.nearest_story:
            yield "nearest", "'{name}' ({file})".format(**self.nearest_story)
        if self.still_fails is not None:
            is_doubt = all(kind in Kind.DOUBTS for kind in self.kinds)
            failing = f"still guesses {self.now}" if is_doubt else "still fails"
            failing = f"still runs {self.now}" if Kind.INTERRUPTED in self.kinds else failing
            yield "now", failing if self.still_fails else f"goes on with {self.now}"
        if self.suggestion:
            yield "suggested", ", ".join(self.suggestion)
        if self.is_open:
            yield "draft", "leaves the reply for you to write"
        if self.no_draft:
            yield "no draft", self.no_draft
        elif self.repair:
            yield "repair", self.repair


@dataclass
class ReviewReport:
    """The listed gaps, with counts of the conversations that met any."""

    conversations: int
    with_story_gaps: int
    with_nlu_failures: int
    gaps: list[ListedGap]  # the first that are still open
    closed: list[ListedGap]  # those ranked among them that the present model gets past
    more_gaps: int
    nlu: list[ListedGap]
    more_nlu: int
    interrupted: list[ListedGap]  # custom actions that ran after an interruption, all of them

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
    """Return a message as `/intent{entity}`, with "a text" in place of a missing intent."""
    return (f"/{intent}" if intent else "a text") + f"{{{', '.join(entities)}}}" * bool(entities)
