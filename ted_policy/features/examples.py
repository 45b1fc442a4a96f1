"""Cutting dialogues into the sequences that an encoder reads."""

from __future__ import annotations

from typing import Iterator, NamedTuple

import numpy as np

from ted_policy.stories.states import window_start

MIN_STEPS_A_PIECE = 64


class Example(NamedTuple):
    """One sequence for the network, with the steps in it that are to be decided."""

    rows: np.ndarray  # [T]: states, as rows of the state table
    positions: np.ndarray  # [K], ascending: the steps to decide
    recaps: np.ndarray  # [K]: rows of the state table
    labels: np.ndarray  # [K]
    weights: np.ndarray  # [K]
    original: bool = True  # from a story as written, not from a variation of one


def cut(dialogue: Example, history: int, slides: bool) -> Iterator[Example]:
    """Pieces in which each step, in order, sees exactly its last `history` states.

    States that no step needs are left out. Pieces are bounded, so cost is linear in length.
    """
    positions = dialogue.positions
    first = 0
    while first < len(positions):
        start = window_start(positions[first], history)
        end = start + history + (max(history, MIN_STEPS_A_PIECE) if slides else 0)
        last = int(np.searchsorted(positions, end))
        gaps = np.flatnonzero(np.diff(positions[first:last]) >= history)
        if len(gaps):
            last = first + gaps[0] + 1
        piece = keep_steps(dialogue, slice(first, last))
        rows = dialogue.rows[start : positions[last - 1] + 1]
        yield piece._replace(rows=rows, positions=piece.positions - start)
        first = last


def keep_steps(dialogue: Example, kept: np.ndarray | slice) -> Example:
    rows, positions, recaps, labels, weights, original = dialogue
    return Example(rows, positions[kept], recaps[kept], labels[kept], weights[kept], original)
