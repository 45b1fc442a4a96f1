"""Fitting the linear model, and calibrating it by cross-validation."""

from __future__ import annotations

import warnings
from collections import Counter
from typing import Any, Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from ted_policy.next_action.features.history_bag import history_bag
from ted_policy.next_action.features.text import NluFeatures
from ted_policy.next_action.linear import LinearModel, label_flags
from ted_policy.stories.states import Story, window

MAX_STEPS = 6_000  # with more, it adds nothing to the network
MAX_LABELS, MAX_WEIGHTS = 100, 200_000  # these bound its time; the network ranks any rarer label
FEW_STEPS = 2_500  # up to here it is cross-validated
FOLDS = 3
C_SMALL_CORPUS, C_LARGE_CORPUS = 3.0, 0.5  # the inverse of the penalty
ITERATIONS = 30
SHARES = {150: 0.95, 500: 0.75, MAX_STEPS: 0.5}  # steps -> its share beside the network
PLAIN = np.array([1, 0, 0], np.float32)
UNSEEN = -30.0  # the score of a label that a fold lacks


def fit_linear(
    stories: Sequence[Story], history: int, nlu: NluFeatures, is_sample: bool = True
) -> LinearModel | None:
    """Return the linear model, or None for a large corpus or where most replies are one-off texts.

    Written stories are no sample: a step counts once however many share it, and holding some out
    would say nothing about real conversations.
    """
    from sklearn.feature_extraction import DictVectorizer

    counts = Counter(label for story in stories for label in story.labels[1:] if label)
    labels = sorted(label for label, _ in counts.most_common(MAX_LABELS))
    numbers = {label: number for number, label in enumerate(labels)}
    total, covered = sum(counts.values()), sum(counts[label] for label in labels)
    if len(labels) < 3 or total > MAX_STEPS or covered < 0.7 * total:
        return None
    steps = [
        (number % FOLDS, window(story.states, position, history), numbers[label])
        for number, story in enumerate(stories)
        for position, label in enumerate(story.labels)
        if label in numbers and position
    ]
    if not is_sample:
        steps = list({step[1:]: step for step in steps}.values())
    bags = [history_bag(states, nlu) for _, states, _ in steps]
    uses = Counter(name for bag in bags for name in bag)
    common = sorted(uses, key=lambda name: (-uses[name], name))[: MAX_WEIGHTS // len(labels)]
    vectorizer = DictVectorizer(dtype=np.float32).fit([dict.fromkeys(common, 1)])
    features = vectorizer.transform(bags)
    folds, right = (np.array([step[part] for step in steps]) for part in (0, 2))
    is_few = len(steps) <= FEW_STEPS

    def fit(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return _regression(
            features[rows], right[rows], len(labels), C_SMALL_CORPUS if is_few else C_LARGE_CORPUS
        )

    stacking = PLAIN
    if is_sample and is_few and all(len({*right[folds != f]}) > 2 for f in range(FOLDS)):
        scores = np.zeros((len(steps), len(labels)))
        for fold in range(FOLDS):
            weights, is_seen = fit(folds != fold)
            scores[folds == fold] = np.where(is_seen, features[folds == fold] @ weights, UNSEEN)
        evidence = np.dstack(
            [scores, np.stack([label_flags(states, labels) for _, states, _ in steps])]
        )
        # Where a fold lacks the right label, all of its labels are as wrong as each other.
        targets = np.eye(len(labels))[right]
        is_new = scores[np.arange(len(steps)), right] == UNSEEN
        targets[is_new] = scores[is_new] != UNSEEN
        stacking = _stack(evidence, targets / targets.sum(1, keepdims=True))
    weights, _ = fit(np.ones(len(steps), bool))
    share = float(np.interp(np.log(len(steps)), np.log(list(SHARES)), list(SHARES.values())))
    return LinearModel(vectorizer.feature_names_, labels, weights, stacking, share)


def _regression(
    features: Any, right: np.ndarray, labels: int, penalty: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return a logistic regression's weights [names, L], and which labels occur."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression
    from threadpoolctl import threadpool_limits

    model = LogisticRegression(C=penalty, fit_intercept=False, max_iter=ITERATIONS, tol=1e-3)
    # On so small a problem, more threads only wait for each other.
    with warnings.catch_warnings(), threadpool_limits(1):
        warnings.simplefilter("ignore", ConvergenceWarning)  # stopping early regularises too
        model.fit(features, right)
    weights = np.zeros((features.shape[1], labels), np.float32)
    weights[:, model.classes_[-len(model.coef_) :]] = model.coef_.T
    return weights, np.isin(np.arange(labels), model.classes_)


def _stack(evidence: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Return the weights of out-of-fold evidence [N, L, 3] that make `targets` [N, L] likeliest."""

    def loss(weights: np.ndarray) -> float:
        chosen = log_softmax(evidence @ weights, 1) * targets
        return float(np.square(weights - PLAIN).sum() - chosen.sum())

    return minimize(loss, PLAIN, method="L-BFGS-B").x.astype(np.float32)
