"""What the readers share: the checks on each dialogue, and finding annotated values in a text."""

from __future__ import annotations

import re
from typing import Iterable, Iterator, Mapping, Sequence

from ted_policy.corpora.dialogue import Corpus, Dialogue, Skipped, Span, Turn
from ted_policy.errors import InputError

DONT_CARE = "dontcare"
_NOT_VALUES = frozenset({"", "?", "none", "yes", "no", "not available", DONT_CARE})

_WORD_GOES_ON = re.compile(r"\w|[:.]\d")
_WORD_BEGAN = re.compile(r"(?<=\w)|(?<=\d[:.])")


class Collector:
    """Fills a corpus with dialogues and entity values, skipping empty and repeated dialogues."""

    def __init__(self, corpus: Corpus) -> None:
        self.corpus = corpus
        self._seen: set[tuple[str, str]] = set()
        self._values: set[str] = set()

    def add(self, name: str, split: str, turns: Sequence[Turn]) -> None:
        if not turns:
            self.skip(name, split, 0, "no turns")
        elif (name, split) in self._seen:
            self.skip(name, split, len(turns), "repeats the id of an earlier dialogue")
        else:
            self._seen.add((name, split))
            self.corpus.dialogues.append(Dialogue(name, split, tuple(turns)))
            self.add_values(span.value for turn in turns for span in turn.spans)

    def skip(self, name: str, split: str, turns: int, reason: str) -> None:
        self.corpus.skipped.append(Skipped(name, split, turns, reason))

    def add_values(self, values: Iterable[str]) -> None:
        self._values.update(value.lower().strip() for value in values)

    def finish(self) -> Corpus:
        corpus = self.corpus
        if not corpus.dialogues:
            reasons = "; ".join(sorted({item.reason for item in corpus.skipped}))
            cause = f"all its dialogues are left out: {reasons}" if reasons else "has no dialogues"
            raise InputError(f"{corpus.source}: {cause}.")
        corpus.entity_values = frozenset(self._values - _NOT_VALUES)
        return corpus


def locate(
    text: str, values: Iterable[tuple[str, str]], cues: Mapping[str, tuple[str, ...]] | None = None
) -> tuple[Span, ...]:
    """Return one span for each (entity, value) that the text spells out. Spans do not overlap.

    Where a value occurs twice ("4 people, 4 nights"), the entity's cue words decide.
    """
    lowered = text.lower()
    if len(lowered) != len(text):  # a few letters grow in lower case
        lowered = text
    candidates = []
    for entity, value in values:
        words = (cues or {}).get(entity, ())
        for start, end in _occurrences(lowered, value.lower().strip()):
            cued = lowered[end : end + 16].lstrip(" -").startswith(words)
            candidates.append((not cued, start - end, Span(start, end, entity, value)))
    found: dict[tuple[str, str], Span] = {}
    for *_, span in sorted(candidates):
        if all(span.end <= other.start or other.end <= span.start for other in found.values()):
            found.setdefault((span.entity, span.value), span)
    return tuple(sorted(found.values()))


def _occurrences(text: str, value: str) -> Iterator[tuple[int, int]]:
    start = text.find(value) if value else -1
    while start >= 0:
        end = start + len(value)
        if text.startswith("ly", end):  # "moderately priced"
            end += 2
        if not _WORD_BEGAN.match(text, start) and not _WORD_GOES_ON.match(text, end):
            yield start, end
        start = text.find(value, end)
