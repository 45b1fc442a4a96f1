"""The checks that every reader's dialogues go through."""

from __future__ import annotations

from typing import Iterable, Sequence

from ted_policy.corpora.dialogue import Corpus, Dialogue, Skipped, Turn
from ted_policy.errors import InputError

DONT_CARE = "dontcare"
_NOT_VALUES = frozenset({"", "?", "none", "yes", "no", "not available", DONT_CARE})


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
