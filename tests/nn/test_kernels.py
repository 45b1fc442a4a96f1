import numpy as np
import tensorflow as tf

from ted_policy.nn.kernels import batch_matmul, transpose


def test_values_and_gradients_are_those_of_the_usual_operations():
    arrays = list(map(tf.constant, np.random.default_rng(0).random((2, 2, 3, 4), np.float32)))

    def results(multiply, reorder):
        with tf.GradientTape() as tape:
            tape.watch(arrays)
            output = reorder(multiply(*arrays), [2, 0, 1]) * tf.range(3.0)
        return [output, *tape.gradient(output, arrays)]

    ours = results(lambda a, b: batch_matmul(a, b, transpose_right=True), transpose)
    usual = results(lambda a, b: tf.matmul(a, b, transpose_b=True), tf.transpose)
    for one, other in zip(ours, usual):
        np.testing.assert_allclose(one, other, rtol=1e-5)
