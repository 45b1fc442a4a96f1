import numpy as np
import pytest
import tensorflow as tf

from ted_policy.next_action.encoders.redp import OUTPUT_SCALE, REDPEncoder, skip_target
from ted_policy.next_action.encoders.redp_cell import (
    ChronoCell,
    chrono_bias,
    interpolate,
    sharpen,
    shift,
)
from ted_policy.next_action.network import EmbeddedStates
from ted_policy.nn.layers import NO_DROPOUT

WIDTH, UNITS = 8, 6
LISTEN, ASK, CHAT, REQUEST, SMALL_TALK, INFORM = np.eye(WIDTH, dtype=np.float32)[:6]
NONE = np.zeros(WIDTH, np.float32)
# (message, previous action): the bot asks, answers small talk, asks again and is answered.
DIGRESSION = [
    (NONE, NONE),
    (REQUEST, LISTEN),
    (NONE, ASK),
    (SMALL_TALK, LISTEN),
    (NONE, CHAT),
    (NONE, ASK),
    (INFORM, LISTEN),
]


def turns_of(*dialogues):
    user, action = np.transpose(np.array(dialogues), [2, 0, 1, 3])
    return EmbeddedStates(tf.constant(user), tf.constant(action), tf.constant(user * 0.5))


def new_encoder(seed=0):
    return REDPEncoder(np.random.default_rng(seed), WIDTH, UNITS, 4, shift_range=2, longest=30)


def encode(encoder, embedded):
    return encoder(embedded, tf.range(tf.size(embedded.user[..., 0])), NO_DROPOUT)


def aim(attention, at):
    """Makes an attention prefer the memories that equal `at`, and else the current position."""
    attention.key.assign(np.outer(at, [5, 0, 0, 0]).astype("f4"))
    attention.direction.assign([[1.0], [0], [0], [0]])
    attention.gain.assign(20.0)
    attention.from_hidden.assign(attention.from_hidden * 0)
    attention.from_user.kernel.assign(attention.from_user.kernel * 0)
    attention.from_user.bias.assign(attention.from_user.bias * 10)


def repeating_encoder():
    """Its output is the copy of the question, and nothing else."""
    encoder = new_encoder()
    aim(encoder.system_attention, ASK)
    encoder.project.kernel.assign(encoder.project.kernel * 0)
    return encoder


def test_the_newest_position_is_not_interpolated():
    mixed = interpolate(tf.ones([1, 3]), tf.fill([1, 3], 5.0), 0.25, tf.constant([1.0, 1, 0]))
    np.testing.assert_allclose(mixed, [[2, 2, 1]])


def test_each_dialogue_shifts_by_its_own_amount_and_nothing_wraps_around():
    weights = tf.constant([[0.1, 0.2, 0.7, 0.0]] * 2)
    moved = shift(weights, tf.constant([[0.0, 0, 1], [0.5, 0.5, 0]]))
    np.testing.assert_allclose(moved, [[0.2, 0.7, 0, 0], [0.05, 0.15, 0.45, 0.35]], atol=1e-6)


def test_sharpening_is_a_renormalised_power():
    sharp = sharpen(tf.math.log([[0.1, 0.2, 0.7]]), 2.0, tf.constant([1.0, 1, 0]))
    np.testing.assert_allclose(sharp, [[0.2, 0.8, 0]], atol=1e-6)


def test_the_user_memory_holds_only_messages_and_feeds_the_cell():
    encoder, embedded = new_encoder(), turns_of(DIGRESSION[:5])
    aim(encoder.system_attention, -ASK)  # so that no step is skipped
    aim(encoder.user_attention, REQUEST)
    first = encoder.trace(embedded, NO_DROPOUT)
    aim(encoder.user_attention, SMALL_TALK)
    second = encoder.trace(embedded, NO_DROPOUT)
    assert first.user_weights[0, 4, 1] > 0.99 and second.user_weights[0, 4, 3] > 0.99
    assert not first.user_weights[0, 4].numpy()[[0, 2]].any()
    assert np.abs(first.hidden[0, 4] - second.hidden[0, 4]).max() > 1e-3


def test_the_system_memory_holds_no_listens():
    encoder = new_encoder()
    aim(encoder.system_attention, LISTEN)
    weights = encoder.trace(turns_of(DIGRESSION[:5]), NO_DROPOUT).system_weights[0, 4].numpy()
    assert weights[[0, 1, 3]].max() < 1e-6


def test_the_copy_path_outputs_an_earlier_action_but_never_the_current_one():
    dialogue = DIGRESSION[:4]
    outputs = encode(repeating_encoder(), turns_of(dialogue)).dialogue / OUTPUT_SCALE
    np.testing.assert_allclose(outputs, [NONE, NONE, NONE, ASK], atol=1e-4)


def test_after_a_repeated_question_the_digression_is_forgotten():
    encoder = repeating_encoder()
    repeated = encoder.trace(turns_of([*DIGRESSION[:4], (NONE, ASK)]), NO_DROPOUT)
    assert repeated.skipped_to.numpy().tolist() == [[-1, -1, -1, 2, -1]]
    # Its memories and state are those that followed the first asking.
    assert repeated.user_weights[0, 4, 3] == 0
    assert repeated.system_weights[0, 4, 2] < 1e-6
    encoder.user_attention.gain.assign(0.0)  # so that only the state can differ
    direct = encoder.trace(turns_of(DIGRESSION[:3]), NO_DROPOUT)
    repeated = encoder.trace(turns_of([*DIGRESSION[:4], (NONE, ASK)]), NO_DROPOUT)
    np.testing.assert_allclose(repeated.hidden[0, 4], direct.hidden[0, 2], atol=1e-5)


@pytest.mark.parametrize(
    ("output", "weight", "target"),
    [(ASK, 0.11, 1), (ASK, 0.09, -1), (ASK + 2 * CHAT, 0.9, -1), (ASK + LISTEN, 0.9, -1)],
)
def test_a_skip_needs_attention_a_repeat_and_no_listen(output, weight, target):
    actions = tf.constant(np.array([[CHAT, ASK]]))
    found = skip_target(output[None], tf.constant([[0.0, weight]]), actions, LISTEN[None])
    assert found.numpy().tolist() == [target]


def test_chrono_bias_spans_the_dialogue():
    write, keep, *others = chrono_bias(np.random.default_rng(0), 2000, longest=41)
    assert (keep.min(), keep.max()) == pytest.approx((-1, np.log(40)), abs=0.02)
    assert (write == -keep).all() and not np.any(others)


def test_chrono_bias_is_fixed_and_keeps_a_memory_for_longer():
    def left_after_twenty_steps(longest):
        layer = ChronoCell(np.random.default_rng(0), WIDTH, 64, longest)
        assert not layer.chrono.trainable
        advance, cell = layer.stepper(), tf.ones([1, 64])
        for _ in range(20):
            _, cell = advance(tf.zeros([1, 256]), NONE[None], tf.zeros([1, 64]), cell, 1.0)
        return cell.numpy().max()

    assert left_after_twenty_steps(2) < 1e-5 and left_after_twenty_steps(200) > 0.8


@pytest.mark.parametrize("build", [new_encoder, repeating_encoder])
def test_later_states_padding_and_other_dialogues_change_nothing(build):
    padded = [*DIGRESSION[:5], (NONE, NONE), (NONE, NONE)]
    together = encode(build(), turns_of(DIGRESSION, padded))
    alone = encode(build(), turns_of(DIGRESSION[:5]))
    for start in (0, 7):
        steps = slice(start, start + 5)
        np.testing.assert_allclose(together.dialogue[steps], alone.dialogue, atol=1e-5)
        np.testing.assert_allclose(together.attention[steps, :5], alone.attention, atol=1e-5)
    np.testing.assert_allclose(np.sum(together.attention, 1), 1, atol=1e-5)


def test_every_weight_is_trained():
    encoder = new_encoder()
    with tf.GradientTape() as tape:
        loss = tf.reduce_sum(encode(encoder, turns_of(DIGRESSION)).dialogue ** 2)
    for gradient in tape.gradient(loss, encoder.trainable_variables):
        assert 0 < np.abs(gradient).max() < np.inf
