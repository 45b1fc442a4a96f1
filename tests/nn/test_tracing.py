import gc
import weakref

import numpy as np
import pytest
import tensorflow as tf

from ted_policy.nn.attention import MultiHeadAttention
from ted_policy.nn.tracing import Compiled, Traced, without_rewriting


def test_one_trace_serves_every_size_and_keeps_the_nesting():
    traces = []

    def double(pair):
        traces.append(pair)
        return {"doubled": [2 * part for part in pair]}

    traced = Traced(double)
    for size in (1, 3):
        first, second = traced((np.ones(size), np.arange(size)))["doubled"]
        assert first.numpy().tolist() == [2] * size
        assert second.numpy().tolist() == [0, 2, 4][:size]
    assert len(traces) == 1


def test_an_update_happens_though_no_output_depends_on_it():
    total = tf.Variable(0.0)

    def add(values):
        total.assign_add(tf.reduce_sum(values))
        return (values,)

    (returned,) = Compiled(add, tf.TensorSpec([None]), updates=True)(np.float32([1, 2]))
    assert returned.tolist() == [1, 2] and total.numpy() == 3


def test_a_traced_attention_layer_leaves_no_graph_behind():
    attention, graphs = MultiHeadAttention(np.random.default_rng(0), 8, 2), []

    def attend(states):
        graphs.append(weakref.ref(states.graph))
        return attention(states, *attention.keys_and_values(states, 1), 0.0)

    Traced(attend)(np.ones((3, 8), np.float32))
    gc.collect()
    assert [graph() for graph in graphs] == [None]


def test_rewriting_is_off_only_for_a_while():
    def is_off():
        return tf.config.optimizer.get_experimental_options()["disable_meta_optimizer"]

    with pytest.raises(ZeroDivisionError), without_rewriting():
        assert is_off()
        raise ZeroDivisionError
    assert not is_off()
