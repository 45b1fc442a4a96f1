"""Fitting the linear model, and calibrating it by cross-validation.

Shapes: N steps, L labels, K kinds of evidence.
"""

from __future__ import annotations

import warnings
from collections import Counter
from functools import cached_property
from typing import Any, Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from ted_policy.next_action.features.history_bag import history_bag
from ted_policy.next_action.features.text import NluFeatures
from ted_policy.next_action.linear import LinearModel, label_flags
from ted_policy.next_action.training.bayes import BAYES_PARTS, NaiveBayes
from ted_policy.stories.states import Story, window

MAX_STEPS = 6_000  # with more, it adds nothing to the network
MAX_LABELS, MAX_WEIGHTS = 100, 200_000  # these bound its time; the network ranks any rarer label
FEW_STEPS = 2_500  # up to here it is cross-validated
FOLDS = 3
C_SMALL_CORPUS, C_LARGE_CORPUS = 3.0, 0.5  # the inverse of the penalty
ITERATIONS = 30
SHARES = {150: 0.95, 500: 0.75, MAX_STEPS: 0.5}  # steps -> its share beside the network
UNSEEN = -30.0  # the score of a label that a fold lacks


def fit_linear(
    stories: Sequence[Story], history: int, nlu: NluFeatures, is_sample: bool = True
) -> LinearModel | None:
    """Return the linear model, or None if it would not help.

    Written stories are no sample: a step counts once however many share it, and holding some out
    would say nothing about real conversations.
    """
    labels = linear_labels(stories)
    return LinearFit(stories, labels, history, nlu, is_sample).model() if labels else None


def linear_labels(stories: Sequence[Story]) -> list[str]:
    """Return the labels to learn: none for a large corpus, or if most replies are one-off texts."""
    counts = Counter(label for story in stories for label in story.labels[1:] if label)
    labels = sorted(label for label, _ in counts.most_common(MAX_LABELS))
    total, covered = sum(counts.values()), sum(counts[label] for label in labels)
    return [] if len(labels) < 3 or total > MAX_STEPS or covered < 0.7 * total else labels


class LinearFit:
    """The stories' steps as rows of features, and the models that they give.

    The evidence for a label is a logistic regression's score, the two `label_flags`, and naive
    Bayes on each of `BAYES_PARTS`. Cross-validation finds how much each of those should weigh.
    """

    def __init__(
        self,
        stories: Sequence[Story],
        labels: list[str],
        history: int,
        nlu: NluFeatures,
        is_sample: bool = True,
    ) -> None:
        from sklearn.feature_extraction import DictVectorizer

        self._labels, numbers = labels, {label: number for number, label in enumerate(labels)}
        steps = [
            ((number, position), window(story.states, position, history), numbers[label])
            for number, story in enumerate(stories)
            for position, label in enumerate(story.labels)
            if label in numbers and position
        ]
        if not is_sample:
            steps = list({step[1:]: step for step in steps}.values())
        self._places, self._histories, right = zip(*steps)
        self._right = np.array(right)
        self._folds = np.array([number % FOLDS for number, _ in self._places])
        bags = [history_bag(states, nlu) for states in self._histories]
        uses = Counter(name for bag in bags for name in bag)
        common = sorted(uses, key=lambda name: (-uses[name], name))[: MAX_WEIGHTS // len(labels)]
        vectorizer = DictVectorizer(dtype=np.float32).fit([dict.fromkeys(common, 1)])
        self._names, self._features = vectorizer.feature_names_, vectorizer.transform(bags)
        self._is_few = len(steps) <= FEW_STEPS
        has_choices = all(len({*self._right[self._folds != fold]}) > 2 for fold in range(FOLDS))
        self._can_hold_out = is_sample and self._is_few and has_choices

    def model(self) -> LinearModel:
        everything = np.ones(len(self._right), bool)
        stacking, presence = np.array([1, 0, 0], np.float32), None
        if self._can_hold_out:
            stacking, by_part = np.split(self._stacking, [len(stacking)])
            presence = np.tensordot(by_part, self._bayes.weights(everything), 1)
        sizes = np.log(list(SHARES))
        share = float(np.interp(np.log(len(everything)), sizes, list(SHARES.values())))
        weights, _ = self._regression(everything)
        return LinearModel(self._names, self._labels, weights, stacking, share, presence=presence)

    def held_out(self) -> dict[tuple[int, int], float]:
        """Return the right label's probability by story and position, learned from other folds."""
        if not self._can_hold_out:
            return {}
        probabilities = softmax(self._evidence @ self._stacking, 1)
        return dict(zip(self._places, probabilities[np.arange(len(self._right)), self._right]))

    @cached_property
    def _bayes(self) -> NaiveBayes:
        return NaiveBayes(self._names, self._features, self._right, len(self._labels))

    @cached_property
    def _evidence(self) -> np.ndarray:
        """Each kind of evidence for each label at each step, from the other folds: [N, L, K]."""
        learned = np.zeros((1 + len(BAYES_PARTS), len(self._right), len(self._labels)), np.float32)
        for fold in range(FOLDS):
            held = self._folds == fold
            weights, is_seen = self._regression(~held)
            learned[0, held] = np.where(is_seen, self._features[held] @ weights, UNSEEN)
            learned[1:, held] = [self._bayes.present[held] @ w for w in self._bayes.weights(~held)]
        flags = np.stack([label_flags(states, self._labels) for states in self._histories])
        return np.dstack([learned[0], flags, *learned[1:]])

    @cached_property
    def _stacking(self) -> np.ndarray:
        scores, targets = self._evidence[:, :, 0], np.eye(len(self._labels))[self._right]
        # Where a fold lacks the right label, all of its labels are as wrong as each other.
        is_new = scores[np.arange(len(scores)), self._right] == UNSEEN
        targets[is_new] = scores[is_new] != UNSEEN
        return _stack(self._evidence, targets / targets.sum(1, keepdims=True))

    def _regression(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        penalty = C_SMALL_CORPUS if self._is_few else C_LARGE_CORPUS
        return _regression(self._features[rows], self._right[rows], len(self._labels), penalty)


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
    """Return the weights of out-of-fold evidence [N, L, K] that make `targets` [N, L] likeliest.

    They are drawn towards the regression's score alone.
    """
    plain = np.eye(evidence.shape[2])[0]

    def loss_and_gradient(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logs, pull = log_softmax(evidence @ weights, 1), weights - plain
        gradient = 2 * pull + np.tensordot(np.exp(logs) - targets, evidence, 2)
        return float(pull @ pull - (logs * targets).sum()), gradient

    return minimize(loss_and_gradient, plain, method="L-BFGS-B", jac=True).x.astype(np.float32)
