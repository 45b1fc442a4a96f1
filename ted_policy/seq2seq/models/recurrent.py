"""LSTM encoders and decoders, with the same calls as those in `transformer.py`."""

from __future__ import annotations

from typing import Sequence

import numpy as np
import tensorflow as tf

from ted_policy.nn.attention import MultiHeadAttention
from ted_policy.nn.layers import NO_DROPOUT, Dense, Dropout, Layer, RMSNorm
from ted_policy.nn.lstm import LSTM
from ted_policy.seq2seq.data.batches import SourceBatch, TargetBatch
from ted_policy.seq2seq.data.vocabulary import PAD
from ted_policy.seq2seq.settings import Settings

# Runs are padded only to the longest of their class. Most turns are short, and a few very long.
_LENGTH_CLASSES = (range(1, 8), range(8, 16), range(16, tf.int32.max))


class Runs:
    """Lays stretches of flat positions side by side, so that one LSTM call runs many.

    `runs` numbers each position's stretch from 1, and `offsets` is its position in that.
    In each call, column 0 takes the padding and the runs of the other length classes.
    """

    def __init__(self, runs: tf.Tensor, offsets: tf.Tensor, words: tf.Tensor) -> None:
        real = tf.cast(tf.not_equal(tf.reshape(words, [-1]), PAD), tf.int32)
        runs, offsets = tf.reshape(runs, [-1]) * real, tf.reshape(offsets, [-1])
        lengths = tf.math.unsorted_segment_sum(real, runs, tf.reduce_max(runs) + 1)
        self._classes = []
        for allowed in _LENGTH_CLASSES:
            chosen = tf.cast((lengths >= allowed.start) & (lengths < allowed.stop), tf.int32)
            columns = tf.gather(tf.cumsum(chosen) * chosen, runs)
            indices = tf.stack([offsets * tf.sign(columns), columns], 1)
            self._classes.append((indices, tf.pad(tf.where(chosen)[:, 0], [[1, 0]])))

    def through(
        self,
        lstm: LSTM,
        inputs: tf.Tensor,
        state: tuple[tf.Tensor, tf.Tensor] | None = None,
        training: bool = False,
    ) -> tf.Tensor:
        """Run `lstm` over each run of `inputs`: [N, D] -> [N, D].

        `state` has a row for each run, after a first row for the positions in no run.
        """
        outputs = []
        for indices, runs in self._classes:
            shape = tf.concat([tf.reduce_max(indices, 0) + 1, [lstm.units]], 0)
            start = state and (tf.gather(state[0], runs), tf.gather(state[1], runs))
            hidden = lstm(tf.scatter_nd(indices, inputs, shape), start, training)[0]
            outputs.append(tf.gather_nd(hidden, indices) * tf.cast(indices[:, 1:] > 0, tf.float32))
        return tf.add_n(outputs)


def run_starts(offsets: tf.Tensor, words: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Return, for each flat position, whether a run starts there and the number of its run."""
    starts = tf.reshape(tf.equal(offsets, 0) & tf.not_equal(words, PAD), [-1])
    return starts, tf.cumsum(tf.cast(starts, tf.int32))


def _backward_offsets(source: SourceBatch, by_turn: bool) -> tf.Tensor:
    """Return positions [B, S] within each run of the backward LSTM: a turn or the context."""
    return source.offsets if by_turn else tf.cumsum(tf.ones_like(source.words), 1, exclusive=True)


def source_summaries(encoded: tf.Tensor, source: SourceBatch, settings: Settings) -> tf.Tensor:
    """Return the vectors that sum up the source at each position, [B, S, D or 2D]."""
    summary = tf.reshape(encoded, [tf.shape(source.words)[0], -1, settings.width])
    if not settings.architecture.bidirectional:
        return summary
    offsets = _backward_offsets(source, settings.once_a_dialogue)
    starts = tf.range(tf.shape(offsets)[1]) - offsets  # the backward LSTM ends where its run starts
    return tf.concat([summary, tf.gather(summary, starts, batch_dims=1)], 2)


def bridged(bridges: Sequence[Dense], summaries: tf.Tensor) -> list[list[tf.Tensor]]:
    """Return the hidden and cell states that each of a decoder's layers starts from."""
    halves = (tf.split(bridge(summaries), 2, 1) for bridge in bridges)
    return [[tf.tanh(hidden), cell] for hidden, cell in halves]


class RecurrentEncoder(Layer):
    """An LSTM encoder, forward only or bidirectional.

    When a dialogue is encoded only once, the backward LSTM starts afresh in each turn, so that no
    later turn leaks.
    """

    def __init__(self, rng: np.random.Generator, settings: Settings) -> None:
        super().__init__()
        self.settings = settings
        width, levels = settings.width, range(settings.encoder_depth)
        self.forward = [LSTM(rng, width, width) for _ in levels]
        if settings.architecture.bidirectional:
            self.backward = [LSTM(rng, width, width) for _ in levels]
            self.merge = [Dense(rng, 2 * width, width) for _ in levels]
        self.norm = RMSNorm(width)

    def __call__(
        self, inputs: tf.Tensor, source: SourceBatch, dropout: Dropout
    ) -> tuple[tf.Tensor, tf.Tensor]:
        width = self.settings.width
        backwards = self._backwards(source) if self.settings.architecture.bidirectional else None
        states = inputs
        for level, forward in enumerate(self.forward):
            by_example = tf.reshape(states, [tf.shape(source.words)[0], -1, width])
            outputs = forward(tf.transpose(by_example, [1, 0, 2]), training=dropout.training)[0]
            outputs = tf.reshape(tf.transpose(outputs, [1, 0, 2]), [-1, width])
            if backwards:
                back = backwards.through(self.backward[level], states, training=dropout.training)
                outputs = self.merge[level](tf.concat([outputs, back], 1))
            states = dropout(outputs)
        return self.norm(states), tf.zeros(tf.shape(states)[:1])

    def _backwards(self, source: SourceBatch) -> Runs:
        offsets = _backward_offsets(source, self.settings.once_a_dialogue)
        _, runs = run_starts(offsets, source.words)
        offsets = tf.reshape(tf.where(tf.equal(source.words, PAD), 0, offsets), [-1])
        return Runs(
            runs, tf.gather(tf.math.segment_max(offsets, runs), runs) - offsets, source.words
        )


class RecurrentDecoder(Layer):
    """An LSTM decoder, with or without attention.

    Attention comes after the LSTM and is not fed back into it (Luong et al. 2015, without input
    feeding), so that training runs each layer as one fused kernel.
    """

    def __init__(self, rng: np.random.Generator, settings: Settings) -> None:
        super().__init__()
        self.settings = settings
        width, levels = settings.width, range(settings.decoder_depth)
        directions = 2 if settings.architecture.bidirectional else 1
        self.bridges = [Dense(rng, directions * width, 2 * width) for _ in levels]
        self.lstms = [LSTM(rng, width, width) for _ in levels]
        self.norm = RMSNorm(width)
        if settings.architecture.attends:
            self.attention = MultiHeadAttention(rng, width, settings.heads)
            self.combine = Dense(rng, 2 * width, width)
            self.combined_norm = RMSNorm(width)

    def prepare_memory(self, encoded: tf.Tensor, source: SourceBatch) -> list[tf.Tensor]:
        """Return the source's summaries, then its keys and values if the decoder attends."""
        batch, architecture = tf.shape(source.words)[0], self.settings.architecture
        return [
            source_summaries(encoded, source, self.settings),
            *(self.attention.keys_and_values(encoded, batch) if architecture.attends else ()),
        ]

    def __call__(
        self,
        inputs: tf.Tensor,
        target: TargetBatch,
        memory: list,
        bias: tf.Tensor,
        dropout: Dropout,
    ) -> tuple[tf.Tensor, tf.Tensor]:
        starts, numbers = run_starts(target.offsets, target.inputs)
        runs = Runs(numbers, target.offsets, target.inputs)
        firsts = tf.concat([[0], tf.cast(tf.where(starts)[:, 0], tf.int32)], 0)
        summaries = tf.gather(self._summaries(memory, target.last_seen), firsts)
        states = inputs
        for lstm, (hidden, cell) in zip(self.lstms, bridged(self.bridges, summaries)):
            states = dropout(runs.through(lstm, states, (hidden, cell), dropout.training))
        return self._attend(states, memory, bias, dropout), tf.zeros(tf.shape(states)[:1])

    def first_cache(self, memory: list, last_seen: tf.Tensor) -> list[list[tf.Tensor]]:
        """Return each layer's initial hidden and cell states, each [B*K, D]."""
        return bridged(self.bridges, self._summaries(memory, last_seen))

    def advance(
        self, inputs: tf.Tensor, memory: list, bias: tf.Tensor, cache: list
    ) -> tuple[tf.Tensor, list]:
        states, advanced = inputs, []
        for lstm, (hidden, cell) in zip(self.lstms, cache):
            hiddens, cells = lstm(states[None], (hidden, cell))
            states = hiddens[0]
            advanced.append([states, cells[0]])
        return self._attend(states, memory, bias, NO_DROPOUT), advanced

    def _summaries(self, memory: list, last_seen: tf.Tensor) -> tf.Tensor:
        picked = tf.gather(memory[0], last_seen, batch_dims=1)
        return tf.reshape(picked, [-1, self.bridges[0].kernel.shape[0]])

    def _attend(
        self, states: tf.Tensor, memory: list, bias: tf.Tensor, dropout: Dropout
    ) -> tf.Tensor:
        states = self.norm(states)
        if not self.settings.architecture.attends:
            return states
        read, _ = self.attention(states, memory[1], memory[2], bias)
        return self.combined_norm(dropout(tf.tanh(self.combine(tf.concat([states, read], 1)))))
