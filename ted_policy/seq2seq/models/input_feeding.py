"""The attention LSTMs' decoder as published.

Each head has its own attention mechanism and attention layer, and what the heads give is fed to
the next step (Luong et al. 2015, section 3.3). All heads are computed in one operation.

Shapes: R responses or hypotheses, S source positions, D width, H heads.
"""

from __future__ import annotations

from typing import Callable, Sequence

import numpy as np
import tensorflow as tf

from ted_policy.nn.attention import MASKED
from ted_policy.nn.layers import Dense, Dropout, Layer, RMSNorm, random_variable
from ted_policy.nn.lstm import LSTM
from ted_policy.seq2seq.data.batches import SourceBatch, TargetBatch
from ted_policy.seq2seq.data.vocabulary import PAD
from ted_policy.seq2seq.models.recurrent import bridged, run_starts, source_summaries
from ted_policy.seq2seq.settings import Settings


class AttentionHead(Layer):
    """The weights of one attention mechanism and of its attention layer."""

    def __init__(self, rng: np.random.Generator, width: int, additive: bool) -> None:
        super().__init__()
        self.width, self.additive = width, additive
        # Luong's score is a plain dot product, so small keys keep the first softmax flat.
        self.key = Dense(rng, width, width, gain=1.0 if additive else width**-0.5)
        if additive:
            self.query = Dense(rng, width, width)
            self.vector = random_variable(rng, (width,), width**-0.5)
        self.combine = Dense(rng, 2 * width, width)


def attention_over(
    heads: Sequence[AttentionHead], values: tf.Tensor, seen: tf.Tensor
) -> Callable[[tf.Tensor], tf.Tensor]:
    """Return a function from a cell's output [R, D] to what the heads give, [R, H*D].

    They attend to `values` [R, S, D] where `seen` [R, S] is true.
    """
    count, width = len(heads), heads[0].width
    score = (_additive if heads[0].additive else _multiplicative)(heads, values)
    mask = tf.where(seen, 0.0, MASKED)[:, None]
    # An attention layer reads the output and then the context, so its kernel has two halves.
    of_output = tf.concat([head.combine.kernel[:width] for head in heads], 1)  # [D, H*D]
    of_context = tf.stack([head.combine.kernel[width:] for head in heads])  # [H, D, D]
    bias = tf.concat([head.combine.bias for head in heads], 0)

    def attend(output: tf.Tensor) -> tf.Tensor:
        contexts = tf.nn.softmax(score(output) + mask) @ values  # [R, H, D]
        combined = tf.transpose(tf.transpose(contexts, [1, 0, 2]) @ of_context, [1, 0, 2])
        return output @ of_output + tf.reshape(combined, [-1, count * width]) + bias

    return attend


def _multiplicative(heads: Sequence[AttentionHead], values: tf.Tensor) -> Callable:
    """Return Luong's score, from an output [R, D] to [R, H, S].

    As o . (v W) = (o W') . v, no head needs keys of its own. A key's bias would add the same to
    every position, which a softmax ignores.
    """
    turned = tf.concat([tf.transpose(head.key.kernel) for head in heads], 1)  # [D, H*D]
    shape = [-1, len(heads), heads[0].width]
    return lambda output: tf.matmul(tf.reshape(output @ turned, shape), values, transpose_b=True)


def _additive(heads: Sequence[AttentionHead], values: tf.Tensor) -> Callable:
    """Return Bahdanau's score, from an output [R, D] to [R, H, S]."""
    keys = tf.stack([head.key(values) + head.query.bias for head in heads], 1)  # [R, H, S, D]
    queries = tf.concat([head.query.kernel for head in heads], 1)  # [D, H*D]
    vectors = tf.stack([head.vector for head in heads])[:, None]  # [H, 1, D]
    shape = [-1, len(heads), 1, heads[0].width]
    return lambda output: tf.reduce_sum(
        vectors * tf.tanh(keys + tf.reshape(output @ queries, shape)), 3
    )


class InputFeedingDecoder(Layer):
    """An LSTM decoder that feeds its attention's output to the next step.

    It has the same methods as `RecurrentDecoder`. `recency` does not bear on its attention.
    """

    def __init__(self, rng: np.random.Generator, settings: Settings) -> None:
        super().__init__()
        self.settings = settings
        width, levels = settings.width, range(settings.decoder_depth)
        directions = 2 if settings.architecture.bidirectional else 1
        self.fed_width = settings.heads * width
        self.bridges = [Dense(rng, directions * width, 2 * width) for _ in levels]
        self.lstms = [LSTM(rng, width + (0 if n else self.fed_width), width) for n in levels]
        additive = settings.attention == "bahdanau"
        self.heads = [AttentionHead(rng, width, additive) for _ in range(settings.heads)]
        self.merge = Dense(rng, self.fed_width, width) if settings.heads > 1 else None
        self.norm = RMSNorm(width)

    def prepare_memory(self, encoded: tf.Tensor, source: SourceBatch) -> list[tf.Tensor]:
        """Return the source's summaries, and its values [B, S, D]."""
        shape = [tf.shape(source.words)[0], -1, self.settings.width]
        return [source_summaries(encoded, source, self.settings), tf.reshape(encoded, shape)]

    def __call__(
        self,
        inputs: tf.Tensor,
        target: TargetBatch,
        memory: list,
        bias: tf.Tensor,
        dropout: Dropout,
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """Decode whole responses, and return their states [B*T, D] and ponder costs of zero.

        A row's responses lie one after another. Here they run side by side, [steps, R, D].
        """
        starts, numbers = run_starts(target.offsets, target.inputs)
        firsts = tf.cast(tf.where(starts)[:, 0], tf.int32)
        real = tf.not_equal(tf.reshape(target.inputs, [-1, 1]), PAD)
        places = tf.where(real, tf.stack([tf.reshape(target.offsets, [-1]), numbers - 1], 1), 0)
        shape = tf.concat([tf.reduce_max(places, 0) + 1, [self.settings.width]], 0)
        steps = tf.scatter_nd(places, tf.where(real, inputs, 0.0), shape)

        rows = firsts // tf.shape(target.inputs)[1]
        step = self._stepper(memory, rows, tf.gather(tf.reshape(target.last_seen, [-1]), firsts))
        first = [tf.gather(part, firsts) for part in self.first_cache(memory, target.last_seen)]
        fed = tf.scan(step, steps, first, parallel_iterations=1)[0]
        return self._output(dropout(tf.gather_nd(fed, places))), tf.zeros(tf.shape(inputs)[:1])

    def first_cache(self, memory: list, last_seen: tf.Tensor) -> list[tf.Tensor]:
        """Return the cache that decoding starts from.

        It holds what is fed back, [B*K, H*D], then each layer's hidden and cell states, [B*K, D].
        """
        picked = tf.gather(memory[0], last_seen, batch_dims=1)
        summaries = tf.reshape(picked, [-1, self.bridges[0].kernel.shape[0]])
        fed = tf.zeros([tf.size(last_seen), self.fed_width])
        return [fed, *tf.nest.flatten(bridged(self.bridges, summaries))]

    def advance(
        self, inputs: tf.Tensor, memory: list, bias: tf.Tensor, cache: list
    ) -> tuple[tf.Tensor, list]:
        seen = tf.cast(bias[:, 0] > MASKED / 2, tf.int32)  # [B, K, S]
        rows = tf.repeat(tf.range(tf.shape(seen)[0]), tf.shape(seen)[1])
        last_seen = tf.reshape(tf.reduce_sum(seen, 2) - 1, [-1])
        cache = self._stepper(memory, rows, last_seen)(cache, inputs)
        return self._output(cache[0]), cache

    def _stepper(
        self, memory: list, rows: tf.Tensor, last_seen: tf.Tensor
    ) -> Callable[[list, tf.Tensor], list]:
        """Return a function that takes a cache and inputs [R, D] to the next cache.

        `rows` and `last_seen` are [R].
        """
        values = tf.ensure_shape(tf.gather(memory[1], rows), [None, None, self.settings.width])
        seen = tf.range(tf.shape(values)[1]) <= last_seen[:, None]
        attend = attention_over(self.heads, values, seen)

        def step(cache: list, inputs: tf.Tensor) -> list:
            output, states = self._cell(tf.concat([inputs, cache[0]], 1), cache[1:])
            return [attend(output), *states]

        return step

    def _cell(self, inputs: tf.Tensor, states: list) -> tuple[tf.Tensor, list]:
        """Run one step of each LSTM layer, and return the output and the new states.

        The fused kernel is not used, because its gradient is for whole sequences.
        """
        advanced = []
        for lstm, hidden, cell in zip(self.lstms, states[::2], states[1::2]):
            gates = tf.nn.bias_add(tf.concat([inputs, hidden], 1) @ lstm.kernel, lstm.bias)
            admit, candidate, keep, show = tf.split(gates, 4, 1)
            cell = tf.sigmoid(keep) * cell + tf.sigmoid(admit) * tf.tanh(candidate)
            inputs = tf.sigmoid(show) * tf.tanh(cell)
            advanced += [inputs, cell]
        return inputs, advanced

    def _output(self, fed: tf.Tensor) -> tf.Tensor:
        return self.norm(self.merge(fed) if self.merge else fed)
