"""Replies that no story shows in their place, and after which unusually many people leave."""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Hashable, Iterable

from scipy.stats import binom

CHANCE = 0.05  # the most with which so many would leave anyway
LEAST_LOSS = 0.25  # of those who would usually stay; in a large store, any loss is beyond chance


@dataclass
class _Stays:
    """By the last action of the reply: many leave after "goodbye", and few after a question."""

    turns: Counter[str] = field(default_factory=Counter)
    left: Counter[str] = field(default_factory=Counter)


class DropOffs:
    """Add each turn without another sign, then ask about a place."""

    def __init__(self) -> None:
        self._all = _Stays()
        self._at: dict[Hashable, _Stays] = defaultdict(_Stays)

    def add(self, places: Iterable[Hashable], ending: str, has_left: bool) -> None:
        """The turn has a place for each thing about it that no story shows."""
        for stays in (self._all, *map(self._at.__getitem__, places)):
            stays.turns[ending] += 1
            if has_left:
                stays.left[ending] += 1

    def is_unusual(self, place: Hashable) -> bool:
        turns, left, usual = self._counts(place)
        is_large = left / turns - usual >= LEAST_LOSS * (1 - usual)
        return is_large and binom.sf(left - 1, turns, usual) < CHANCE

    def excess(self, place: Hashable) -> float:
        """How many more have left than would elsewhere."""
        turns, left, usual = self._counts(place)
        return left - turns * usual

    def describe(self, place: Hashable) -> str:
        turns, left, usual = self._counts(place)
        return (
            f"no story shows this turn, and people left after {left:,} of {turns:,}, "
            f"against {usual:.0%} after such a reply elsewhere"
        )

    def _counts(self, place: Hashable) -> tuple[int, int, float]:
        """Its turns, those that ended a session, and the share that do so elsewhere."""
        own, everywhere = self._at[place], self._all
        expected = 0.0
        for ending, turns in own.turns.items():
            others, left = everywhere.turns[ending] - turns, everywhere.left[ending]
            expected += turns * (left - own.left[ending] + 1) / (others + 2)  # Laplace's rule
        turns = sum(own.turns.values())
        return turns, sum(own.left.values()), expected / turns
