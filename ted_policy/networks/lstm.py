"""A long short-term memory layer, run over a whole sequence by one fused kernel."""

from __future__ import annotations

import numpy as np
import tensorflow as tf

from ted_policy.networks.layers import Layer, random_variable, variable


class LSTM(Layer):
    def __init__(self, rng: np.random.Generator, inputs: int, units: int) -> None:
        super().__init__()
        self.units = units
        self.kernel = random_variable(rng, (inputs + units, 4 * units), (inputs + units) ** -0.5)
        # Gates: input, candidate, forget, output. A forget bias of 1 starts by remembering.
        self.bias = variable(np.repeat([0.0, 0.0, 1.0, 0.0], units))

    def __call__(
        self, inputs: tf.Tensor, state: tuple[tf.Tensor, tf.Tensor] | None = None
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """Time-major [T, B, inputs] -> hidden and cell states, each [T, B, units].

        `state` is the (hidden, cell) pair to go on from, each [B, units].
        """
        shape = tf.shape(inputs)
        hidden, cell = state or (tf.zeros([shape[1], self.units]),) * 2
        no_peephole = tf.zeros([self.units])
        # Not BlockLSTMV2: TensorFlow 2.12 differentiates it with this kernel's order of gates.
        outputs = tf.raw_ops.BlockLSTM(
            seq_len_max=tf.cast(shape[0], tf.int64),
            x=inputs,
            cs_prev=cell,
            h_prev=hidden,
            w=self.kernel,
            wci=no_peephole,
            wcf=no_peephole,
            wco=no_peephole,
            b=self.bias,
            forget_bias=0.0,
            cell_clip=-1.0,  # none
        )
        return outputs.h, outputs.cs
