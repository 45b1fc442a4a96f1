import numpy as np
import pytest
import tensorflow as tf

from ted_policy.nn.layers import random_variable
from ted_policy.nn.lstm import LSTM
from ted_policy.seq2seq.data.vocabulary import END, PAD
from ted_policy.seq2seq.models.recurrent import Runs


@pytest.mark.parametrize("training", [True, False])
def test_the_fused_lstm_has_the_outputs_and_gradients_of_its_equations(training):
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
            outputs.append([hidden, cell])
        return tf.transpose(outputs, [1, 0, 2, 3])

    def with_gradients(run):
        with tf.GradientTape() as tape:
            outputs = run()
            loss = tf.reduce_sum(outputs**2)
        return [outputs, *tape.gradient(loss, [inputs, *state, lstm.kernel, lstm.bias])]

    fused = with_gradients(lambda: tf.stack(lstm(inputs, state, training)))
    for found, expected in zip(fused, with_gradients(written_out)):
        assert found.numpy() == pytest.approx(expected.numpy(), abs=1e-4)


@pytest.mark.parametrize("lengths", [[7, 20, 1, 8, 16, 15, 3], [2], [40]])
def test_runs_of_any_length_read_as_each_would_alone(lengths):
    rng = np.random.default_rng(0)
    lstm, padding = LSTM(rng, 4, 4), [0, 0]
    inputs = random_variable(rng, (sum(lengths) + len(padding), 4), 1.0)
    state = [random_variable(rng, (len(lengths) + 1, 4), 1.0) for _ in range(2)]
    numbers = [number for number, length in enumerate(lengths, 1) for _ in range(length)]
    steps = [step for length in lengths for step in range(length)]
    runs = Runs(numbers + [len(lengths)] * 2, steps + padding, [END] * len(steps) + [PAD] * 2)

    alone = [
        lstm(part[:, None], [half[number : number + 1] for half in state])[0][:, 0]
        for number, part in enumerate(tf.split(inputs[: len(steps)], lengths), 1)
    ]
    together = runs.through(lstm, inputs, state)[: len(steps)]
    np.testing.assert_allclose(together, np.concatenate(alone), atol=1e-5)
