"""Batches of similar length."""

from __future__ import annotations

from typing import Iterator

import numpy as np


def group_by_length(lengths: np.ndarray, order: np.ndarray, size: int) -> Iterator[list[int]]:
    """Runs of `order` that fill about `size` states once padded."""
    group: list[int] = []
    longest = 0
    for index in order.tolist():
        if group and max(longest, lengths[index]) * (len(group) + 1) > size:
            yield group
            group, longest = [], 0
        group.append(index)
        longest = max(longest, lengths[index])
    if group:
        yield group
