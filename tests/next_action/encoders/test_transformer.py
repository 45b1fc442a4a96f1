import numpy as np
import pytest
import tensorflow as tf

from ted_policy.next_action.encoders.transformer import OrderBias, TransformerEncoder
from ted_policy.next_action.network import EmbeddedStates
from ted_policy.nn.layers import NO_DROPOUT

PARTS = np.random.default_rng(1).standard_normal((3, 2, 6, 8), np.float32)


def shares(bias, memory):
    """[H, T, T]: the attention that the bias gives by itself, over one dialogue."""
    positions = tf.range(len(memory))
    found = bias(tf.constant(memory, tf.float32), 1, positions[:, None] - positions)
    return tf.nn.softmax(found)[0].numpy()


def test_at_first_each_head_forgets_at_its_own_rate_and_sees_only_its_reach():
    found = shares(OrderBias(np.random.default_rng(0), 1, heads=2, reach=1), np.ones((3, 1)))
    for head, cost in zip(found, (1 / 64, 1 / 2)):
        own = 1 / (1 + np.exp(-cost))
        np.testing.assert_allclose(head, [[1, 0, 0], [1 - own, own, 0], [0, 1 - own, own]], 1e-5)


def test_a_state_discounts_all_that_came_before_it():
    bias = OrderBias(np.random.default_rng(0), 1, heads=1, reach=9)
    bias.forget.set_weights({"kernel": np.ones((1, 1)), "bias": np.zeros(1)})
    # softplus(-50) costs nothing, and softplus(log 3) = log 4 leaves a quarter.
    found = shares(bias, [[-50], [-50], [np.log(3)], [-50]])[0]
    np.testing.assert_allclose(found[1], [0.5, 0.5, 0, 0], 1e-5)
    np.testing.assert_allclose(found[3], [0.1, 0.1, 0.4, 0.4], 1e-5)


def test_far_distances_share_a_learned_bias():
    bias = OrderBias(np.random.default_rng(0), 1, heads=1, reach=20)
    bias.learned.assign(np.arange(11.0)[:, None])
    bias.forget.bias.assign([-50])
    found = bias(tf.zeros([6, 1]), 1, tf.constant([[0, 7, 8, 11, 13, 20]]))
    np.testing.assert_allclose(found[0, 0, 0], [0, 7, 8, 8, 9, 10], atol=1e-5)


def encode(parts, wanted, history=6):
    encoder = TransformerEncoder(np.random.default_rng(0), 8, layers=2, heads=2, history=history)
    return encoder(EmbeddedStates(*map(tf.constant, parts)), tf.constant(wanted), NO_DROPOUT)


def test_a_layer_with_no_order_bias_is_keras_causal_attention():
    encoder = TransformerEncoder(np.random.default_rng(0), 8, layers=1, heads=2, history=9)
    (block,) = encoder.blocks
    block.bias.forget.bias.assign([-50, -50])  # which leaves only the causal mask
    states = PARTS[:, 0].sum(0)
    before = np.concatenate([np.zeros((1, 8), np.float32), states[:-1]])
    memory = encoder.norm(states + encoder.previous(tf.constant(before)))

    keras = tf.keras.layers.MultiHeadAttention(2, 4)
    keras(memory[None], memory[None])
    ours = [getattr(block.attention, name) for name in ("query", "key", "value", "output")]
    weights = [weight.numpy() for dense in ours for weight in (dense.kernel, dense.bias)]
    keras.set_weights([w.reshape(theirs.shape) for w, theirs in zip(weights, keras.weights)])
    read, attention = keras(
        memory[None], memory[None], use_causal_mask=True, return_attention_scores=True
    )
    hidden = block.read_norm(memory + read[0])
    expected = encoder.project(block.output_norm(hidden + block.feed_forward(hidden)))

    found = encoder(EmbeddedStates(*map(tf.constant, PARTS[:, :1])), tf.range(6), NO_DROPOUT)
    np.testing.assert_allclose(found.dialogue, expected, atol=1e-5)
    np.testing.assert_allclose(found.attention, np.mean(attention[0], 0), atol=1e-5)


@pytest.mark.parametrize("history", [1, 2, 4])
def test_one_pass_gives_a_step_what_its_own_window_would(history):
    together = encode(PARTS, [2, 10], history)
    alone = encode(PARTS[:, 1:, 5 - history : 5], [history - 1], history)
    np.testing.assert_allclose(together.dialogue[1:], alone.dialogue, atol=1e-5)


@pytest.mark.parametrize("part", range(3))
def test_each_part_of_the_oldest_state_in_the_window_counts(part):
    changed = PARTS.copy()
    changed[part, 0, 2] *= -1
    assert np.abs(encode(changed, [5], 4).dialogue - encode(PARTS, [5], 4).dialogue).max() > 1e-3
