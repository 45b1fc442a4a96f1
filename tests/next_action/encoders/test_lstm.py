import numpy as np
import pytest
import tensorflow as tf

from ted_policy.next_action.encoders.lstm import LSTMEncoder
from ted_policy.next_action.network import EmbeddedStates
from ted_policy.nn.layers import NO_DROPOUT

PARTS = np.random.default_rng(1).standard_normal((3, 2, 6, 8), np.float32)


def encode(parts, wanted):
    encoder = LSTMEncoder(np.random.default_rng(0), width=8, units=5)
    return encoder(EmbeddedStates(*map(tf.constant, parts)), tf.constant(wanted), NO_DROPOUT)


def test_later_states_and_other_dialogues_change_nothing():
    together, alone = encode(PARTS, [7, 9]), encode(PARTS[:, 1:, :4], [1, 3])
    np.testing.assert_allclose(together.dialogue, alone.dialogue, atol=1e-5)


@pytest.mark.parametrize("part", range(3))
def test_each_part_of_the_first_state_reaches_the_last(part):
    changed = PARTS.copy()
    changed[part, 0, 0] *= -1
    assert np.abs(encode(changed, [5]).dialogue - encode(PARTS, [5]).dialogue).max() > 1e-3


def test_it_reports_no_attention():
    np.testing.assert_array_equal(encode(PARTS, [0, 5, 7]).attention, np.zeros((3, 6)))
