import numpy as np
import tensorflow as tf

from ted_policy.nn.tracing import Compiled, Traced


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

    (returned,) = Compiled(add, tf.TensorSpec([None]))(np.float32([1, 2]))
    assert returned.tolist() == [1, 2] and total.numpy() == 3
