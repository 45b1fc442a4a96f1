"""Finding entity values, such as names and times, among words."""

from __future__ import annotations

from collections import defaultdict
from typing import Iterable, Sequence

from ted_policy.seq2seq.data.text import tokenize


class EntityFinder:
    """Looks for a fixed set of entity values in text."""

    def __init__(self, values: Iterable[str]) -> None:
        self._by_first_word: dict[str, list[tuple[str, ...]]] = defaultdict(list)
        for words in sorted({tuple(tokenize(value)) for value in values}, key=len, reverse=True):
            if words:
                self._by_first_word[words[0]].append(words)

    def find(self, words: Sequence[str]) -> list[str]:
        """Return the entity values that occur in `words` as whole words.

        The longest value wins: "north american" holds no "north".
        """
        found, start = [], 0
        while start < len(words):
            candidates = self._by_first_word.get(words[start], ())
            match = next((c for c in candidates if tuple(words[start : start + len(c)]) == c), ())
            if match:
                found.append(" ".join(match))
            start += len(match) or 1
        return found

    def unsupported(self, text: str, evidence: Iterable[str]) -> list[str]:
        """Return the values and numbers that `text` states and no piece of `evidence` does."""
        words = tokenize(text)
        stated = self.find(words) + [word for word in words if any(map(str.isdigit, word))]
        known = "\n".join(f" {' '.join(tokenize(piece))} " for piece in evidence)
        return [value for value in dict.fromkeys(stated) if f" {value} " not in known]
