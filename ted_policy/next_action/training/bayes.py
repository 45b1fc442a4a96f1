"""Naive Bayes, which learns from a label's first example what goes with that label.

A regression needs many examples to learn that a question comes only while its slot is empty.
Counting shows it at once. Shapes: F features, L labels, P parts.
"""

from __future__ import annotations

from typing import Any, Sequence

import numpy as np

from ted_policy.next_action.features.history_bag import FIRST, LATER

# The parts of a history's features that are counted together.
BAYES_PARTS = (("slots",), ("given",), ("done",), ("message", "prompt", "action"))
SMOOTHING = 0.5  # the imagined examples of each label, in which a feature is as common as anywhere


class NaiveBayes:
    """Counts the features that are present with each label. A reply's first action counts apart."""

    def __init__(self, names: Sequence[str], features: Any, right: np.ndarray, labels: int) -> None:
        self.present = (features > 0).astype(np.float32)
        self._targets = np.eye(labels, dtype=np.float32)[right]
        # Each part's number, the feature that all steps of one side have, and that side's features.
        self._groups: list[tuple[int, int, list[int]]] = []
        for side in {FIRST, LATER}.intersection(names):
            for number, parts in enumerate(BAYES_PARTS):
                prefixes = tuple(f"{side}/{part}/" for part in parts)
                columns = [at for at, name in enumerate(names) if name.startswith(prefixes)]
                self._groups.append((number, names.index(side), columns))

    def weights(self, rows: np.ndarray) -> np.ndarray:
        """Return what a feature's presence adds to the log likelihood of a label: [P, F, L]."""
        counts = self.present[rows].T @ self._targets[rows]  # [F, L]
        weights = np.zeros((len(BAYES_PARTS), *counts.shape), np.float32)
        for part, side, columns in self._groups:
            usual = (counts[columns].sum(1, keepdims=True) + 0.5) / (counts[side].sum() + 1)
            chance = (counts[columns] + SMOOTHING * usual) / (counts[side] + SMOOTHING)
            if_absent = np.log1p(-chance) - np.log1p(-usual)
            weights[part, columns] = np.log(chance / usual) - if_absent
            weights[part, side] = if_absent.sum(0)
        return weights
