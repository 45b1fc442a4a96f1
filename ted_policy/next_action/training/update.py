"""One gradient step on one batch."""

from __future__ import annotations

from typing import NamedTuple, Sequence

import numpy as np
import tensorflow as tf

from ted_policy.features.batching import BagMatrix, Packer
from ted_policy.features.examples import Example
from ted_policy.next_action.network import (
    BAGS_SPEC,
    DIALOGUES_SPEC,
    Bags,
    DialogueNetwork,
    Dialogues,
    similarities,
    softmax_loss,
)
from ted_policy.nn.adam import Adam
from ted_policy.nn.layers import Dropout
from ted_policy.nn.tracing import DEVICE, Compiled

# Up to here the softmax is over all labels, which is cheaper and steadier than sampling.
MAX_FULL_SOFTMAX = 2048
SAMPLED_NEGATIVES = 256


class Step(NamedTuple):
    dialogues: Dialogues
    candidates: Bags
    offsets: np.ndarray  # [L]: added to the similarities
    right: np.ndarray  # [N]: places among the candidates
    weights: np.ndarray  # [N]
    step_size: np.ndarray
    seed: np.ndarray


STEP_SPEC = Step(
    DIALOGUES_SPEC,
    BAGS_SPEC,
    tf.TensorSpec([None]),
    tf.TensorSpec([None], tf.int32),
    tf.TensorSpec([None]),
    tf.TensorSpec([]),
    tf.TensorSpec([2], tf.int32),
)


class Updater:
    """`label_weights` balance rare labels against common ones.

    Weighting a label by w alone would teach p(label) * w. Adding log w to its score in
    training absorbs that, so the plain similarities stay calibrated (Menon et al. 2021).
    """

    def __init__(
        self,
        network: DialogueNetwork,
        pack: Packer,
        labels: BagMatrix,
        label_weights: np.ndarray,
        dropout: float,
        rng: np.random.Generator,
    ) -> None:
        self._pack, self._labels, self._label_weights, self._rng = pack, labels, label_weights, rng
        with tf.device(DEVICE):
            optimizer = Adam(network.trainable_variables)

        def update(step: Step) -> tuple[tf.Tensor, tf.Tensor]:
            with tf.GradientTape() as tape:
                encoded = network(step.dialogues, Dropout(dropout, step.seed))
                scores = similarities(encoded.dialogue, network.embed(step.candidates))
                losses = softmax_loss(tf.nn.bias_add(scores, step.offsets), step.right)
                loss = tf.reduce_sum(losses * step.weights)
            optimizer.minimize(loss, tape, step.step_size)
            return losses, tf.argmax(scores, 1, tf.int32) == step.right

        self._update = Compiled(update, STEP_SPEC, updates=True)

    def __call__(self, batch: Sequence[Example], step_size: float) -> tuple[np.ndarray, np.ndarray]:
        """Each step's loss, and whether it was right, before the update."""
        right = np.concatenate([example.labels for example in batch])
        weights = np.concatenate([example.weights for example in batch])
        weights = weights * self._label_weights[right]
        candidates, offsets = self._candidates(right)
        step = Step(
            self._pack(batch),
            self._labels.select(candidates),
            (offsets + np.log(self._label_weights[candidates])).astype(np.float32),
            np.searchsorted(candidates, right).astype(np.int32),
            (weights / weights.sum()).astype(np.float32),
            np.array(step_size, np.float32),
            self._rng.integers(2**30, size=2, dtype=np.int32),
        )
        losses, hits = self._update(step)
        return losses, hits

    def _candidates(self, right: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Sorted labels to rank, and the log of how many labels each stands for."""
        count = len(self._labels)
        if count <= MAX_FULL_SOFTMAX:
            return np.arange(count), np.zeros(count)
        candidates = np.union1d(right, self._rng.choice(count, SAMPLED_NEGATIVES, replace=False))
        return candidates, np.log(count / SAMPLED_NEGATIVES) * ~np.isin(candidates, right)
