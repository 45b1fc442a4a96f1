"""Boosted decision trees as plain arrays, and the fitted ones that ship with the package."""

from __future__ import annotations

from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.special import expit

SHIPPED = Path(__file__).with_name("weights.npz")


class Trees(NamedTuple):
    """T complete binary trees with N inner nodes each. Node i has the children 2i+1 and 2i+2."""

    features: np.ndarray  # [T, N]: the column that each node tests
    thresholds: np.ndarray  # [T, N]: a greater value goes to the second child
    leaves: np.ndarray  # [T, N + 1]: log odds, which add up over the trees

    def probabilities(self, rows: np.ndarray) -> np.ndarray:
        """Return one probability for each row of features."""
        count, inner = self.features.shape
        values = rows.astype(np.float32).ravel()
        row_starts = np.arange(len(rows))[:, None] * rows.shape[1]
        trees = np.arange(count)
        nodes = np.zeros((len(rows), count), np.intp)
        for _ in range(inner.bit_length()):
            at = nodes + trees * inner
            tested = values.take(self.features.take(at) + row_starts)
            nodes = 2 * nodes + 1 + (tested > self.thresholds.take(at))
        return expit(self.leaves.take(nodes - inner + trees * (inner + 1)).sum(1, np.float64))


class Weights(NamedTuple):
    """All that is fitted across bots. `make fit` writes it."""

    names: np.ndarray  # [hashed letter triples, 2]: what a name says about the next two
    request: Trees  # an intent needs no question before it
    leaving: Trees  # an intent is a refusal or a goodbye
    ranker: Trees  # a candidate action is right

    def save(self, file: Path) -> None:
        arrays = {
            f"{model}/{part}": getattr(getattr(self, model), part)
            for model in self._fields[1:]
            for part in Trees._fields
        }
        np.savez_compressed(file, names=self.names, **arrays)


@lru_cache(maxsize=None)
def load_weights(file: Path = SHIPPED) -> Weights:
    with np.load(file, allow_pickle=False) as arrays:
        parts = ([arrays[f"{m}/{part}"] for part in Trees._fields] for m in Weights._fields[1:])
        return Weights(arrays["names"], *(Trees(*own) for own in parts))
