import numpy as np
import pytest
import tensorflow as tf

from ted_policy.nn.adam import Adam
from ted_policy.nn.layers import variable


def update(adam, weights, gradients, learning_rate):
    with tf.GradientTape() as tape:
        loss = tf.add_n([tf.reduce_sum(w * g) for w, g in zip(weights, gradients)])
    adam.minimize(loss, tape, tf.constant(learning_rate))


@pytest.mark.parametrize("scale", [0.01, 0.4, 10], ids=["never", "at times", "always"])
def test_it_equals_keras_however_often_gradients_are_clipped(scale):
    rng, shapes = np.random.default_rng(0), [(2, 2), (3,)]
    start = [rng.standard_normal(shape) for shape in shapes]
    ours, theirs = ([variable(array) for array in start] for _ in range(2))
    adam = Adam(ours, betas=(0.8, 0.9), epsilon=1e-3, max_norm=1.0)
    keras = tf.keras.optimizers.Adam(0.1, 0.8, 0.9, 1e-3, global_clipnorm=1.0, jit_compile=False)
    for _ in range(6):
        gradients = [tf.constant(scale * rng.standard_normal(s), tf.float32) for s in shapes]
        update(adam, ours, gradients, 0.1)
        keras.apply_gradients(zip(gradients, theirs))
    for one, other in zip(ours, theirs):
        np.testing.assert_allclose(one, other, atol=1e-5)


def test_the_first_update_by_hand():
    first, second, unused = weights = [variable(1.0) for _ in range(3)]
    adam = Adam(weights, max_norm=1.0)
    update(adam, [first, second], [3.0, -4.0], 0.5)
    # The norm of 5 is cut to 1, and a first update moves by the learning rate whatever the size.
    assert [mean.numpy() for mean in adam.means] == pytest.approx([0.06, -0.08, 0])
    assert [first.numpy(), second.numpy(), unused.numpy()] == pytest.approx([0.5, 1.5, 1])
