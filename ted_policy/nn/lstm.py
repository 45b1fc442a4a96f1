"""A long short-term memory layer, run over a whole sequence by one fused kernel."""

from __future__ import annotations

from typing import Callable

import numpy as np
import tensorflow as tf

from ted_policy.nn.layers import Layer, random_variable, variable


class LSTM(Layer):
    def __init__(self, rng: np.random.Generator, inputs: int, units: int) -> None:
        super().__init__()
        self.units = units
        self.kernel = random_variable(rng, (inputs + units, 4 * units), (inputs + units) ** -0.5)
        # Gates: input, candidate, forget, output. A forget bias of 1 starts by remembering.
        self.bias = variable(np.repeat([0.0, 0.0, 1.0, 0.0], units))

    def __call__(
        self,
        inputs: tf.Tensor,
        state: tuple[tf.Tensor, tf.Tensor] | None = None,
        training: bool = False,
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """Time-major [T, B, inputs] -> hidden and cell states, each [T, B, units].

        `state` is the (hidden, cell) pair to go on from, each [B, units].
        `training` makes the gradient faster, and changes no result.
        """
        hidden, cell = state or (tf.zeros([tf.shape(inputs)[1], self.units]),) * 2
        arguments = inputs, hidden, cell, self.kernel.value(), self.bias.value()
        # TensorFlow never frees a graph that has a custom gradient, so predictions go without.
        return tf.custom_gradient(_run)(*arguments) if training else _run(*arguments)[0]


def _run(
    inputs: tf.Tensor, hidden: tf.Tensor, cell: tf.Tensor, kernel: tf.Tensor, bias: tf.Tensor
) -> tuple[tuple[tf.Tensor, tf.Tensor], Callable]:
    """The kernel's own gradient updates all weights at every step, which is slow in small batches.

    This one keeps only the recurrence in the loop.
    """
    length, units = tf.shape(inputs)[0], kernel.shape[1] // 4
    no_peephole = tf.zeros([units])
    # Not BlockLSTMV2: TensorFlow 2.12 differentiates it with this kernel's order of gates.
    # i, f, o: the gates. ci: the candidate. cs: the cell. co: tanh(cs). h = o * co.
    seen = tf.raw_ops.BlockLSTM(
        seq_len_max=tf.cast(length, tf.int64),
        x=inputs,
        cs_prev=cell,
        h_prev=hidden,
        w=kernel,
        wci=no_peephole,
        wcf=no_peephole,
        wco=no_peephole,
        b=bias,
        forget_bias=0.0,
        cell_clip=-1.0,  # none
    )

    def gradient(d_hiddens: tf.Tensor, d_cells: tf.Tensor) -> tuple[tf.Tensor, ...]:
        hidden_by_cell = seen.o * (1 - seen.co * seen.co)
        by_gates = [  # of the cell by the first three, and of the hidden state by the last
            seen.ci * seen.i * (1 - seen.i),
            seen.i * (1 - seen.ci * seen.ci),
            tf.concat([cell[None], seen.cs[:-1]], 0) * seen.f * (1 - seen.f),
            seen.h * (1 - seen.o),
        ]
        slopes, recurrent = tf.concat(by_gates, 2), tf.transpose(kernel[-units:])

        def step_back(
            step: tf.Tensor, d_hidden: tf.Tensor, d_cell: tf.Tensor, kept: tf.TensorArray
        ) -> tuple:
            d_hidden += tf.gather(d_hiddens, step)
            d_cell += tf.gather(d_cells, step) + d_hidden * tf.gather(hidden_by_cell, step)
            d_gates = tf.gather(slopes, step) * tf.concat([d_cell, d_cell, d_cell, d_hidden], 1)
            d_cell *= tf.gather(seen.f, step)
            return step - 1, d_gates @ recurrent, d_cell, kept.write(step, d_gates)

        nothing = tf.zeros_like(hidden)
        _, d_hidden, d_cell, kept = tf.while_loop(
            lambda step, *_: step >= 0,
            step_back,
            [length - 1, nothing, nothing, tf.TensorArray(tf.float32, length)],
            [tf.TensorShape([]), *[tf.TensorShape(None)] * 3],
            parallel_iterations=1,
        )
        d_gates = tf.reshape(kept.stack(), [-1, 4 * units])  # [T*B, 4 units]
        read = tf.concat([inputs, tf.concat([hidden[None], seen.h[:-1]], 0)], 2)
        return (
            tf.reshape(tf.matmul(d_gates, kernel[:-units], transpose_b=True), tf.shape(inputs)),
            tf.ensure_shape(d_hidden, hidden.shape),
            tf.ensure_shape(d_cell, cell.shape),
            tf.matmul(tf.reshape(read, [-1, kernel.shape[0]]), d_gates, transpose_a=True),
            tf.reduce_sum(d_gates, 0),
        )

    return (seen.h, seen.cs), gradient
