"""Cutting dialogues into the sequences that an encoder reads."""

from __future__ import annotations

from typing import Iterator, NamedTuple

import numpy as np

MIN_STEPS_A_PIECE = 64


class Example(NamedTuple):
    rows: np.ndarray  # [T]: states, as rows of the state table
    places: np.ndarray  # [K], ascending: the steps to decide
    recaps: np.ndarray  # [K]: rows of the state table
    labels: np.ndarray  # [K]
    weights: np.ndarray  # [K]
    original: bool = True  # from a story as written, not from a variation of one


def cut(dialogue: Example, history: int, slides: bool) -> Iterator[Example]:
    """Pieces in which each step, in order, sees exactly its last `history` states.

    States that no step needs are left out. Pieces are bounded, so cost is linear in length.
    """
    places = dialogue.places
    first = 0
    while first < len(places):
        start = max(0, places[first] - history + 1)
        end = start + history + (max(history, MIN_STEPS_A_PIECE) if slides else 0)
        last = int(np.searchsorted(places, end))
        gaps = np.flatnonzero(np.diff(places[first:last]) >= history)
        if len(gaps):
            last = first + gaps[0] + 1
        piece = keep_steps(dialogue, slice(first, last))
        rows = dialogue.rows[start : places[last - 1] + 1]
        yield piece._replace(rows=rows, places=piece.places - start)
        first = last


def window_keys(dialogue: Example, history: int) -> list[int]:
    """For each step, a hash of the states that it sees."""
    rows = tuple(dialogue.rows.tolist())
    return [hash(rows[max(0, end - history) : end]) for end in (dialogue.places + 1).tolist()]


def keep_steps(dialogue: Example, kept: np.ndarray | slice) -> Example:
    rows, places, recaps, labels, weights, original = dialogue
    return Example(rows, places[kept], recaps[kept], labels[kept], weights[kept], original)
