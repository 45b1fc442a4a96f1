"""A network traced once for prediction, with its candidates embedded once."""

from __future__ import annotations

import numpy as np
import tensorflow as tf

from ted_policy.next_action.network import (
    DIALOGUES_SPEC,
    Bags,
    DialogueNetwork,
    Dialogues,
    similarities,
)
from ted_policy.nn.tracing import Compiled


class Scorer:
    def __init__(self, network: DialogueNetwork, labels: Bags) -> None:
        self._network = network
        self._labels = labels
        self._embedded = embedded = tf.Variable(network.embed(labels), trainable=False)

        def score(dialogues: Dialogues) -> tuple[tf.Tensor, tf.Tensor]:
            encoded = network(dialogues)
            return similarities(encoded.dialogue, embedded), encoded.attention

        self._score = Compiled(score, DIALOGUES_SPEC)

    def refresh(self) -> None:
        """Embed the candidates again, after the weights have changed."""
        self._embedded.assign(self._network.embed(self._labels))

    def __call__(self, dialogues: Dialogues) -> tuple[np.ndarray, np.ndarray]:
        """Similarities [N, L] and attention [N, T]."""
        scores, attention = self._score(dialogues)
        return scores, attention
