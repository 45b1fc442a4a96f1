"""Chooses among many wordings of a reply by minimum Bayes risk.

In recorded conversations one reply has hundreds of wordings, which share its probability. So the
wording that agrees best with the likely ones is taken, and their agreement is its confidence.

Shapes: L labels, K likely labels, D width.
"""

from __future__ import annotations

import numpy as np
from scipy.special import softmax

LIKELY_WORDINGS = 50
SURE = 0.3  # a wording of this probability needs no others to speak for it


class Agreement:
    """Compares labels by the cosine of their embeddings, which is high if they are used alike."""

    def __init__(self, embeddings: np.ndarray) -> None:
        centred = embeddings - embeddings.mean(0)  # [L, D]
        self._directions = centred / np.maximum(np.linalg.norm(centred, axis=1), 1e-9)[:, None]

    def pooled(self, scores: np.ndarray) -> np.ndarray:
        """Return scores [L] in which the best label has the probability of those that agree."""
        probabilities = softmax(scores.astype(float))
        if probabilities.max() >= SURE or len(scores) <= LIKELY_WORDINGS:
            return scores
        likely = np.argpartition(-scores, LIKELY_WORDINGS)[:LIKELY_WORDINGS]
        directions, shares = self._directions[likely], probabilities[likely]
        agreement = np.maximum(directions @ directions.T, 0) ** 2 @ (shares / shares.sum())  # [K]
        best, confidence = likely[agreement.argmax()], min(agreement.max(), 0.99)
        probabilities *= (1 - confidence) / (1 - probabilities[best])
        probabilities[best] = confidence
        return np.log(np.maximum(probabilities, 1e-30))
