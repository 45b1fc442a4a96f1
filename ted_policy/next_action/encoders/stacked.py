"""TED's encoder as published: position encodings, and each layer attends to the one below.

Shapes: B sequences, T states, D width, H heads, N steps to decide.
"""

from __future__ import annotations

import numpy as np
import tensorflow as tf

from ted_policy.next_action.network import EmbeddedStates, Encoded, Encoder
from ted_policy.nn.attention import MASKED, MultiHeadAttention
from ted_policy.nn.layers import (
    Dense,
    Dropout,
    FeedForward,
    Layer,
    LayerNorm,
    random_variable,
    sinusoids,
)

FARTHEST = 5  # the authors' code tells distances apart up to here


class SelfAttention(MultiHeadAttention):
    """Unidirectional attention, with a learned key for each distance (Shaw et al. 2018)."""

    def __init__(self, rng: np.random.Generator, width: int, heads: int) -> None:
        super().__init__(rng, width, heads)
        self.distance_keys = random_variable(rng, (FARTHEST + 1, self.head_width), 0.5)

    def attend(self, states: tf.Tensor, batch: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """[B*T, D] -> what was read, [B*T, D], and the weights, [B, H, T, T]."""
        keys, values = self.keys_and_values(states, batch)
        queries, positions = self.queries(states, batch), tf.range(tf.shape(keys)[2])
        distances = tf.expand_dims(positions, 1) - positions
        by_distance = tf.gather(self.distance_keys, tf.clip_by_value(distances, 0, FARTHEST))
        bias = tf.einsum("bhid,ijd->bhij", queries, by_distance)
        return self.read(queries, keys, values, bias + tf.where(distances < 0, MASKED, 0.0))


class Block(Layer):
    """A pre-norm transformer block, as in tensor2tensor."""

    def __init__(self, rng: np.random.Generator, width: int, heads: int) -> None:
        super().__init__()
        self.attention_norm, self.feed_forward_norm = LayerNorm(width), LayerNorm(width)
        self.attention = SelfAttention(rng, width, heads)
        self.feed_forward = FeedForward(rng, width, 4 * width)

    def __call__(
        self, states: tf.Tensor, batch: tf.Tensor, wanted: tf.Tensor | None, dropout: Dropout
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """[B*T, D] -> the same, or only its `wanted` rows; and weights [B, H, T, T]."""
        read, weights = self.attention.attend(self.attention_norm(states), batch)
        if wanted is not None:
            states, read = tf.gather(states, wanted), tf.gather(read, wanted)
        states += dropout(read)
        return states + dropout(self.feed_forward(self.feed_forward_norm(states))), weights


class StackedTransformerEncoder(Encoder):
    """The published transformer, whose positions count from the start of the window.

    So each step past the history limit gets a window of its own.
    """

    def __init__(
        self, rng: np.random.Generator, width: int, layers: int, heads: int, outputs: int
    ) -> None:
        super().__init__()
        self.width, self.label_width = width, outputs
        self.blocks = [Block(rng, width, heads) for _ in range(layers)]
        self.norm = LayerNorm(width)
        self.project = Dense(rng, width, outputs)

    def __call__(self, embedded: EmbeddedStates, wanted: tf.Tensor, dropout: Dropout) -> Encoded:
        batch, length, _ = tf.unstack(tf.shape(embedded.user))
        placed = embedded.summed() * self.width**0.5 + sinusoids(tf.range(length), self.width)
        states, attention = dropout(tf.reshape(placed, [-1, self.width])), []
        for block in self.blocks:
            is_last = block is self.blocks[-1]
            states, weights = block(states, batch, wanted if is_last else None, dropout)
            attention.append(weights)
        mean = tf.reshape(tf.reduce_mean(tf.concat(attention, 1), 1), [-1, length])
        return Encoded(self.project(self.norm(states)), tf.gather(mean, wanted))
