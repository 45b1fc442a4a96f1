import numpy as np
import pytest
import tensorflow as tf

from ted_policy.networks.layers import random_variable
from ted_policy.networks.lstm import LSTM


def test_the_fused_lstm_has_the_outputs_and_gradients_of_its_equations():
    rng = np.random.default_rng(0)
    lstm = LSTM(rng, inputs=3, units=4)
    inputs = random_variable(rng, (5, 2, 3), 1.0)
    state = (random_variable(rng, (2, 4), 1.0), random_variable(rng, (2, 4), 5.0))

    def written_out():
        (hidden, cell), outputs = state, []
        for step in tf.unstack(inputs):
            gates = tf.concat([step, hidden], 1) @ lstm.kernel + lstm.bias
            admit, candidate, forget, emit = tf.split(gates, 4, 1)
            cell = tf.sigmoid(forget) * cell + tf.sigmoid(admit) * tf.tanh(candidate)
            hidden = tf.sigmoid(emit) * tf.tanh(cell)
            outputs.append(hidden)
        return tf.stack(outputs)

    def with_gradients(run):
        with tf.GradientTape() as tape:
            outputs = run()
            loss = tf.reduce_sum(outputs**2)
        return [outputs, *tape.gradient(loss, [inputs, *state, lstm.kernel, lstm.bias])]

    fused = with_gradients(lambda: lstm(inputs, state)[0])
    for found, expected in zip(fused, with_gradients(written_out)):
        assert found.numpy() == pytest.approx(expected.numpy(), abs=1e-4)
