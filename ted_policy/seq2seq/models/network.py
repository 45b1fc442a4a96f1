"""The one encoder-decoder that all seven models are, and how it chooses or copies a word.

Shapes: B examples, S source positions, T target positions or K hypotheses, V word ids.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import tensorflow as tf

from ted_policy.nn.attention import MASKED
from ted_policy.nn.layers import NO_DROPOUT, Dense, Dropout, Layer, random_variable, softmax_loss
from ted_policy.seq2seq.data.batches import SourceBatch, TargetBatch
from ted_policy.seq2seq.data.dataset import SPEAKERS
from ted_policy.seq2seq.data.vocabulary import END, PAD, STAND_INS, UNKNOWN
from ted_policy.seq2seq.models.input_feeding import InputFeedingDecoder
from ted_policy.seq2seq.models.positions import memory_bias
from ted_policy.seq2seq.models.recurrent import RecurrentDecoder, RecurrentEncoder
from ted_policy.seq2seq.models.transformer import SelfAttentionDecoder, SelfAttentionEncoder
from ted_policy.seq2seq.settings import Settings


class Memory(NamedTuple):
    """An encoded source. Every tensor in it has B rows."""

    source: SourceBatch
    for_decoder: list
    for_pointer: list


class Pointer(Layer):
    """Scores each source position as the one to copy."""

    def __init__(self, rng: np.random.Generator, width: int) -> None:
        super().__init__()
        self.size = max(1, width // 2)
        self.query = Dense(rng, width, self.size)
        self.key = Dense(rng, 2 * width, self.size)

    def keys(self, encoded: tf.Tensor, embedded: tf.Tensor) -> tf.Tensor:
        """Return a key for each source position, from `encoded` and `embedded`, both [B, S, D].

        A key knows the word before it: that is how a copied name goes on.
        """
        before = tf.pad(embedded[:, :-1], [[0, 0], [1, 0], [0, 0]])
        return self.key(tf.concat([encoded, before], 2))

    def __call__(self, states: tf.Tensor, keys: tf.Tensor) -> tf.Tensor:
        """Score each source position for each decoder state: [B*T, D] -> [B, T, S]."""
        queries = tf.reshape(self.query(states), [tf.shape(keys)[0], -1, self.size])
        return tf.matmul(queries * self.size**-0.5, keys, transpose_b=True)


class Network(Layer):
    """An encoder and a decoder, and the choice of the next word.

    Generating a word and copying a position compete in one softmax (Gu et al. 2016).
    """

    def __init__(self, settings: Settings, vocabulary_size: int) -> None:
        super().__init__()
        rng, width = np.random.default_rng(settings.seed), settings.width
        self.settings, self.vocabulary_size = settings, vocabulary_size
        self.words = random_variable(rng, (vocabulary_size, width), 0.5 * width**-0.5)
        self.speakers = random_variable(rng, (len(SPEAKERS), width), 0.5)
        recurrent = settings.architecture.recurrent
        self.encoder = (RecurrentEncoder if recurrent else SelfAttentionEncoder)(rng, settings)
        recurrent_decoder = InputFeedingDecoder if settings.attention else RecurrentDecoder
        self.decoder = (recurrent_decoder if recurrent else SelfAttentionDecoder)(rng, settings)
        self.output = Dense(rng, width, vocabulary_size - END, gain=0.5)
        self.pointer = Pointer(rng, width) if settings.copy else None

    @property
    def parameter_count(self) -> int:
        return sum(int(np.prod(weight.shape)) for weight in self.trainable_variables)

    def encode(
        self, source: SourceBatch, dropout: Dropout = NO_DROPOUT
    ) -> tuple[Memory, tf.Tensor]:
        """Encode the source, and return the memory and the mean ponder cost of a position."""
        embedded = self._embed(source.words)
        speakers = tf.one_hot(tf.reshape(source.speakers, [-1]), len(SPEAKERS)) @ self.speakers
        encoded, ponder = self.encoder(dropout(embedded + speakers), source, dropout)
        keys = []
        if self.pointer:
            shape = [tf.shape(source.words)[0], -1, self.settings.width]
            keys = [self.pointer.keys(tf.reshape(encoded, shape), tf.reshape(embedded, shape))]
        memory = Memory(source, self.decoder.prepare_memory(encoded, source), keys)
        return memory, _mean_over_words(ponder, source.words)

    def decode(
        self, memory: Memory, target: TargetBatch, dropout: Dropout = NO_DROPOUT
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """Decode the target, and return states [B*T, D] and the mean ponder cost of a position."""
        inputs = dropout(self._embed(target.inputs))
        bias = self._bias(memory, target.last_seen, self.settings.heads)
        states, ponder = self.decoder(inputs, target, memory.for_decoder, bias, dropout)
        return states, _mean_over_words(ponder, target.inputs)

    def advance(
        self, memory: Memory, last_seen: tf.Tensor, words: tf.Tensor, cache: list
    ) -> tuple[tf.Tensor, list]:
        """Decode `words` [B, K] after those in `cache`, and return the states and the new cache."""
        bias = self._bias(memory, last_seen, self.settings.heads)
        return self.decoder.advance(self._embed(words), memory.for_decoder, bias, cache)

    def losses(
        self, source: SourceBatch, target: TargetBatch, dropout: Dropout = NO_DROPOUT
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """Return each target word's cross-entropy, [B, T], and the ponder cost."""
        memory, encoder_ponder = self.encode(source, dropout)
        states, decoder_ponder = self.decode(memory, target, dropout)
        shape, outputs = tf.shape(target.outputs), tf.reshape(target.outputs, [-1])
        wanted = tf.maximum(outputs - END, 0)
        losses = softmax_loss(self.output(states), wanted)
        if self.pointer:
            # The joint softmax, with all the words as one entry: log sum exp = loss + true score.
            true_score = tf.reduce_sum(
                states * tf.gather(tf.transpose(self.output.kernel), wanted), 1
            ) + tf.gather(self.output.bias, wanted)
            all_words = (losses + true_score)[:, None]
            generated, copied = self._chances(all_words, states, memory, target.last_seen)
            chance = tf.where(outputs >= END, generated[:, 0] * tf.exp(-losses), 0.0)
            matches = tf.equal(target.outputs[:, :, None], source.words[:, None, :])
            chance += tf.reshape(tf.reduce_sum(copied * tf.cast(matches, tf.float32), 2), [-1])
            losses = -tf.math.log(chance + 1e-30)
        losses = tf.reshape(tf.where(tf.equal(outputs, PAD), 0.0, losses), shape)
        return losses, encoder_ponder + decoder_ponder

    def next_words(self, states: tf.Tensor, memory: Memory, last_seen: tf.Tensor) -> tf.Tensor:
        """Return the log-probabilities [B, K, V] of the next word, from `states` [B*K, D]."""
        generated, copied = self._chances(self.output(states), states, memory, last_seen)
        chances = tf.pad(generated, [[0, 0], [END, 0]])
        shape = tf.concat([tf.shape(last_seen), [self.vocabulary_size]], 0)
        chances = tf.reshape(chances, shape)
        if copied is not None:
            rows = tf.reshape(tf.range(tf.size(last_seen)), tf.shape(last_seen))
            cells = rows[:, :, None] * self.vocabulary_size + memory.source.words[:, None, :]
            chances += tf.reshape(
                tf.math.unsorted_segment_sum(copied, cells, tf.size(chances)), shape
            )
        return tf.math.log(chances)

    def _chances(
        self, scores: tf.Tensor, states: tf.Tensor, memory: Memory, last_seen: tf.Tensor
    ) -> tuple[tf.Tensor, tf.Tensor | None]:
        """Return the probabilities of generating, [B*T, N], and of copying, [B, T, S].

        `scores` [B*T, N] rate what can be generated. Without a pointer, the second result is None.
        """
        if not self.pointer:
            return tf.nn.softmax(scores), None
        is_word = memory.source.words[:, None, :] >= STAND_INS.start
        bias = self._bias(memory, last_seen, heads=1)[:, 0] + tf.where(is_word, 0.0, MASKED)
        pointed = self.pointer(states, memory.for_pointer[0]) + bias
        shape = tf.shape(pointed)
        joint = tf.nn.softmax(tf.concat([scores, tf.reshape(pointed, [-1, shape[2]])], 1))
        generated, copied = tf.split(joint, [tf.shape(scores)[1], -1], 1)
        return generated, tf.reshape(copied, shape)

    def _embed(self, words: tf.Tensor) -> tf.Tensor:
        """Embed words: [B, T] -> [B*T, D]. Stand-ins add their own vector to the unknown word's."""
        flat = tf.reshape(words, [-1])
        borrowed = tf.cast((flat >= STAND_INS.start) & (flat < STAND_INS.stop), tf.float32)
        vectors = tf.gather(self.words, flat) + borrowed[:, None] * tf.gather(self.words, [UNKNOWN])
        return vectors * self.settings.width**0.5

    def _bias(self, memory: Memory, last_seen: tf.Tensor, heads: int) -> tf.Tensor:
        return memory_bias(memory.source, last_seen, heads, self.settings.recency)


def _mean_over_words(values: tf.Tensor, words: tf.Tensor) -> tf.Tensor:
    real = tf.cast(tf.not_equal(tf.reshape(words, [-1]), PAD), tf.float32)
    return tf.reduce_sum(values * real) / tf.reduce_sum(real)
