"""Replies that no story shows in their place, and after which unusually many people leave."""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Hashable, Iterable

from scipy.stats import binom

CHANCE = 0.05  # a drop-off counts if so many would leave by chance less often than this
LEAST_LOSS = 0.25  # of those who would usually stay; in a large store, any loss is beyond chance


@dataclass
class _Stays:
    """Counts of turns, and of those after which the user left, by the reply's last action.

    They are kept apart because many leave after a goodbye, and few after a question.
    """

    turns: Counter[str] = field(default_factory=Counter)
    left: Counter[str] = field(default_factory=Counter)


class DropOffs:
    """Counts who leaves where. Add each turn that has no other sign, and then ask about a key."""

    def __init__(self) -> None:
        self._all = _Stays()
        self._at: dict[Hashable, _Stays] = defaultdict(_Stays)

    def add(self, keys: Iterable[Hashable], ending: str, has_left: bool) -> None:
        """Count a turn. It has one key for each thing about it that no story shows."""
        for stays in (self._all, *map(self._at.__getitem__, keys)):
            stays.turns[ending] += 1
            if has_left:
                stays.left[ending] += 1

    def is_unusual(self, key: Hashable) -> bool:
        """Return whether far more people left at this key than usual, and not by chance."""
        turns, left, usual = self._counts(key)
        is_large = left / turns - usual >= LEAST_LOSS * (1 - usual)
        return is_large and binom.sf(left - 1, turns, usual) < CHANCE

    def excess(self, key: Hashable) -> float:
        """Return how many more people have left here than would have left elsewhere."""
        turns, left, usual = self._counts(key)
        return left - turns * usual

    def describe(self, key: Hashable) -> str:
        turns, left, usual = self._counts(key)
        return (
            f"no story shows this turn, and people left after {left:,} of {turns:,}, "
            f"against {usual:.0%} after such a reply elsewhere"
        )

    def _counts(self, key: Hashable) -> tuple[int, int, float]:
        """Return the key's turns, those that ended a session, and the usual share that do."""
        own, everywhere = self._at[key], self._all
        expected = 0.0
        for ending, turns in own.turns.items():
            others, left = everywhere.turns[ending] - turns, everywhere.left[ending]
            expected += turns * (left - own.left[ending] + 1) / (others + 2)  # Laplace's rule
        turns = sum(own.turns.values())
        return turns, sum(own.left.values()), expected / turns
