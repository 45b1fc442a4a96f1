"""Operations for small arrays whose shapes keep changing.

TensorFlow hands its usual forms of these to oneDNN, which builds a kernel anew for each shape. That
takes longer than the work itself. The forms here give the same results with TensorFlow's own
kernels.
"""

from __future__ import annotations

from typing import Callable, Sequence

import numpy as np
import tensorflow as tf


def batch_matmul(left: tf.Tensor, right: tf.Tensor, transpose_right: bool = False) -> tf.Tensor:
    """Multiply the matrices in the last two axes."""
    return tf.raw_ops.BatchMatMulV3(x=left, y=right, Tout=tf.float32, adj_y=transpose_right)


def transpose(array: tf.Tensor, axes: Sequence[int]) -> tf.Tensor:
    """Reorder the axes. The numbers move as integers, which oneDNN leaves alone."""

    def move(floats: tf.Tensor, order: Sequence[int]) -> tf.Tensor:
        return tf.bitcast(tf.transpose(tf.bitcast(floats, tf.int32), order), tf.float32)

    @tf.custom_gradient
    def with_gradient(floats: tf.Tensor) -> tuple[tf.Tensor, Callable]:
        return move(floats, axes), lambda gradient: move(gradient, np.argsort(axes).tolist())

    return with_gradient(array)
