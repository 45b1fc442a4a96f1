"""A TensorFlow function traced once, for small networks that are called often."""

from __future__ import annotations

from typing import Any, Callable

import numpy as np
import tensorflow as tf

# At this size a GPU is slower, and its sparse products are not reproducible.
DEVICE = "/CPU:0"
# Handing hundreds of tiny operations to other threads costs more than running them in order.
EXECUTOR = "SINGLE_THREADED_EXECUTOR"


class Compiled:
    """Calls `function` on one nested argument of the form of `spec`, from arrays to arrays."""

    def __init__(
        self, function: Callable[[Any], tuple[tf.Tensor, ...]], spec: Any, updates: bool = False
    ) -> None:
        """`updates` says that it changes variables."""

        def flat_function(*tensors: tf.Tensor) -> tuple[tf.Tensor, ...]:
            with tf.device(DEVICE):
                return function(tf.nest.pack_sequence_as(spec, tensors))

        specs = tf.nest.flatten(spec)
        with tf.experimental.function_executor_type(EXECUTOR):
            if updates:
                traced = tf.function(flat_function, autograph=False)
                self._traced = traced.get_concrete_function(*specs)
            else:  # without tf.function's checks of its arguments, which cost as much as a step
                self._traced = tf.compat.v1.wrap_function(flat_function, specs)

    def __call__(self, argument: Any) -> list[np.ndarray]:
        tensors = [tf.constant(array) for array in tf.nest.flatten(argument)]
        with tf.experimental.function_executor_type(EXECUTOR):
            return [output.numpy() for output in self._traced(*tensors)]
