"""A TensorFlow function traced once, and never again whatever the sizes of its arguments."""

from __future__ import annotations

import threading
from contextlib import contextmanager
from typing import Any, Callable, Iterator

import numpy as np
import tensorflow as tf

# At this size a GPU is slower, and its sparse products are not reproducible.
DEVICE = "/CPU:0"
# Handing hundreds of tiny operations to other threads costs more than running them in order.
EXECUTOR = "SINGLE_THREADED_EXECUTOR"


class Traced:
    """`function` as one graph, from nested arrays to nested tensors.

    `specs` has the form of its arguments. Without them it is traced at the first call, for
    arrays of those ranks and any size. `updates` says that it changes variables.
    """

    def __init__(
        self, function: Callable[..., Any], specs: tuple | None = None, updates: bool = False
    ) -> None:
        self._function, self._updates, self._lock = function, updates, threading.Lock()
        self._traced = None if specs is None else self._trace(specs)

    def __call__(self, *arguments: Any) -> Any:
        tensors = [tf.constant(array) for array in tf.nest.flatten(arguments)]
        with self._lock:  # several threads may make the first call
            if self._traced is None:
                specs = [tf.TensorSpec([None] * each.shape.rank, each.dtype) for each in tensors]
                self._traced = self._trace(tf.nest.pack_sequence_as(arguments, specs))
        return self._traced(*tensors)

    def _trace(self, specs: tuple) -> Callable[..., Any]:
        function, flat_specs = self._function, tf.nest.flatten(specs)

        def flat_function(*tensors: tf.Tensor) -> Any:
            return function(*tf.nest.pack_sequence_as(specs, tensors))

        if self._updates:
            return tf.function(flat_function, autograph=False).get_concrete_function(*flat_specs)
        # Without tf.function's checks of its arguments, which cost as much as a prediction.
        return tf.compat.v1.wrap_function(flat_function, flat_specs)


class Compiled(Traced):
    """For a policy's small network: traced now, and run on one thread of the CPU.

    It takes one nested argument of the form of `spec`, and returns arrays.
    """

    def __init__(
        self, function: Callable[[Any], tuple[tf.Tensor, ...]], spec: Any, updates: bool = False
    ) -> None:
        def on_device(argument: Any) -> tuple[tf.Tensor, ...]:
            with tf.device(DEVICE):
                return function(argument)

        with tf.experimental.function_executor_type(EXECUTOR):
            super().__init__(on_device, (spec,), updates)

    def __call__(self, *arguments: Any) -> list[np.ndarray]:
        with tf.experimental.function_executor_type(EXECUTOR):
            return [output.numpy() for output in super().__call__(*arguments)]


@contextmanager
def without_rewriting() -> Iterator[None]:
    """Run graphs as they were traced, which spares a policy a tenth of its training's time."""
    key = "disable_meta_optimizer"
    before = tf.config.optimizer.get_experimental_options()[key]
    tf.config.optimizer.set_experimental_options({key: True})
    try:
        yield
    finally:
        tf.config.optimizer.set_experimental_options({key: before})
