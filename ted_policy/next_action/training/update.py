"""One update of the weights, from one batch."""

from __future__ import annotations

from typing import NamedTuple, Sequence

import numpy as np
import tensorflow as tf
from scipy.sparse import csr_matrix

from ted_policy.next_action.features.examples import Bags, Dialogues, Example, Packer, as_bags
from ted_policy.next_action.network import (
    BAGS_SPEC,
    DIALOGUES_SPEC,
    DialogueNetwork,
    similarities,
)
from ted_policy.nn.adam import Adam
from ted_policy.nn.layers import Dropout, softmax_loss
from ted_policy.nn.tracing import DEVICE, Compiled

# Up to here the softmax is over all labels, which is cheaper and steadier than sampling.
MAX_FULL_SOFTMAX = 2048
SAMPLED_NEGATIVES = 256


class Batch(NamedTuple):
    dialogues: Dialogues
    candidates: Bags
    offsets: np.ndarray  # [L]: added to the similarities
    right: np.ndarray  # [N]: indices among the candidates
    weights: np.ndarray  # [N]
    learning_rate: np.ndarray
    seed: np.ndarray


BATCH_SPEC = Batch(
    DIALOGUES_SPEC,
    BAGS_SPEC,
    tf.TensorSpec([None]),
    tf.TensorSpec([None], tf.int32),
    tf.TensorSpec([None]),
    tf.TensorSpec([]),
    tf.TensorSpec([2], tf.int32),
)


class Updater:
    """Makes updates. `label_weights` balance rare labels against common ones.

    Weighting a label by w alone would teach p(label) * w. Adding log w to its score in
    training absorbs that, so the plain similarities stay calibrated (Menon et al. 2021).
    """

    def __init__(
        self,
        network: DialogueNetwork,
        pack: Packer,
        labels: csr_matrix,
        label_weights: np.ndarray,
        dropout: float,
        rng: np.random.Generator,
    ) -> None:
        self._pack, self._labels, self._label_weights, self._rng = pack, labels, label_weights, rng
        self._all_labels = as_bags(labels)
        with tf.device(DEVICE):
            optimizer = Adam(network.trainable_variables)

        def update(batch: Batch) -> tuple[tf.Tensor, tf.Tensor]:
            with tf.GradientTape() as tape:
                encoded = network(batch.dialogues, Dropout(dropout, batch.seed))
                scores = similarities(encoded.dialogue, network.embed_labels(batch.candidates))
                losses = softmax_loss(tf.nn.bias_add(scores, batch.offsets), batch.right)
                loss = tf.reduce_sum(losses * batch.weights)
            optimizer.minimize(loss, tape, batch.learning_rate)
            return losses, tf.argmax(scores, 1, tf.int32) == batch.right

        self._update = Compiled(update, BATCH_SPEC, updates=True)

    def __call__(
        self, examples: Sequence[Example], learning_rate: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """Make one update. Return each step's loss before it, and whether the step was right."""
        right = np.concatenate([example.labels for example in examples])
        weights = np.concatenate([example.weights for example in examples])
        weights = weights * self._label_weights[right]
        candidates, offsets = self._candidates(right)
        batch = Batch(
            self._pack(examples),
            self._all_labels
            if len(candidates) == len(self._label_weights)
            else as_bags(self._labels[candidates]),
            (offsets + np.log(self._label_weights[candidates])).astype(np.float32),
            np.searchsorted(candidates, right).astype(np.int32),
            (weights / weights.sum()).astype(np.float32),
            np.array(learning_rate, np.float32),
            self._rng.integers(2**30, size=2, dtype=np.int32),
        )
        losses, hits = self._update(batch)
        return losses, hits

    def _candidates(self, right: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the sorted labels to rank, and the log of how many labels each stands for."""
        count = len(self._label_weights)
        if count <= MAX_FULL_SOFTMAX:
            return np.arange(count), np.zeros(count)
        candidates = np.union1d(right, self._rng.choice(count, SAMPLED_NEGATIVES, replace=False))
        return candidates, np.log(count / SAMPLED_NEGATIVES) * ~np.isin(candidates, right)
