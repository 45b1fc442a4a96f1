"""Turns lessons into rows of features, and fits the ranker to them."""

from __future__ import annotations

from collections import defaultdict
from typing import Iterable, NamedTuple

import numpy as np

from fitting.boosting import fit_trees
from fitting.conversations import FALLBACK
from fitting.lessons import Lesson
from ted_policy.guard.ranker import NETWORK_COLUMNS, NO_NETWORK, with_network
from ted_policy.guard.trees import Trees, Weights
from ted_policy.stories import states

TREES = {
    "max_depth": 6,
    "max_leaf_nodes": 24,
    "max_iter": 300,
    "learning_rate": 0.09,
    "min_samples_leaf": 50,
    "l2_regularization": 20,
    "max_bins": 63,
}
# How much each kind of lesson counts.
WEIGHTS = {"conversations": 1, "perturbed": 0.5, "held-out": 0.3, "generated": 0.2}
WITHOUT_NETWORK = 0.2  # the share of decisions that stand for `watch`, which has no network yet
FALLBACK_ACTIONS = states.FALLBACK, states.APOLOGY
MOST_DECISIONS = 1500  # of one lesson


class Rows(NamedTuple):
    """One for each candidate of each decision that the stories do not give word for word."""

    rows: np.ndarray
    is_right: np.ndarray
    weights: np.ndarray


def lesson_rows(kind: str, lesson: Lesson, weights: Weights) -> Rows | None:
    guard, random = lesson.guard(weights), np.random.default_rng(0)
    rows, is_right, seen = [], [], set()
    for session, _, right, network, _ in lesson.examples[
        :: len(lesson.examples) // MOST_DECISIONS + 1
    ]:
        at = guard.read(session)
        here = at.situation
        if (
            guard.written(at)
            or guard.recorded.applies(here)
            or here.state.action == here.state.loop
        ):
            continue
        shortlist = guard.ranker.shortlist(here)
        if not shortlist.candidates:
            continue
        features = with_network(shortlist, defaultdict(float, network).__getitem__)
        if random.random() < WITHOUT_NETWORK:
            features[:, -NETWORK_COLUMNS:] = NO_NETWORK
        right = right.union(FALLBACK_ACTIONS if FALLBACK in right else ())
        for candidate, row in zip(shortlist.candidates, features):
            # To ask again is as good as to fall back, and neither is to be learned as the reply.
            is_neutral = FALLBACK in right and candidate.action == here.question
            key = row[:-NETWORK_COLUMNS].tobytes(), candidate.action in right
            if key not in seen and not (is_neutral and candidate.action not in right):
                seen.add(key)
                rows.append(row.astype(np.float32))
                is_right.append(candidate.action in right)
    # A large lesson counts for more than a small one, but not in proportion.
    return (
        Rows(
            np.array(rows),
            np.array(is_right),
            np.full(len(rows), WEIGHTS[kind.split()[0]] * len(rows) ** -0.5),
        )
        if rows
        else None
    )


def fit_ranker(lessons: Iterable[Rows]) -> Trees:
    return fit_trees(*map(np.concatenate, zip(*lessons)), **TREES)
