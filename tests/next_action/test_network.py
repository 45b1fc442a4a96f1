import numpy as np
import tensorflow as tf

from ted_policy.next_action.network import RecapLayer
from ted_policy.nn.layers import NO_DROPOUT


def test_the_recap_layer_by_hand():
    layer = RecapLayer(np.random.default_rng(0), width=1)
    layer.expand.kernel.assign([[1, -1], [1, 0], [1, 0], [0, 0], [0, 1]])
    layer.contract.kernel.assign([[1], [10]])
    layer.direct.kernel.assign([[0], [100], [0]])
    dialogue, state = tf.constant([[1.0], [9.0]]), tf.constant([[2.0], [0.0]])
    recap = tf.constant([[3.0, 4.0, 5.0], [0.0, 0.0, 1.0]])
    # Hidden: relu(1 + 2 * 2 + 2 * 3, -1 + 2 * 5) = (11, 9), and relu(9, -9 + 2 * 1) = (9, 0).
    found = layer(dialogue, state, recap, NO_DROPOUT)
    assert found.numpy().tolist() == [[1 + 11 + 90 + 400], [9 + 9]]
