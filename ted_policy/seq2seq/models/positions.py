"""What a word may look at: attention biases."""

from __future__ import annotations

import numpy as np
import tensorflow as tf

from ted_policy.nn.attention import MASKED
from ted_policy.seq2seq.data.batches import SourceBatch, TargetBatch
from ted_policy.seq2seq.data.vocabulary import PAD


def encoder_bias(source: SourceBatch, heads: int, by_turn: bool, recency: bool) -> tf.Tensor:
    """Return the bias of the encoder's self-attention, [B, H or 1, S or 1, S].

    With `by_turn`, a turn sees only itself and earlier turns.
    """
    allowed = tf.not_equal(source.words, PAD)[:, None, :]
    if by_turn:
        allowed &= source.turns[:, None, :] <= source.turns[:, :, None]
    bias = _mask(allowed)
    if recency:
        positions = tf.range(tf.shape(source.words)[1])
        bias += 0.7 * _fading(tf.abs(positions[:, None] - positions)[None], heads)
    return bias


def decoder_bias(target: TargetBatch) -> tf.Tensor:
    """Return the bias [B, 1, T, T] that lets a word see only its own response, up to itself."""
    positions = tf.range(tf.shape(target.offsets)[1])
    back = (positions[:, None] - positions)[None]
    return _mask((back >= 0) & (back <= target.offsets[:, :, None]))


def memory_bias(source: SourceBatch, last_seen: tf.Tensor, heads: int, recency: bool) -> tf.Tensor:
    """Return the bias [B, H or 1, T, S] that hides the source after `last_seen` [B, T]."""
    bias = _mask(tf.range(tf.shape(source.words)[1]) <= last_seen[:, :, None])
    if recency:
        newest = tf.gather(source.turns, last_seen, batch_dims=1)
        bias += _fading(tf.abs(newest[:, :, None] - source.turns[:, None, :]), heads)
    return bias


def _mask(allowed: tf.Tensor) -> tf.Tensor:
    return tf.where(allowed, 0.0, MASKED)[:, None]


def _fading(distances: tf.Tensor, heads: int) -> tf.Tensor:
    """Turn distances [B, T, S] into a bias [B, H, T, S] that favours near positions.

    Weights fall as a power of the distance, steeply in some heads and hardly in others. Being
    fixed, as in ALiBi (Press et al. 2022), the bias needs no gradient.
    """
    slopes = 4 * ((np.arange(heads, dtype=np.float32) + 0.5) / heads) ** 2
    return tf.math.log(tf.cast(distances + 1, tf.float32))[:, None] * -slopes[:, None, None]
