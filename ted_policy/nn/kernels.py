"""Operations for small arrays whose shapes keep changing.

TensorFlow hands its usual forms of these to oneDNN, which builds a kernel anew for each shape. That
takes longer than the work itself. The forms here give the same results with TensorFlow's own
kernels.
"""

from __future__ import annotations

import tensorflow as tf


def batch_matmul(left: tf.Tensor, right: tf.Tensor, transpose_right: bool = False) -> tf.Tensor:
    """Multiply the matrices in the last two axes."""
    return tf.raw_ops.BatchMatMulV3(x=left, y=right, Tout=tf.float32, adj_y=transpose_right)


def move_heads(array: tf.Tensor, heads: int, source: int, destination: int) -> tf.Tensor:
    """Move the axis of the attention heads, as a transposition would."""
    return tf.stack(tf.unstack(array, heads, source), destination)
