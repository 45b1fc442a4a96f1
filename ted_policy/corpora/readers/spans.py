"""Finding annotated values in text, for corpora that give no character offsets."""

from __future__ import annotations

import re
from typing import Iterable, Iterator, Mapping

from ted_policy.corpora.dialogue import Span

_WORD_GOES_ON = re.compile(r"\w|[:.]\d")
_WORD_BEGAN = re.compile(r"(?<=\w)|(?<=\d[:.])")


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
