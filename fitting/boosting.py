"""Fits boosted trees with scikit-learn, and turns them into the guard's plain arrays."""

from __future__ import annotations

from typing import Any

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier

from ted_policy.guard.trees import Trees


def fit_trees(rows: np.ndarray, labels: np.ndarray, weights: np.ndarray, **keys: Any) -> Trees:
    """`keys` are scikit-learn's, and include `max_depth`."""
    rows = rows.astype(np.float32)
    model = HistGradientBoostingClassifier(early_stopping=False, random_state=0, **keys)
    model.fit(rows, labels, weights / weights.mean())
    # scikit-learn has no public view of these trees, so a test compares the two predictions.
    nodes = [predictor.nodes for (predictor,) in model._predictors]
    inner = 2 ** keys["max_depth"] - 1
    trees = Trees(
        np.zeros((len(nodes), inner), np.int16),
        np.full((len(nodes), inner), np.inf, np.float32),
        np.zeros((len(nodes), inner + 1), np.float32),
    )
    for number, tree in enumerate(nodes):
        waiting = [(0, 0)]  # a node of theirs, and its place in ours
        while waiting:
            at, place = waiting.pop()
            node = tree[at]
            if place >= inner:
                trees.leaves[number, place - inner] = node["value"]
            elif node["is_leaf"]:  # a short branch always goes on to the first child
                waiting.append((at, 2 * place + 1))
            else:
                trees.features[number, place] = node["feature_idx"]
                trees.thresholds[number, place] = node["num_threshold"]
                waiting += [(node["left"], 2 * place + 1), (node["right"], 2 * place + 2)]
    trees.leaves[0] += np.ravel(model._baseline_prediction)[0]
    return trees
