"""One update by the papers' losses, which set the right label against a sample of wrong ones.

Shapes: N steps, K = 1 + negatives, E the width of the embeddings. The right label comes first.
"""

from __future__ import annotations

from typing import NamedTuple, Sequence

import numpy as np
import tensorflow as tf
from scipy.sparse import csr_matrix

from ted_policy.next_action.features.examples import Bags, Dialogues, Example, Packer, as_bags
from ted_policy.next_action.network import BAGS_SPEC, DIALOGUES_SPEC, DialogueNetwork
from ted_policy.nn.adam import Adam
from ted_policy.nn.layers import Dropout
from ted_policy.nn.tracing import DEVICE, Compiled

# The authors' values.
NEGATIVES = 20
LEAST_RIGHT, MOST_WRONG = 0.8, 0.2  # REDP's margins, as cosines
APART = 0.8  # the weight of the term that keeps REDP's actions apart
L2 = 0.001


class SampledBatch(NamedTuple):
    dialogues: Dialogues
    candidates: Bags
    sampled: np.ndarray  # [N, K]: indices among the candidates
    weights: np.ndarray  # [N]
    scales: np.ndarray  # [N]: more than 1 for a rare label
    learning_rate: np.ndarray
    seed: np.ndarray


BATCH_SPEC = SampledBatch(
    DIALOGUES_SPEC,
    BAGS_SPEC,
    tf.TensorSpec([None, None], tf.int32),
    tf.TensorSpec([None]),
    tf.TensorSpec([None]),
    tf.TensorSpec([]),
    tf.TensorSpec([2], tf.int32),
)


def with_negatives(right: np.ndarray, labels: int, rng: np.random.Generator) -> np.ndarray:
    """[N] -> [N, K]. Negatives are drawn evenly, with replacement, from the other labels."""
    offsets = rng.integers(1, max(2, labels), (len(right), NEGATIVES))
    return np.column_stack([right, (right[:, None] + offsets) % labels])


def dot_product_loss(scores: tf.Tensor) -> tf.Tensor:
    """Return TED's loss: -(S+ - log(exp S+ + sum exp S-)). [N, K] -> [N]."""
    return tf.reduce_logsumexp(scores, 1) - scores[:, 0]


def margin_loss(cosines: tf.Tensor, labels: tf.Tensor, scales: tf.Tensor) -> tf.Tensor:
    """Return REDP's loss: [N, K], embeddings of unit length [N, K, E] and [N] -> [N]."""
    short = tf.nn.relu(LEAST_RIGHT - cosines[:, 0])
    over = tf.nn.relu(tf.reduce_max(cosines[:, 1:], 1) - MOST_WRONG)
    closest = tf.reduce_max(tf.reduce_sum(labels[:, :1] * labels[:, 1:], 2), 1)
    return scales * (short + over) + APART * tf.nn.relu(closest)


class SampledUpdater:
    """Makes updates. A step counts as right if it beats its sample."""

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
        with tf.device(DEVICE):
            optimizer = Adam(network.trainable_variables, betas=(0.9, 0.999))

        def update(batch: SampledBatch) -> tuple[tf.Tensor, tf.Tensor]:
            with tf.GradientTape() as tape:
                encoded = network(batch.dialogues, Dropout(dropout, batch.seed))
                sampled = tf.gather(network.embed_labels(batch.candidates), batch.sampled)
                scores = tf.reduce_sum(tf.expand_dims(encoded.dialogue, 1) * sampled, 2)
                if network.by_cosine:
                    losses = margin_loss(scores, sampled, batch.scales) + encoded.copy_loss
                else:
                    losses = dot_product_loss(scores)
                penalty = L2 * tf.add_n([tf.nn.l2_loss(t) for t in network.tables().values()])
                loss = tf.reduce_sum(losses * batch.weights) + penalty
            optimizer.minimize(loss, tape, batch.learning_rate)
            return losses, scores[:, 0] >= tf.reduce_max(scores, 1)

        self._update = Compiled(update, BATCH_SPEC, updates=True)

    def __call__(
        self, examples: Sequence[Example], learning_rate: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """Make one update. Return each step's loss before it, and whether the step was right."""
        right = np.concatenate([example.labels for example in examples])
        weights = np.concatenate([example.weights for example in examples])
        sampled = with_negatives(right, len(self._label_weights), self._rng)
        candidates, places = np.unique(sampled, return_inverse=True)
        batch = SampledBatch(
            self._pack(examples),
            as_bags(self._labels[candidates]),
            places.reshape(sampled.shape).astype(np.int32),
            (weights / weights.sum()).astype(np.float32),
            self._label_weights[right].astype(np.float32),
            np.array(learning_rate, np.float32),
            self._rng.integers(2**30, size=2, dtype=np.int32),
        )
        losses, hits = self._update(batch)
        return losses, hits
