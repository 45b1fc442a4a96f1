"""The Transformer and the Universal Transformer, with or without adaptive computation time.

Positions are flat, [B*T, D]. Encoders and decoders also return each position's ponder cost.
"""

from __future__ import annotations

from typing import Callable, Sequence

import numpy as np
import tensorflow as tf

from ted_policy.nn.attention import MultiHeadAttention
from ted_policy.nn.layers import (
    NO_DROPOUT,
    Dense,
    Dropout,
    FeedForward,
    Layer,
    RMSNorm,
    random_variable,
    sinusoids,
)
from ted_policy.seq2seq.data.batches import SourceBatch, TargetBatch
from ted_policy.seq2seq.models.positions import decoder_bias, encoder_bias
from ted_policy.seq2seq.settings import Settings

HALTING_THRESHOLD = 0.99


class SelfAttentionBlock(Layer):
    """Self-attention, attention to the source if `reads_source`, and a feed-forward layer.

    Unlike in the policy's block, keys come from the layer below, and each norm comes first.
    """

    def __init__(self, rng: np.random.Generator, settings: Settings, reads_source: bool) -> None:
        super().__init__()
        width = settings.width
        self.own_norm = RMSNorm(width)
        self.own_attention = MultiHeadAttention(rng, width, settings.heads)
        if reads_source:
            self.source_norm = RMSNorm(width)
            self.source_attention = MultiHeadAttention(rng, width, settings.heads)
        self.feed_norm = RMSNorm(width)
        self.feed_forward = FeedForward(rng, width, settings.feed_forward)

    def __call__(
        self,
        states: tf.Tensor,
        bias: tf.Tensor,
        dropout: Dropout,
        source: Sequence[tf.Tensor] = (),
        past: Sequence[tf.Tensor] = (),
    ) -> tuple[tf.Tensor, list[tf.Tensor]]:
        """Return the new states, and the keys and values of `past` with those of `states` added.

        `source` holds the source's keys, values and bias. `past` holds the keys and values of
        earlier positions.
        """
        normed = self.own_norm(states)
        keys, values = self.own_attention.keys_and_values(normed, tf.shape(bias)[0])
        if past:
            keys, values = tf.concat([past[0], keys], 2), tf.concat([past[1], values], 2)
        states += dropout(self.own_attention(normed, keys, values, bias)[0])
        if source:
            states += dropout(self.source_attention(self.source_norm(states), *source)[0])
        return states + dropout(self.feed_forward(self.feed_norm(states))), [keys, values]


class Stack(Layer):
    """A block for each level of depth, or, if universal, one block applied again and again."""

    def __init__(
        self, rng: np.random.Generator, settings: Settings, depth: int, reads_source: bool
    ) -> None:
        super().__init__()
        self.settings, self.depth = settings, depth
        self.universal = settings.architecture.universal
        count = 1 if self.universal else depth
        self.blocks = [SelfAttentionBlock(rng, settings, reads_source) for _ in range(count)]
        if self.universal:
            self.level_signals = random_variable(rng, (depth, settings.width), 0.1)
        if settings.architecture.halting:
            self.halting_norm = RMSNorm(settings.width)
            self.halting = Dense(rng, settings.width, 1, gain=0.1)
        self.norm = RMSNorm(settings.width)

    def run(
        self,
        inputs: tf.Tensor,
        positions: tf.Tensor,
        apply: Callable[[int, int, tf.Tensor], tf.Tensor],
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """Take `inputs` through the levels, and return the states and each one's ponder cost.

        `apply(level, block number, states)` takes the states one level further.
        """

        def deepen(level: int, states: tf.Tensor) -> tf.Tensor:
            if self.universal:
                return apply(level, 0, states + self.level_signals[level])
            return apply(level, level, states)

        states = inputs + sinusoids(tf.reshape(positions, [-1]), self.settings.width)
        if self.settings.architecture.halting:
            states, ponder = adaptive_depth(states, deepen, self._halting_chance, self.depth)
            return self.norm(states), ponder
        for level in range(self.depth):
            states = deepen(level, states)
        return self.norm(states), tf.zeros(tf.shape(states)[:1])

    def _halting_chance(self, states: tf.Tensor) -> tf.Tensor:
        return tf.sigmoid(self.halting(self.halting_norm(states)))


def adaptive_depth(
    states: tf.Tensor,
    deepen: Callable[[int, tf.Tensor], tf.Tensor],
    halting_chance: Callable[[tf.Tensor], tf.Tensor],
    depth: int,
) -> tuple[tf.Tensor, tf.Tensor]:
    """Deepen each position until it halts, and return the outputs and the ponder costs.

    This is adaptive computation time (Graves 2016). A position halts once its chances add up to the
    threshold, and keeps its state from then on. Its output is its states weighted by their chances,
    the last by the remainder R. Its ponder cost is N + R, after N levels.
    """
    running = tf.ones_like(states[:, :1])
    spent, ponder, output = tf.zeros_like(running), tf.zeros_like(running), tf.zeros_like(states)
    for level in range(depth):
        states += running * (deepen(level, states) - states)
        chance = halting_chance(states)
        halts = running
        if level < depth - 1:
            halts = running * tf.cast(spent + chance >= HALTING_THRESHOLD, tf.float32)
        remainder = halts * (1 - spent)
        weight = remainder + (running - halts) * chance
        output += weight * states
        ponder += running + remainder
        spent += weight
        running -= halts
    return output, ponder[:, 0]


class SelfAttentionEncoder(Stack):
    """The encoder of Vaswani et al. (2017), over the words of the context."""

    def __init__(self, rng: np.random.Generator, settings: Settings) -> None:
        super().__init__(rng, settings, settings.encoder_depth, reads_source=False)

    def __call__(
        self, inputs: tf.Tensor, source: SourceBatch, dropout: Dropout
    ) -> tuple[tf.Tensor, tf.Tensor]:
        settings = self.settings
        bias = encoder_bias(source, settings.heads, settings.once_a_dialogue, settings.recency)
        positions = source.offsets
        if not settings.recency:
            positions = tf.cumsum(tf.ones_like(positions), 1, exclusive=True)
        return self.run(
            inputs, positions, lambda _, block, states: self.blocks[block](states, bias, dropout)[0]
        )


class SelfAttentionDecoder(Stack):
    """The Transformer's decoder: each word attends to the response so far, and to the source."""

    def __init__(self, rng: np.random.Generator, settings: Settings) -> None:
        super().__init__(rng, settings, settings.decoder_depth, reads_source=True)

    def prepare_memory(self, encoded: tf.Tensor, source: SourceBatch) -> list[list[tf.Tensor]]:
        """Return the source's keys and values for each block."""
        batch = tf.shape(source.words)[0]
        return [
            list(block.source_attention.keys_and_values(encoded, batch)) for block in self.blocks
        ]

    def __call__(
        self,
        inputs: tf.Tensor,
        target: TargetBatch,
        memory: list,
        bias: tf.Tensor,
        dropout: Dropout,
    ) -> tuple[tf.Tensor, tf.Tensor]:
        own_bias = decoder_bias(target)

        def apply(_: int, block: int, states: tf.Tensor) -> tf.Tensor:
            return self.blocks[block](states, own_bias, dropout, [*memory[block], bias])[0]

        return self.run(inputs, target.offsets, apply)

    def first_cache(self, memory: list, last_seen: tf.Tensor) -> list[list[tf.Tensor]]:
        """Return empty keys and values for each level, each [B*K, H, 0, D/H]."""
        attention = self.blocks[0].own_attention
        nothing = tf.zeros([tf.size(last_seen), attention.heads, 0, attention.head_width])
        return [[nothing, nothing] for _ in range(self.depth)]

    def advance(
        self, inputs: tf.Tensor, memory: list, bias: tf.Tensor, cache: list
    ) -> tuple[tf.Tensor, list]:
        """Decode one more word, [B*K, D], of each hypothesis. Return the states and new cache."""
        count, offset = tf.shape(inputs)[0], tf.shape(cache[0][0])[2]
        sees_all = tf.zeros([count, 1, 1, 1])
        grown = []

        def apply(level: int, block: int, states: tf.Tensor) -> tf.Tensor:
            source = [*memory[block], bias]
            states, past = self.blocks[block](states, sees_all, NO_DROPOUT, source, cache[level])
            grown.append(past)
            return states

        return self.run(inputs, offset, apply)[0], grown
