"""`as_published`: each part of the papers' networks and training."""

from collections import Counter

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st

from ted_policy import LSTMPolicy, REDPPolicy, TransformerPolicy
from ted_policy.next_action.encoders.redp import copy_loss
from ted_policy.next_action.encoders.stacked import StackedTransformerEncoder
from ted_policy.next_action.features.vocabulary import Vocabulary, name_bag
from ted_policy.next_action.network import EmbeddedStates
from ted_policy.next_action.training import published, sampled_update
from ted_policy.next_action.training.published import balanced_order
from ted_policy.next_action.training.sampled_update import (
    dot_product_loss,
    margin_loss,
    with_negatives,
)
from ted_policy.nn.layers import NO_DROPOUT, sinusoids
from tests.policies.bots import Bot, train

BOT = Bot(
    [
        "/tea utter_ask_size /small utter_tea",
        "/coffee utter_ask_size /small utter_coffee /thanks utter_welcome",
    ]
)
STATES = np.random.default_rng(1).standard_normal((1, 5, 8), np.float32)


def encoder(layers):
    return StackedTransformerEncoder(np.random.default_rng(0), 8, layers, heads=2, outputs=20)


def encode(network, states):
    parts = EmbeddedStates(tf.constant(states), *[tf.zeros_like(states)] * 2)
    return network(parts, tf.range(states.shape[1]), NO_DROPOUT)


def test_attention_is_unidirectional():
    changed = np.concatenate([STATES[:, :3], -STATES[:, 3:]], 1)
    before, after = (encode(encoder(2), states) for states in (STATES, changed))
    np.testing.assert_allclose(before.dialogue[:3], after.dialogue[:3], atol=1e-6)
    assert not np.triu(before.attention, 1).any()


def test_position_encodings_tell_equal_states_apart():
    # Without them every value would be the same, and so would any mean of the values.
    dialogue = encode(encoder(1), np.zeros_like(STATES)).dialogue.numpy()
    assert np.abs(np.diff(dialogue, axis=0)).max(1).min() > 0.01


def test_each_layer_attends_to_the_one_below(monkeypatch):
    network, seen = encoder(2), {}
    lower, upper = network.blocks
    project = upper.attention.keys_and_values

    def noting(memory, batch):
        seen["memory"] = memory
        return project(memory, batch)

    monkeypatch.setattr(upper.attention, "keys_and_values", noting)
    encode(network, np.zeros_like(STATES))
    below, _ = lower(sinusoids(tf.range(5), 8), 1, None, NO_DROPOUT)
    np.testing.assert_allclose(seen["memory"], upper.attention_norm(below), atol=1e-6)


def test_a_name_is_a_binary_bag_of_its_tokens():
    bag = name_bag("action", "utter_ask_city")
    vocabulary = Vocabulary(sorted(bag), {}).of_tokens_alone()
    assert vocabulary.names == ["action~ask", "action~city", "action~utter"]
    assert Vocabulary(**vocabulary.to_json()).columns(bag)[1] == [1, 1, 1]


def test_the_dot_product_loss_is_equation_one():
    loss = dot_product_loss(tf.constant([[2.0, 0.5, -1.0]]))
    assert float(loss[0]) == pytest.approx(-(2 - np.log(np.exp([2, 0.5, -1]).sum())), 1e-5)


def test_the_margin_loss_has_both_margins_and_keeps_actions_apart():
    labels = tf.constant([[[1.0, 0], [0.6, 0.8], [0, 1]], [[1, 0], [0, 1], [-1, 0]]])
    cosines = tf.constant([[0.5, 0.3, 0.6], [0.9, 0.2, -0.5]])
    loss = margin_loss(cosines, labels, tf.constant([2.0, 1]))
    np.testing.assert_allclose(loss, [2 * (0.3 + 0.4) + 0.8 * 0.6, 0], atol=1e-6)


def test_only_a_step_that_skips_has_a_copy_loss():
    now, then = tf.constant([[2.0, 0], [2, 0]]), tf.constant([[3.0, 4], [3, 4]])
    loss = copy_loss(tf.constant([True, False]), (now, then), (now, now))
    np.testing.assert_allclose(loss, [0.4, 0], atol=1e-6)


@settings(max_examples=20, derandomize=True, deadline=None)
@given(st.integers(2, 50))
def test_negatives_are_other_labels(labels):
    right = np.arange(labels)
    sampled = with_negatives(right, labels, np.random.default_rng(0))
    assert sampled.shape == (labels, 21) and (sampled[:, 0] == right).all()
    assert (sampled[:, 1:] != right[:, None]).all() and sampled.max() < labels


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.lists(st.integers(0, 4), min_size=1, max_size=40))
def test_a_balanced_epoch_leaves_no_dialogue_out(classes):
    assert set(balanced_order(classes, np.random.default_rng(0))) == set(range(len(classes)))


def test_a_rare_class_is_repeated_and_spread_over_the_epoch():
    order = balanced_order([0] * 31 + [1], np.random.default_rng(0))
    assert Counter(order.tolist()).most_common(2)[0] == (31, 4)  # sqrt(1 * 16)
    assert all(31 in half for half in np.array_split(order, 2))


def test_batches_grow_and_each_dialogue_weighs_the_same(tmp_path, monkeypatch):
    batches = []

    def note(self, examples, learning_rate):
        batches.append([example.weights.sum() for example in examples])
        steps = sum(len(example.labels) for example in examples)
        return np.zeros(steps), np.ones(steps, bool)

    monkeypatch.setattr(sampled_update.SampledUpdater, "__init__", lambda *_: None)
    monkeypatch.setattr(sampled_update.SampledUpdater, "__call__", note)
    bot = Bot([f"/ask_{n} utter_{n}" + " /more utter_more" * (n % 3) for n in range(32)])
    train(LSTMPolicy, bot, tmp_path, as_published=True, max_epochs=2, balance_actions=False)
    assert [len(batch) for batch in batches] == [8, 8, 8, 8, 32]
    np.testing.assert_allclose(np.concatenate(batches), 1, 1e-6)


@pytest.mark.parametrize("kind", [TransformerPolicy, LSTMPolicy, REDPPolicy])
def test_it_learns_stories_and_is_stored_exactly(kind, tmp_path, monkeypatch):
    monkeypatch.setattr(published, "EPOCHS", (100, 100))
    trained = train(kind, BOT, tmp_path, as_published=True, abstain=False, step_size=0.01)
    for drink in ("tea", "coffee"):
        line = f"/{drink} utter_ask_size /small"
        assert trained.next_action(line) == f"utter_{drink}"
        assert (trained.scores(line) == trained.scores(line, policy=trained.fresh)).all()
    network = trained.policy.model.predictor.network
    widths = {name: table.shape[1] for name, table in network.tables().items()}
    # REDP shares one table between the previous action and the candidates. TED does not.
    separate = {"embeddings": 64, "label_embeddings": 20}
    assert widths == ({"embeddings": 20} if kind is REDPPolicy else separate)
    assert network.recap is None and trained.policy.summary.epochs == 100
