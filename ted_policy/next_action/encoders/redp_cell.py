"""REDP's recurrent cell, and the attention with which it reads its two memories."""

from __future__ import annotations

from typing import Callable, Tuple

import numpy as np
import tensorflow as tf

from ted_policy.nn.attention import MASKED
from ted_policy.nn.layers import Dense, Layer, random_variable, variable

EMBEDDING_GAIN = 3.0  # embeddings start with a length near 1, too short to move a tanh
UNSHIFTED_BIAS = 5.0  # an even spread over the shifts would blur all that is attended to

# (controls, hidden, last scores, earlier, visible) -> (scores, weights)
Attend = Callable[..., Tuple[tf.Tensor, tf.Tensor]]

GATES = 4  # input, forget, output, candidate

# (known gates, user read, hidden, cell, dropout mask) -> (hidden, cell)
Advance = Callable[..., Tuple[tf.Tensor, tf.Tensor]]


def interpolate(
    scores: tf.Tensor, last: tf.Tensor, gate: tf.Tensor, earlier: tf.Tensor
) -> tf.Tensor:
    """Mix the last step's scores into these, with `gate` [B, 1] as their share.

    Only `earlier` positions have any.
    """
    return scores + gate * earlier * (last - scores)


def shift(weights: tf.Tensor, shifts: tf.Tensor) -> tf.Tensor:
    """out[i] = sum of shifts[R + k] * weights[i + k], zero padded. [B, T] and [B, 2R+1]."""
    # With the sequences as channels, each is convolved with its own filter in one operation.
    signal = tf.reshape(tf.transpose(weights), [1, 1, tf.shape(weights)[1], -1])
    filters = tf.reshape(tf.transpose(shifts), [1, shifts.shape[1], -1, 1])
    moved = tf.raw_ops.DepthwiseConv2dNative(
        input=signal, filter=filters, strides=[1, 1, 1, 1], padding="SAME"
    )
    return tf.transpose(tf.squeeze(moved, [0, 1]))


def sharpen(log_weights: tf.Tensor, power: tf.Tensor, kept: tf.Tensor) -> tf.Tensor:
    """Return weights ** power, renormalised over the positions where `kept` is 1."""
    return tf.nn.softmax(log_weights * power + MASKED * (1 - kept))


class MemoryAttention(Layer):
    """Attention whose query is the user's input joined to the last hidden state.

    The query is linear in both, so the user's half is computed for all steps before the loop.
    """

    def __init__(
        self, rng: np.random.Generator, width: int, units: int, size: int, shift_range: int = 0
    ) -> None:
        super().__init__()
        shifts = 2 * shift_range + 1 if shift_range else 0
        self._sizes = [size, 1, 1, shifts]  # query, gate, power, shifts
        self.key = random_variable(rng, (width, size), EMBEDDING_GAIN * width**-0.5)
        self.from_user = Dense(rng, width, sum(self._sizes))
        self.from_hidden = random_variable(rng, (units, sum(self._sizes)), units**-0.5)
        self.direction = random_variable(rng, (size, 1), 1.0)
        self.gain = variable(np.array(2.0))
        unshifted = UNSHIFTED_BIAS * (np.arange(shifts) == shift_range)
        self.from_user.bias.assign(np.append(np.zeros(size + 2), unshifted).astype(np.float32))

    def over(self, memory: tf.Tensor) -> Attend:
        """Return the function that takes one step over `memory` [B, T, D].

        Its `controls` are that step's `from_user`. `earlier` [T] is 1 before the current position,
        and `visible` [B, T] at the earlier positions that may be read. The weight of the current
        position stands for "attend to nothing".
        """
        keys = tf.matmul(memory, self.key)
        direction = self.gain * tf.math.l2_normalize(self.direction)  # normalised Bahdanau
        from_hidden, shape = tf.identity(self.from_hidden), tf.shape(memory)[:2]

        def attend(
            controls: tf.Tensor,
            hidden: tf.Tensor,
            last: tf.Tensor,
            earlier: tf.Tensor,
            visible: tf.Tensor,
        ) -> tuple[tf.Tensor, tf.Tensor]:
            controls += tf.matmul(hidden, from_hidden)
            query, gate, power, shifts = tf.split(controls, self._sizes, 1)
            matches = tf.reshape(tf.tanh(keys + tf.expand_dims(query, 1)), [-1, self._sizes[0]])
            scores = tf.reshape(tf.matmul(matches, direction), shape)
            scores = interpolate(scores, last, tf.sigmoid(gate), earlier)
            so_far = tf.concat([[1.0], earlier[:-1]], 0)
            kept = tf.stop_gradient(visible + (so_far - earlier))
            log_weights = scores  # up to a constant, which sharpening removes
            if self._sizes[-1]:
                weights = tf.nn.softmax(scores + MASKED * (1 - kept))
                log_weights = tf.math.log(shift(weights, tf.nn.softmax(shifts)) + 1e-12)
                kept = tf.stop_gradient(so_far)
            return scores, sharpen(log_weights, 1 + tf.nn.softplus(power), kept)

        return attend


def chrono_bias(rng: np.random.Generator, units: int, longest: int) -> np.ndarray:
    """Return biases [4, U] for memories from one step to `longest` (Tallec and Ollivier 2018)."""
    forget = rng.uniform(-1, np.log(max(1, longest - 1)), units)
    return np.stack([-forget, forget, np.zeros(units), np.zeros(units)])


class ChronoCell(Layer):
    """An LSTM cell with chrono biases. Its input is (user + user read) joined to the context."""

    def __init__(self, rng: np.random.Generator, width: int, units: int, longest: int) -> None:
        super().__init__()
        self.units = units
        self.from_user = random_variable(rng, (width, GATES, units), width**-0.5)
        self.from_context = random_variable(rng, (width, GATES, units), width**-0.5)
        self.from_hidden = random_variable(rng, (units, GATES, units), 0.5 * units**-0.5)
        self.gain = variable(np.ones(GATES * units))
        self.shift = variable(np.zeros(GATES * units))
        self.chrono = variable(chrono_bias(rng, units, longest).ravel(), trainable=False)

    def known_gates(self, user: tf.Tensor, context: tf.Tensor) -> tf.Tensor:
        """Return the gates' part that does not depend on the recurrence: [..., D] -> [..., 4U]."""
        kernel = _centred(self.from_user, self.from_context)
        return tf.matmul(tf.concat([user, context], -1), kernel)

    def stepper(self) -> Advance:
        kernel = _centred(self.from_user, self.from_hidden)
        gain, bias, units = tf.identity(self.gain), self.shift + self.chrono, self.units

        def advance(
            known: tf.Tensor, read: tf.Tensor, hidden: tf.Tensor, cell: tf.Tensor, kept: tf.Tensor
        ) -> tuple[tf.Tensor, tf.Tensor]:
            gates = tf.reshape(known + tf.matmul(tf.concat([read, hidden], 1), kernel), [-1, units])
            gates *= tf.math.rsqrt(tf.reduce_mean(tf.square(gates), 1, keepdims=True) + 1e-3)
            gates = tf.nn.bias_add(tf.reshape(gates, [-1, GATES * units]) * gain, bias)
            opening, candidate = tf.split(gates, [3 * units, units], 1)
            write, keep, show = tf.split(tf.sigmoid(opening), 3, 1)
            cell = keep * cell + write * tf.tanh(candidate) * kept
            return show * tf.tanh(cell), cell

        return advance


def _centred(*kernels: tf.Variable) -> tf.Tensor:
    """Return the kernels joined, with each gate's weights centred.

    Centring is linear, so it is done once to the weights, not at each step to the gates.
    """
    kernel = tf.concat(kernels, 0)
    return tf.reshape(kernel - tf.reduce_mean(kernel, 2, keepdims=True), [kernel.shape[0], -1])
