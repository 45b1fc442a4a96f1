"""Cuts dialogues into examples, and pads those into the arrays that the network takes.

Shapes: B sequences, T states, N steps to decide.
"""

from __future__ import annotations

from itertools import chain
from typing import Iterator, NamedTuple, Sequence

import numpy as np
from scipy.sparse import csr_matrix, vstack

from ted_policy.next_action.features.state_table import StateTable
from ted_policy.next_action.features.vocabulary import Columns
from ted_policy.nn.buckets import group_by_length
from ted_policy.stories.states import window_start

MIN_STEPS_A_PIECE = 64

PARTS = 3  # of a state: user, previous action, context


class Example(NamedTuple):
    """One sequence for the network, with the steps in it that are to be decided."""

    rows: np.ndarray  # [T]: states, as rows of the state table
    positions: np.ndarray  # [K], ascending: the steps to decide
    recaps: np.ndarray  # [K]: rows of the state table
    labels: np.ndarray  # [K]
    weights: np.ndarray  # [K]
    original: bool = True  # from a story as written, not from a variation of one


def cut(dialogue: Example, history: int, slides: bool) -> Iterator[Example]:
    """Yield pieces in which each step, in order, sees exactly its last `history` states.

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


class Bags(NamedTuple):
    """A sparse matrix with one bag of features a row."""

    cells: np.ndarray  # [entries, 2], int64: row and column
    values: np.ndarray  # [entries]
    shape: np.ndarray  # [2], int64


class Dialogues(NamedTuple):
    """A batch, padded on the right. Encoders look only backwards, so padding needs no mask."""

    bags: Bags  # the distinct parts of its states
    parts: np.ndarray  # [PARTS, B, T], int32: rows of `bags`
    wanted: np.ndarray  # [N], int32: positions in the flattened [B*T]
    recaps: np.ndarray  # [N, PARTS], int32: rows of `bags`, for topic, prompt and message


def bag_matrix(bags: Sequence[Columns], features: int) -> csr_matrix:
    """Return a sparse matrix with one bag a row."""
    starts = np.cumsum([0, *(len(columns) for columns, _ in bags)])
    columns = np.fromiter(chain.from_iterable(bag[0] for bag in bags), np.int32)
    values = np.fromiter(chain.from_iterable(bag[1] for bag in bags), np.float32)
    return csr_matrix((values, columns, starts), (len(bags), features))


def as_bags(matrix: csr_matrix) -> Bags:
    rows = np.repeat(np.arange(matrix.shape[0], dtype=np.int64), np.diff(matrix.indptr))
    return Bags(np.stack([rows, matrix.indices], 1), matrix.data, np.array(matrix.shape, np.int64))


class Packer:
    """Pads examples into a batch, keeping up with a state table that grows."""

    def __init__(self, table: StateTable, features: int) -> None:
        self.table = table
        self._bags = bag_matrix([], features)
        self._parts = np.zeros((0, PARTS), np.int32)

    def __call__(self, examples: Sequence[Example]) -> Dialogues:
        self._catch_up()
        length = max(len(example.rows) for example in examples)
        rows = np.zeros((len(examples), length), np.int32)
        for line, example in zip(rows, examples):
            line[: len(example.rows)] = example.rows
        wanted = np.concatenate([e.positions + line * length for line, e in enumerate(examples)])
        recaps = np.concatenate([example.recaps for example in examples])
        used, parts = np.unique(self._parts[np.append(rows, recaps)], return_inverse=True)
        of_states, of_recaps = np.split(parts.astype(np.int32).reshape(-1, PARTS), [rows.size])
        of_states = of_states.T.reshape(PARTS, *rows.shape)
        return Dialogues(as_bags(self._bags[used]), of_states, wanted.astype(np.int32), of_recaps)

    def _catch_up(self) -> None:
        known, features = self._bags.shape
        if new_bags := self.table.bags[known:]:
            self._bags = vstack([self._bags, bag_matrix(new_bags, features)], "csr")
        if new_parts := self.table.parts[len(self._parts) :]:
            self._parts = np.concatenate([self._parts, np.array(new_parts, np.int32)])


def shuffled_batches(
    examples: Sequence[Example], size: int, rng: np.random.Generator
) -> list[list[Example]]:
    """Return batches of similar length. A jitter gives an example new company in each epoch."""
    lengths = np.array([len(example.rows) for example in examples])
    order = np.argsort(lengths * rng.uniform(0.85, 1.15, len(lengths)))
    groups = list(group_by_length(lengths, order, size))
    return [[examples[index] for index in groups[g]] for g in rng.permutation(len(groups))]
