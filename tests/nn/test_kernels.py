import numpy as np
import tensorflow as tf

from ted_policy.nn.kernels import batch_matmul, move_heads


def test_values_and_gradients_are_those_of_the_usual_operations():
    arrays = list(map(tf.constant, np.random.default_rng(0).random((2, 2, 3, 4), np.float32)))

    def results(multiply, reorder):
        with tf.GradientTape() as tape:
            tape.watch(arrays)
            output = reorder(multiply(*arrays)) * tf.range(3.0)
        return [output, *tape.gradient(output, arrays)]

    ours = results(
        lambda a, b: batch_matmul(a, b, transpose_right=True), lambda a: move_heads(a, 3, 2, 0)
    )
    usual = results(
        lambda a, b: tf.matmul(a, b, transpose_b=True), lambda a: tf.transpose(a, [2, 0, 1])
    )
    for one, other in zip(ours, usual):
        np.testing.assert_allclose(one, other, rtol=1e-5)
