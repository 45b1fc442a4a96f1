"""Temperature scaling (Guo et al. 2017), from scores that need not fit in memory at once."""

from __future__ import annotations

from typing import Iterable

import numpy as np

TEMPERATURES = np.geomspace(0.7, 2.0, 8).astype(np.float32)


def best_temperature(scored: Iterable[tuple[np.ndarray, np.ndarray]]) -> tuple[float, float]:
    """From (similarities [K, L], right labels [K]) pairs: the temperature and its mean loss."""
    totals, steps = np.zeros(len(TEMPERATURES)), 0
    for scores, right in scored:
        scores = scores - scores.max(1, keepdims=True)
        right_scores = scores[np.arange(len(right)), right]
        for index, temperature in enumerate(TEMPERATURES):
            normaliser = np.log(np.exp(scores / temperature).sum(1))
            totals[index] += (normaliser - right_scores / temperature).sum()
        steps += len(right)
    # The loss is smooth in log T, so a parabola through the lowest three finds its minimum.
    middle = int(np.clip(totals.argmin(), 1, len(totals) - 2))
    logs = np.log(TEMPERATURES[middle - 1 : middle + 2])
    parabola = np.polyfit(logs, totals[middle - 1 : middle + 2] / steps, 2)
    fine = np.linspace(logs[0], logs[-1], 41)
    losses = np.polyval(parabola, fine)
    return float(np.exp(fine[losses.argmin()])), float(losses.min())
