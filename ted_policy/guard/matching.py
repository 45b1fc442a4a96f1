"""Compares a conversation with many story steps at once.

A situation is described by some sets, such as its entities or its latest cues. For each set, a
comparison counts what the two sides share, what the conversation lacks, and what it has besides.
"""

from __future__ import annotations

from collections import defaultdict
from typing import Collection, Hashable, NamedTuple, Sequence

import numpy as np

from ted_policy.guard.graph import Edge, StoryGraph
from ted_policy.guard.reader import MEMORY
from ted_policy.guard.situation import Situation

Description = Sequence[Collection[Hashable]]
RECENCY_SETS = 3  # the first sets of a description say how long ago the conversation had something


def describe(graph: StoryGraph, here: Situation, is_step: bool) -> Description:
    task, said, slots = here.task, here.said, here.state.slots
    prompts, tasks, asked = here.prompts, (task.intent, *here.tasks), (here.question,)
    if is_step:  # a step's one prompt meets the conversation's several
        prompts, tasks = prompts[:1], tasks[:1]
    return [
        _recent(prompts),
        _recent(tasks),
        _recent(asked if is_step else (*asked, *prompts)),
        _beginnings(here.cues),
        _beginnings(task.path[::-1][:MEMORY]),
        [task.path],
        [here.state.cue],
        [said.intent],
        graph.without_stray_entities(said).entities,
        said.entities,
        said.detail.values,
        [here.prompt],
        [here.question],
        [task.intent],
        here.tasks[:1],
        [here.waiting],
        [bool(here.waiting)],
        [here.reply],
        [here.state.loop],
        [bool(here.state.loop)],
        slots,
        [slot for slot in slots if slot[0] in task.slots],
        [slot for slot in slots if slot[0] in here.state.detail.sets],
        [name for name, _ in slots],
        task.given,
        dict(task.answers).items(),
        set(task.path),
        here.done,
        range(here.repeats),
        [bool(here.corrected)],
        [here.is_request],
        task.since.turns,
    ]


def _beginnings(items: tuple) -> list[tuple]:
    """Return all prefixes. Two sequences share one for each leading item that they have alike."""
    return [items[:end] for end in range(1, len(items) + 1)]


def _recent(items: Sequence[str]) -> set[tuple[int, str]]:
    """Return each item paired with every age from its position up to `MEMORY`.

    A step's single item shares the more of these with a sequence, the earlier it is there.
    """
    return {(age, item) for at, item in enumerate(items) for age in range(at, MEMORY)}


class Comparison(NamedTuple):
    """How one conversation compares with S steps that have L labels, in K sets."""

    shared: np.ndarray  # [K, S]
    missing: np.ndarray  # [K, S]: the step has them, and the conversation does not
    extra: np.ndarray  # [K, S]: the conversation has them, and the step does not
    similarity: np.ndarray  # [S]
    unmet: np.ndarray  # [K, L]: all of a label's steps have them, and the conversation does not
    surprise: np.ndarray  # [K, L]: of what the conversation has, and only other labels' steps do


class StepTable:
    """Some story steps, in the order of their labels, and for each item the steps that have it."""

    def __init__(self, graph: StoryGraph, steps: Sequence[tuple[str, Edge]]) -> None:
        """Index the steps. `steps` pairs each edge with a label, and is not empty."""
        self._graph = graph
        steps = sorted(steps, key=lambda step: step[0])
        self.edges = [edge for _, edge in steps]
        names, self.starts, self._label_of, self.counts = np.unique(
            [label for label, _ in steps], True, True, True
        )
        self.labels: list[str] = names.tolist()
        self._quantities = defaultdict(list)
        for name, value in sorted({slot for edge in self.edges for slot in edge.slots.items()}):
            if name not in graph.kinds.discrete:
                self._quantities[name].append(value)
        descriptions = [describe(graph, edge.situation, True) for edge in self.edges]
        self._sizes = np.array([list(map(len, sets)) for sets in descriptions]).T
        holders = defaultdict(list)
        for number, sets in enumerate(descriptions):
            for kind, items in enumerate(sets):
                for item in items:
                    holders[kind, item].append(number)
        self._holders = {key: np.array(numbers) for key, numbers in holders.items()}
        self._always = np.zeros((len(self._sizes), len(names)))
        for own, label in zip(np.split(np.arange(len(steps)), self.starts[1:]), self._always.T):
            label[:] = [
                len(set(first).intersection(*rest))
                for first, *rest in zip(*(descriptions[number] for number in own))
            ]

    def with_nearest_quantities(self, here: Situation) -> Situation:
        """Return the situation with each float slot at the nearest value that these steps have."""
        slots = tuple(
            (name, min(self._quantities.get(name, [value]), key=lambda v: abs(v[-1] - value[-1])))
            for name, value in here.state.slots
        )
        return here._replace(state=here.state.with_slots(slots))

    def compare(self, description: Description) -> Comparison:
        kinds, steps = self._sizes.shape
        keys = [(k, item) for k, items in enumerate(description) for item in items]
        keys = list(filter(self._holders.__contains__, keys))
        holders = [self._holders[key] for key in keys]
        kind_of = np.array([kind for kind, _ in keys], int)
        lengths = np.array(list(map(len, holders)), int)
        key_of, step_of = (
            np.repeat(np.arange(len(keys)), lengths),
            np.concatenate([lengths[:0], *holders]),
        )

        shared = _count(kind_of[key_of], step_of, kinds, steps)
        missing = self._sizes - shared
        extra = np.array(list(map(len, description)))[:, None] - shared
        extra[:RECENCY_SETS] = 0
        differing = missing + extra
        similarity = 1 - (differing / np.maximum(1, differing + shared)).mean(0)

        met = _count(key_of, self._label_of[step_of], len(keys), len(self.labels))
        by_kind = (np.arange(kinds)[:, None] == kind_of).astype(float)
        # Were an item irrelevant, it would have met each label this often.
        expected = lengths[:, None] * self.counts / steps
        unmet = self._always - by_kind @ (met == self.counts)
        surprise = by_kind @ (np.log1p(expected) * (met == 0))
        return Comparison(shared, missing, extra, similarity, unmet, surprise)


def _count(rows: np.ndarray, columns: np.ndarray, height: int, width: int) -> np.ndarray:
    return np.bincount(rows * width + columns, minlength=height * width).reshape(height, width)
