"""TED's encoder: a unidirectional transformer over dialogue states."""

from __future__ import annotations

import numpy as np
import tensorflow as tf

from ted_policy.next_action.network import EmbeddedStates, Encoded, Encoder
from ted_policy.nn.attention import MASKED, MultiHeadAttention
from ted_policy.nn.kernels import move_heads
from ted_policy.nn.layers import Dense, Dropout, FeedForward, Layer, RMSNorm, variable

EXACT_DISTANCES = 8  # further ones share a learned bias, in buckets that grow by half
FORGETTING = (1 / 64, 1 / 2)  # a state's initial cost in attention, for the first and last head


class OrderBias(Layer):
    """The only sense of order: bias(i, j) = learned(i - j) - sum of forget(k) for j < k <= i.

    Each state says how much to forget (Lin et al. 2025). A new topic can thus close the one
    before it, while any number of digressions cost nothing.
    """

    def __init__(self, rng: np.random.Generator, width: int, heads: int, reach: int) -> None:
        super().__init__()
        self.heads, self.reach = heads, reach
        distances = np.arange(reach + 1)
        far = EXACT_DISTANCES + np.log(np.maximum(distances, 1) / EXACT_DISTANCES) / np.log(1.5)
        buckets = np.where(distances < EXACT_DISTANCES, distances, far).astype(np.int32)
        self.learned = variable(np.zeros((buckets[-1] + 1, heads)))
        # One more distance stands for the future and for what is out of reach.
        self._buckets = np.append(buckets, 0).astype(np.int32)
        self._mask = np.append(np.zeros(reach + 1), MASKED).astype(np.float32)[:, None]
        self.forget = Dense(rng, width, heads, gain=0.0)
        self.forget.bias.assign(np.log(np.expm1(np.geomspace(*FORGETTING, heads, dtype="f4"))))

    def __call__(self, memory: tf.Tensor, batch: tf.Tensor, distances: tf.Tensor) -> tf.Tensor:
        """[B*T, D] and i - j, [Q, T] -> [B, H, Q, T]."""
        rows = tf.where(distances < 0, self.reach + 1, tf.minimum(distances, self.reach + 1))
        learned = tf.gather(tf.gather(self.learned, self._buckets) + self._mask, rows)
        costs = tf.reshape(tf.nn.softplus(self.forget(memory)), [batch, -1, self.heads])
        # The sum up to i is the same for a whole row, so the softmax needs only that up to j.
        forgotten = tf.expand_dims(move_heads(tf.cumsum(costs, 1), self.heads, 2, 1), 2)
        return move_heads(learned, self.heads, 2, 0) + forgotten


class MemoryBlock(Layer):
    """A post-norm transformer block that attends to the embedded states, not to its own input."""

    def __init__(self, rng: np.random.Generator, width: int, heads: int, reach: int) -> None:
        super().__init__()
        self.attention = MultiHeadAttention(rng, width, heads)
        self.bias = OrderBias(rng, width, heads, reach)
        self.read_norm = RMSNorm(width)
        self.feed_forward = FeedForward(rng, width, 2 * width)
        self.output_norm = RMSNorm(width)

    def __call__(
        self,
        states: tf.Tensor,
        memory: tf.Tensor,
        batch: tf.Tensor,
        distances: tf.Tensor,
        dropout: Dropout,
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """[B*Q, D] and memory [B*T, D] -> [B*Q, D], and attention weights [B, H, Q, T]."""
        keys, values = self.attention.keys_and_values(memory, batch)
        read, weights = self.attention(states, keys, values, self.bias(memory, batch, distances))
        states = self.read_norm(states + dropout(read))
        return self.output_norm(states + dropout(self.feed_forward(states))), weights


class TransformerEncoder(Encoder):
    """Every layer attends to the embedded states, not to the layer below.

    So no layer sees further back than the first, and one pass over a story gives each step
    exactly what a window of its own would.
    """

    slides = True

    def __init__(
        self, rng: np.random.Generator, width: int, layers: int, heads: int, history: int
    ) -> None:
        super().__init__()
        self.width = width
        # Each state is read with the one before it, so that a "yes" keeps its question.
        self.previous = Dense(rng, width, width, gain=0.3) if history > 1 else None
        self.norm = RMSNorm(width)
        self.blocks = [MemoryBlock(rng, width, heads, max(0, history - 2)) for _ in range(layers)]
        self.project = Dense(rng, width, width)

    def __call__(self, embedded: EmbeddedStates, wanted: tf.Tensor, dropout: Dropout) -> Encoded:
        batch, length, _ = tf.unstack(tf.shape(embedded.user))
        summed = embedded.summed()
        memory = tf.reshape(summed, [-1, self.width])
        if self.previous:
            shifted = tf.pad(summed, [[0, 0], [1, 0], [0, 0]])[:, :-1]
            memory += self.previous(tf.reshape(shifted, [-1, self.width]))
        memory = self.norm(dropout(memory))

        # Only the last Q positions, from the first one wanted, need to ask: live, just one.
        first = tf.reduce_min(wanted % length)
        wanted -= (wanted // length + 1) * first
        states = tf.reshape(memory, [batch, length, self.width])[:, first:]
        states = tf.reshape(states, [-1, self.width])
        distances = tf.expand_dims(tf.range(first, length), 1) - tf.range(length)

        attention = []
        for block in self.blocks:
            states, weights = block(states, memory, batch, distances, dropout)
            attention.append(weights)
        mean = tf.reshape(tf.reduce_mean(tf.concat(attention, 1), 1), [-1, length])
        return Encoded(self.project(tf.gather(states, wanted)), tf.gather(mean, wanted))
