"""TED's encoder: a unidirectional transformer over dialogue states."""

from __future__ import annotations

import numpy as np
import tensorflow as tf

from ted_policy.networks.attention import MASKED, MultiHeadAttention
from ted_policy.networks.dialogue import Encoded, Encoder, Turns
from ted_policy.networks.layers import Dense, Dropout, FeedForward, Layer, RMSNorm, variable

EXACT_DISTANCES = 8  # further ones share a learned bias, in buckets that grow by half
LOCAL_REACH = 3  # states that a lower layer looks back: about one exchange


def layer_reaches(history: int, layers: int) -> list[int]:
    """How far each layer looks back. They add up to `history` - 1, which makes it exact.

    Lower layers sum up an exchange, and the top one chooses among those summaries. One pass
    over a story then gives every step what a window of its own would give it.
    """
    local = min(LOCAL_REACH, (history - 1) // (layers + 1))
    return [local] * (layers - 1) + [history - 1 - local * (layers - 1)]


class DistanceBias(Layer):
    """The only sense of order: a bias a head for each distance, masked outside 0..reach."""

    def __init__(self, heads: int, reach: int) -> None:
        super().__init__()
        self.reach = reach
        distances = np.arange(reach + 1)
        far = EXACT_DISTANCES + np.log(np.maximum(distances, 1) / EXACT_DISTANCES) / np.log(1.5)
        buckets = np.where(distances < EXACT_DISTANCES, distances, far).astype(np.int32)
        self.learned = variable(np.zeros((buckets[-1] + 1, heads)))
        # A fixed preference for recent states (Press et al. 2022) carries over to
        # conversations longer than any story. The last row stands for out of reach.
        recency = -distances[:, None] * np.geomspace(1 / 32, 1 / 2, heads)
        self._fixed = np.vstack([recency, np.full(heads, MASKED)]).astype(np.float32)
        self._buckets = np.append(buckets, 0).astype(np.int32)

    def __call__(self, distances: tf.Tensor) -> tf.Tensor:
        """[T, T] -> [H, T, T]. Negative distances are the future."""
        by_distance = tf.gather(self.learned, self._buckets) + self._fixed
        rows = tf.where(distances < 0, self.reach + 1, tf.minimum(distances, self.reach + 1))
        return tf.transpose(tf.gather(by_distance, rows), [2, 0, 1])


class Block(Layer):
    def __init__(self, rng: np.random.Generator, width: int, heads: int, reach: int) -> None:
        super().__init__()
        self.attention_norm = RMSNorm(width)
        self.attention = MultiHeadAttention(rng, width, heads)
        self.bias = DistanceBias(heads, reach)
        self.feed_forward_norm = RMSNorm(width)
        self.feed_forward = FeedForward(rng, width, 2 * width)

    def __call__(
        self, states: tf.Tensor, batch: tf.Tensor, distances: tf.Tensor, dropout: Dropout
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """[B*T, D] -> [B*T, D], and attention weights [B, H, T, T]."""
        normed = self.attention_norm(states)
        keys, values = self.attention.remember(normed, batch)
        read, weights = self.attention(normed, keys, values, self.bias(distances))
        states += dropout(read)
        return states + dropout(self.feed_forward(self.feed_forward_norm(states))), weights


class TransformerEncoder(Encoder):
    slides = True

    def __init__(
        self, rng: np.random.Generator, width: int, layers: int, heads: int, history: int
    ) -> None:
        super().__init__()
        self.width = width
        self.blocks = [Block(rng, width, heads, reach) for reach in layer_reaches(history, layers)]
        self.norm = RMSNorm(width)
        self.project = Dense(rng, width, width)

    def __call__(self, turns: Turns, wanted: tf.Tensor, dropout: Dropout) -> Encoded:
        batch, length, _ = tf.unstack(tf.shape(turns.user))
        places = tf.range(length)
        distances = tf.expand_dims(places, 1) - places
        states = dropout(tf.reshape(tf.add_n(list(turns)), [-1, self.width]))
        for block in self.blocks:
            states, weights = block(states, batch, distances, dropout)
        dialogue = self.project(self.norm(tf.gather(states, wanted)))
        attention = tf.reshape(tf.reduce_mean(weights, 1), [-1, length])
        return Encoded(dialogue, tf.gather(attention, wanted))
