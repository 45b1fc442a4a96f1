"""REDP's LSTM cell: layer normalisation on the gates, and a chrono bias.

Shapes: B sequences, T states, D width, U units.
"""

from __future__ import annotations

from typing import Callable, Tuple

import numpy as np
import tensorflow as tf

from ted_policy.nn.layers import Layer, random_variable, variable

GATES = 4  # input, forget, output, candidate

# (known gates, user read, hidden, cell, dropout mask) -> (hidden, cell)
Advance = Callable[..., Tuple[tf.Tensor, tf.Tensor]]


def chrono_bias(rng: np.random.Generator, units: int, longest: int) -> np.ndarray:
    """Gives the units memories from one step to `longest` (Tallec and Ollivier 2018). [4, U]."""
    forget = rng.uniform(-1, np.log(max(1, longest - 1)), units)
    return np.stack([-forget, forget, np.zeros(units), np.zeros(units)])


class ChronoCell(Layer):
    """Its input is (user + user read) joined to the context."""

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
        """The part of the gates that does not depend on the recurrence: [..., D] -> [..., 4U]."""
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
    """Centring is linear, so it is done once to the weights, not at each step to the gates."""
    kernel = tf.concat(kernels, 0)
    return tf.reshape(kernel - tf.reduce_mean(kernel, 2, keepdims=True), [kernel.shape[0], -1])
