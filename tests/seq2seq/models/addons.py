"""tensorflow-addons, whose attention and beam search are independent of ours."""

import pytest
import tensorflow as tf


def addons():
    return pytest.importorskip("tensorflow_addons", reason="it has no build for ARM Linux").seq2seq


class KerasFunction(tf.keras.layers.Layer):
    """A function of ours, where the library asks for a Keras layer or cell."""

    def __init__(self, function, width, state_size=()):
        super().__init__()
        self._function = lambda *inputs: function(*inputs)  # so that Keras tracks no weights
        self.output_size, self.state_size = width, state_size

    def __call__(self, *inputs, **_):
        return self._function(*inputs)

    def get_initial_state(self, inputs=None, batch_size=None, **_):
        return tf.nest.map_structure(lambda size: tf.zeros([batch_size, size]), self.state_size)

    def compute_output_shape(self, shape):
        return tf.TensorShape([*shape[:-1], self.output_size])
