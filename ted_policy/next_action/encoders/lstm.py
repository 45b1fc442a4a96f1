"""The paper's baseline encoder: an LSTM in the transformer's place."""

from __future__ import annotations

import numpy as np
import tensorflow as tf

from ted_policy.next_action.network import EmbeddedStates, Encoded, Encoder
from ted_policy.nn.layers import Dense, Dropout, RMSNorm
from ted_policy.nn.lstm import LSTM


class LSTMEncoder(Encoder):
    """An LSTM, with states summed, normalised and projected just as around the transformer."""

    def __init__(
        self, rng: np.random.Generator, width: int, units: int, outputs: int | None = None
    ) -> None:
        super().__init__()
        self.label_width = outputs
        self.input_norm = RMSNorm(width)
        self.lstm = LSTM(rng, width, units)
        self.output_norm = RMSNorm(units)
        self.project = Dense(rng, units, outputs or width)

    def __call__(self, embedded: EmbeddedStates, wanted: tf.Tensor, dropout: Dropout) -> Encoded:
        states = self.input_norm(dropout(embedded.summed()))
        hidden, _ = self.lstm(tf.transpose(states, [1, 0, 2]), training=dropout.training)
        flat = tf.reshape(tf.transpose(hidden, [1, 0, 2]), [-1, self.lstm.units])
        dialogue = self.project(dropout(self.output_norm(tf.gather(flat, wanted))))
        return Encoded(dialogue, tf.zeros([tf.size(wanted), tf.shape(states)[1]]))
