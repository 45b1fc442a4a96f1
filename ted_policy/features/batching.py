"""From examples to the arrays that the network takes."""

from __future__ import annotations

from itertools import chain
from typing import Iterator, List, Protocol, Sequence, Tuple

import numpy as np

from ted_policy.features.examples import Example
from ted_policy.next_action.network import PARTS, Bags, Dialogues

Columns = Tuple[List[int], List[float]]


class Table(Protocol):
    """Distinct bags of features, and for each state the numbers of its bags. Both only grow."""

    bags: list[Columns]
    parts: list[tuple[int, int, int]]


class BagMatrix:
    """Bags in compressed rows, from which any selection is quick."""

    PARTS = ("starts", "columns", "values")

    def __init__(self, features: int, starts: np.ndarray, columns: np.ndarray, values: np.ndarray):
        self.features, self.starts, self.columns, self.values = features, starts, columns, values

    @classmethod
    def of(cls, features: int, bags: Sequence[Columns]) -> BagMatrix:
        matrix = cls(features, np.zeros(1, np.int64), np.zeros(0, np.int32), np.zeros(0, "f4"))
        matrix.extend(bags)
        return matrix

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, row: int) -> Columns:
        entries = slice(self.starts[row], self.starts[row + 1])
        return self.columns[entries].tolist(), self.values[entries].tolist()

    def extend(self, bags: Sequence[Columns]) -> None:
        ends = self.starts[-1] + np.cumsum([len(columns) for columns, _ in bags], dtype=np.int64)
        columns = np.fromiter(chain.from_iterable(bag[0] for bag in bags), np.int32)
        values = np.fromiter(chain.from_iterable(bag[1] for bag in bags), np.float32)
        self.starts = np.concatenate([self.starts, ends])
        self.columns = np.concatenate([self.columns, columns])
        self.values = np.concatenate([self.values, values])

    def select(self, rows: np.ndarray) -> Bags:
        starts = self.starts[rows]
        sizes = self.starts[rows + 1] - starts
        owners = np.repeat(np.arange(len(rows)), sizes)
        entries = np.arange(len(owners)) + (starts - np.cumsum(sizes) + sizes)[owners]
        cells = np.stack([owners, self.columns[entries]], 1).astype(np.int64, copy=False)
        return Bags(cells, self.values[entries], np.array([len(rows), self.features], np.int64))


class Packer:
    """Pads examples into a batch, keeping up with a table that grows."""

    def __init__(self, table: Table, features: int) -> None:
        self._table = table
        self._bags = BagMatrix.of(features, [])
        self._parts = np.zeros((0, PARTS), np.int32)

    def __call__(self, examples: Sequence[Example]) -> Dialogues:
        if len(self._parts) < len(self._table.parts):
            self._bags.extend(self._table.bags[len(self._bags) :])
            new_parts = np.array(self._table.parts[len(self._parts) :], np.int32)
            self._parts = np.concatenate([self._parts, new_parts])
        length = max(len(example.rows) for example in examples)
        rows = np.zeros((len(examples), length), np.int32)
        for line, example in zip(rows, examples):
            line[: len(example.rows)] = example.rows
        wanted = np.concatenate([e.places + line * length for line, e in enumerate(examples)])
        recaps = np.concatenate([example.recaps for example in examples])
        used, parts = np.unique(self._parts[np.append(rows, recaps)], return_inverse=True)
        of_states, of_recaps = np.split(parts.astype(np.int32).reshape(-1, PARTS), [rows.size])
        of_states = of_states.T.reshape(PARTS, *rows.shape)
        return Dialogues(self._bags.select(used), of_states, wanted.astype(np.int32), of_recaps)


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


def shuffled_batches(
    examples: Sequence[Example], size: int, rng: np.random.Generator
) -> list[list[Example]]:
    """Batches of similar length. The jitter gives an example new company in each epoch."""
    lengths = np.array([len(example.rows) for example in examples])
    order = np.argsort(lengths * rng.uniform(0.85, 1.15, len(lengths)))
    groups = list(group_by_length(lengths, order, size))
    return [[examples[index] for index in groups[g]] for g in rng.permutation(len(groups))]
