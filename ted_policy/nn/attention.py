"""Multi-head scaled dot-product attention (Vaswani et al. 2017).

Positions are kept flat, [B*T, D], so that each projection is one matrix product.
"""

from __future__ import annotations

import numpy as np
import tensorflow as tf

from ted_policy.nn.kernels import batch_matmul, move_heads
from ted_policy.nn.layers import Dense, Layer

MASKED = -1e9  # a bias that leaves a key with a weight of exactly zero


class MultiHeadAttention(Layer):
    def __init__(self, rng: np.random.Generator, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.head_width = max(1, width // heads)
        inner = heads * self.head_width
        self.query = Dense(rng, width, inner)
        self.key = Dense(rng, width, inner)
        self.value = Dense(rng, width, inner)
        self.output = Dense(rng, inner, width, gain=0.5)

    def keys_and_values(self, memory: tf.Tensor, batch: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """[B*S, D] -> keys and values, each [B, H, S, D/H]."""
        return self._split(self.key(memory), batch), self._split(self.value(memory), batch)

    def __call__(
        self, inputs: tf.Tensor, keys: tf.Tensor, values: tf.Tensor, bias: tf.Tensor
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """[B*T, D] -> what was read, [B*T, D], and weights [B, H, T, S], the shape of `bias`."""
        return self.read(self.queries(inputs, tf.shape(keys)[0]), keys, values, bias)

    def queries(self, inputs: tf.Tensor, batch: tf.Tensor) -> tf.Tensor:
        """[B*T, D] -> [B, H, T, D/H], scaled."""
        return self._split(self.query(inputs) * self.head_width**-0.5, batch)

    def read(
        self, queries: tf.Tensor, keys: tf.Tensor, values: tf.Tensor, bias: tf.Tensor
    ) -> tuple[tf.Tensor, tf.Tensor]:
        weights = tf.nn.softmax(batch_matmul(queries, keys, transpose_right=True) + bias)
        read = move_heads(batch_matmul(weights, values), self.heads, 1, 2)  # [B, T, H, D/H]
        return self.output(tf.reshape(read, [-1, self.heads * self.head_width])), weights

    def _split(self, flat: tf.Tensor, batch: tf.Tensor) -> tf.Tensor:
        by_head = tf.reshape(flat, [batch, -1, self.heads, self.head_width])
        return move_heads(by_head, self.heads, 2, 1)
