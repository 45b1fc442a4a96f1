"""A network as the model of the next word that the search needs, with or without a cache."""

from __future__ import annotations

from typing import Any

import numpy as np
import tensorflow as tf

from ted_policy.nn.tracing import Traced
from ted_policy.seq2seq.data.batches import SourceBatch, TargetBatch
from ted_policy.seq2seq.data.vocabulary import PAD
from ted_policy.seq2seq.models.network import Memory, Network


class DecodingGraphs:
    """A network's decoding functions, traced once and shared by all its searches."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self.start = Traced(self._start)
        self.advance = Traced(self._advance)
        self.redo = Traced(self._redo)

    def _start(self, source: SourceBatch, last_seen: tf.Tensor) -> tuple[Memory, list]:
        memory, _ = self._network.encode(source)
        return memory, self._network.decoder.first_cache(memory.for_decoder, last_seen)

    def _advance(
        self, memory: Memory, last_seen: tf.Tensor, words: tf.Tensor, cache: list, order: tf.Tensor
    ) -> tuple[tf.Tensor, list]:
        states, cache = self._network.advance(memory, last_seen, words, _take(cache, order))
        return self._network.next_words(states, memory, last_seen), cache

    def _redo(self, memory: Memory, last_seen: tf.Tensor, said: tf.Tensor) -> tf.Tensor:
        """Decode all of `said` [B, K, length] as training does, for the word that follows."""
        batch, length = tf.shape(said)[0], tf.shape(said)[2]
        inputs = tf.reshape(said, [batch, -1])
        offsets = tf.reshape(tf.zeros_like(said) + tf.range(length), [batch, -1])
        target = TargetBatch(inputs, inputs, offsets, tf.repeat(last_seen, length, 1))
        states, _ = self._network.decode(memory, target)
        return self._network.next_words(states[length - 1 :: length], memory, last_seen)


class CachedDecoding:
    """Decodes only the newest word: the decoder's state for the earlier ones is kept."""

    def __init__(self, graphs: DecodingGraphs, source: SourceBatch, beams: int) -> None:
        self._graphs = graphs
        ends = np.sum(source.words != PAD, 1, dtype=np.int32, keepdims=True) - 1
        self._last_seen = np.repeat(ends, beams, 1)
        self._memory, self._cache = graphs.start(source, self._last_seen)
        self._slots = self._every_slot()  # [B, K]: each hypothesis's row in the cache

    def advance(self, words: np.ndarray, parents: np.ndarray) -> np.ndarray:
        order = np.take_along_axis(self._slots, parents, 1).ravel()
        scores, self._cache = self._graphs.advance(
            self._memory, self._last_seen, words, self._cache, order
        )
        self._slots = self._every_slot()
        return scores.numpy()

    def keep(self, rows: np.ndarray) -> None:
        self._memory = _take(self._memory, rows)
        self._last_seen, self._slots = self._last_seen[rows], self._slots[rows]

    def _every_slot(self) -> np.ndarray:
        return np.arange(self._last_seen.size, dtype=np.int32).reshape(self._last_seen.shape)


class UncachedDecoding(CachedDecoding):
    """Decodes each hypothesis from its start for every word: the check on the cache."""

    def __init__(self, graphs: DecodingGraphs, source: SourceBatch, beams: int) -> None:
        super().__init__(graphs, source, beams)
        self._said = np.zeros((*self._last_seen.shape, 0), np.int32)

    def advance(self, words: np.ndarray, parents: np.ndarray) -> np.ndarray:
        earlier = self._said[np.arange(len(words))[:, None], parents]
        # A beam with nothing to say holds padding, which the decoder would skip.
        self._said = np.concatenate([earlier, np.maximum(words, PAD + 1)[:, :, None]], 2)
        return self._graphs.redo(self._memory, self._last_seen, self._said).numpy()

    def keep(self, rows: np.ndarray) -> None:
        super().keep(rows)
        self._said = self._said[rows]


def _take(tensors: Any, rows: Any) -> Any:
    return tf.nest.map_structure(lambda tensor: tf.gather(tensor, rows), tensors)
