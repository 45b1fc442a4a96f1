"""The loss that the policies and the generators share."""

from __future__ import annotations

import tensorflow as tf


def softmax_loss(scores: tf.Tensor, right: tf.Tensor) -> tf.Tensor:
    """Cross-entropy, -(S+ - log(exp S+ + sum exp S-)). [N, L] and [N] -> [N]."""
    return tf.raw_ops.SparseSoftmaxCrossEntropyWithLogits(features=scores, labels=right).loss
