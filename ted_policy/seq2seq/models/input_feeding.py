"""The attention LSTMs' decoder as published, in the attention wrapper of tensorflow-addons.

Each head has its own attention mechanism and attention layer, and what the heads give is fed to
the next step (Luong et al. 2015, section 3.3). The weights are ours, so they are seeded and
stored like any others. The library's objects hold tensors, so each pass makes its own.

Shapes: R responses or hypotheses, S source positions, D width, H heads.
"""

from __future__ import annotations

import warnings
from functools import lru_cache
from typing import Any, Callable, Sequence

import numpy as np
import tensorflow as tf

from ted_policy.errors import import_extra
from ted_policy.nn.attention import MASKED
from ted_policy.nn.layers import Dense, Dropout, Layer, RMSNorm, random_variable
from ted_policy.nn.lstm import LSTM
from ted_policy.seq2seq.data.batches import SourceBatch, TargetBatch
from ted_policy.seq2seq.data.vocabulary import PAD
from ted_policy.seq2seq.models.recurrent import bridged, run_starts, source_summaries
from ted_policy.seq2seq.settings import Settings


@lru_cache(maxsize=None)
def addons() -> Any:
    """Import and return `tensorflow_addons.seq2seq`, hiding its end-of-development notice."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", category=UserWarning, module="tensorflow_addons")
        return import_extra("tensorflow_addons", "seq2seq").seq2seq


class KerasFunction(tf.keras.layers.Layer):
    """A function of ours, where the library asks for a Keras layer or cell."""

    def __init__(self, function: Callable[..., Any], width: int, state_size: Any = ()) -> None:
        super().__init__()
        self._function = lambda *inputs: function(*inputs)  # so that Keras tracks no weights
        self.output_size, self.state_size = width, state_size

    def __call__(self, *inputs: Any, **_: Any) -> Any:
        return self._function(*inputs)

    def get_initial_state(self, inputs: Any = None, batch_size: Any = None, **_: Any) -> Any:
        return tf.nest.map_structure(lambda size: tf.zeros([batch_size, size]), self.state_size)

    def compute_output_shape(self, shape: Sequence[int | None]) -> tf.TensorShape:
        return tf.TensorShape([*shape[:-1], self.output_size])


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

    def mechanism(self, values: tf.Tensor, keys: tf.Tensor, seen: tf.Tensor) -> Any:
        """Build attention over `values` and `keys` [R, S, D], where `seen` [R, S] is true."""
        known_keys = KerasFunction(lambda _: keys, self.width)  # computed once for all steps
        if self.additive:
            query = KerasFunction(self.query, self.width)
            made = addons().BahdanauAttention(
                self.width, memory_layer=known_keys, query_layer=query
            )
            made.attention_v = self.vector
        else:
            made = addons().LuongAttention(self.width, memory_layer=known_keys)
        made.setup_memory(values, memory_mask=seen)
        return made


class InputFeedingDecoder(Layer):
    """An LSTM decoder that feeds its attention's output to the next step.

    It has the same methods as `RecurrentDecoder`. `recency` does not bear on its attention.
    """

    def __init__(self, rng: np.random.Generator, settings: Settings) -> None:
        super().__init__()
        addons()  # a missing package is reported now, not in the middle of a trace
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
        """Return the source's summaries, then its values and each head's keys, each [B, S, D]."""
        shape = [tf.shape(source.words)[0], -1, self.settings.width]
        read = [encoded, *(head.key(encoded) for head in self.heads)]
        summaries = source_summaries(encoded, source, self.settings)
        return [summaries, *(tf.reshape(flat, shape) for flat in read)]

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
        width = self.settings.width
        values, *keys = (
            tf.ensure_shape(tf.gather(part, rows), [None, None, width]) for part in memory[1:]
        )
        seen = tf.range(tf.shape(values)[1]) <= last_seen[:, None]
        wrapper = addons().AttentionWrapper(
            KerasFunction(self._cell, width, [width] * 2 * len(self.lstms)),
            [head.mechanism(values, own, seen) for head, own in zip(self.heads, keys)],
            attention_layer=[KerasFunction(head.combine, width) for head in self.heads],
        )
        # Neither mechanism looks at its earlier alignments, so the cache does not keep them.
        unused = (tf.zeros(tf.shape(seen)),) * len(self.heads)

        def step(cache: list, inputs: tf.Tensor) -> list:
            state = addons().AttentionWrapperState(
                cell_state=list(cache[1:]),
                attention=cache[0],
                alignments=unused,
                alignment_history=((),) * len(self.heads),
                attention_state=unused,
            )
            fed, state = wrapper(inputs, state)
            return [fed, *state.cell_state]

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
