"""A linear model beside the network, which learns from fewer conversations than the network."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Mapping, Sequence

import numpy as np
from scipy.special import log_softmax

from ted_policy.next_action.features.history_bag import history_bag
from ted_policy.next_action.features.text import NluFeatures
from ted_policy.stories.states import LISTEN, State


def label_flags(states: Sequence[State], labels: Sequence[str]) -> np.ndarray:
    """Return for each label whether it has run before, and whether it ran last: [L, 2]."""
    done = [state.action for state in states if state.action != LISTEN]
    seen, last = set(done), done[-1] if done else None
    return np.array([(label in seen, label == last) for label in labels], np.float32)


@dataclass
class LinearModel:
    """Logistic regression and naive Bayes on a history's features, for the commonest labels."""

    names: list[str]
    labels: list[str]
    weights: np.ndarray  # [names, L]
    stacking: np.ndarray  # [3]: the weights of the regression's score and of the two `label_flags`
    share: float  # in the mixture with the network
    trust: float = 0.0  # the weight of that mixture when the guard blends it with its ranker
    presence: np.ndarray | None = None  # [names, L]: what naive Bayes adds for a feature above 0

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {name: row for row, name in enumerate(self.names)}

    def log_probabilities(self, states: Sequence[State], nlu: NluFeatures) -> np.ndarray:
        bag = {name: x for name, x in history_bag(states, nlu).items() if name in self._rows}
        values, rows = np.fromiter(bag.values(), "f4"), [self._rows[name] for name in bag]
        evidence = np.column_stack([values @ self.weights[rows], label_flags(states, self.labels)])
        scores = evidence @ self.stacking
        if self.presence is not None:
            scores += (values > 0) @ self.presence[rows]
        return log_softmax(scores)

    def mixed(
        self, scores: np.ndarray, columns: Sequence[int], states: Sequence[State], nlu: NluFeatures
    ) -> np.ndarray:
        """Return the log probabilities of this model mixed with the network's `scores`.

        `columns` are the positions of this model's labels among the network's.
        """
        mixture = np.exp(log_softmax(scores.astype(float)))
        own = np.exp(self.log_probabilities(states, nlu)) * mixture[columns].sum()
        mixture[columns] += self.share * (own - mixture[columns])
        return np.log(np.maximum(mixture, 1e-30))

    def to_stored(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        document = {
            "names": self.names,
            "labels": self.labels,
            "share": self.share,
            "trust": self.trust,
        }
        arrays = {"weights": self.weights, "stacking": self.stacking, "presence": self.presence}
        return document, {f"linear/{name}": a for name, a in arrays.items() if a is not None}

    @classmethod
    def from_stored(
        cls, document: Mapping[str, Any], arrays: Mapping[str, np.ndarray]
    ) -> LinearModel:
        own = {n.partition("/")[2]: a for n, a in arrays.items() if n.startswith("linear/")}
        return cls(**{**document, **own})
