"""A network traced once for prediction, with its candidates embedded once."""

from __future__ import annotations

import numpy as np
import tensorflow as tf

from ted_policy.networks.dialogue import (
    DEVICE,
    DIALOGUES_SPEC,
    Bags,
    DialogueNetwork,
    Dialogues,
    similarities,
)


class Scorer:
    def __init__(self, network: DialogueNetwork, labels: Bags) -> None:
        self._network = network
        self._labels = labels
        self._embedded = embedded = tf.Variable(network.embed(labels), trainable=False)

        def score(*tensors: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
            with tf.device(DEVICE):
                encoded = network(tf.nest.pack_sequence_as(DIALOGUES_SPEC, tensors))
                return similarities(encoded.dialogue, embedded), encoded.attention

        traced = tf.function(score, autograph=False)
        self._score = traced.get_concrete_function(*tf.nest.flatten(DIALOGUES_SPEC))

    def refresh(self) -> None:
        """Embed the candidates again, after the weights have changed."""
        self._embedded.assign(self._network.embed(self._labels))

    def __call__(self, dialogues: Dialogues) -> tuple[np.ndarray, np.ndarray]:
        """Similarities [N, L] and attention [N, T]."""
        arrays = (*dialogues.bags, dialogues.parts, dialogues.wanted)
        scores, attention = self._score(*map(tf.constant, arrays))
        return scores.numpy(), attention.numpy()
