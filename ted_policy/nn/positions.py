"""Position encodings."""

from __future__ import annotations

import numpy as np
import tensorflow as tf


def sinusoids(positions: tf.Tensor, width: int) -> tf.Tensor:
    """[N] -> [N, D] (Vaswani et al. 2017, section 3.5)."""
    channels = np.arange(width)
    rates = (10_000.0 ** (-2 * (channels // 2) / width)).astype(np.float32)
    phases = (channels % 2 * np.pi / 2).astype(np.float32)
    table = tf.sin(
        tf.range(tf.reduce_max(positions) + 1, dtype=tf.float32)[:, None] * rates + phases
    )
    return tf.gather(table, positions)
