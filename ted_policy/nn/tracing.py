"""A TensorFlow function traced once, and never again whatever the sizes of its arguments."""

from __future__ import annotations

import threading
from typing import Any, Callable

import numpy as np
import tensorflow as tf

# At this size a GPU is slower, and its sparse products are not reproducible.
DEVICE = "/CPU:0"


class Traced:
    """`function` as one graph, from nested arrays to nested tensors.

    `specs` has the form of its arguments. Without them it is traced at the first call, for
    arrays of those ranks and any size. `optimize` lets TensorFlow rewrite the graph at the first
    call, which pays only for one that then runs for minutes.
    """

    _executor = ""  # TensorFlow's default

    def __init__(
        self, function: Callable[..., Any], specs: tuple | None = None, optimize: bool = False
    ) -> None:
        self._function, self._lock = function, threading.Lock()
        config = tf.compat.v1.ConfigProto(allow_soft_placement=True)
        config.graph_options.rewrite_options.disable_meta_optimizer = not optimize
        self._config = config.SerializeToString()
        self._graph = None if specs is None else self._trace(specs)

    def __call__(self, *arguments: Any) -> Any:
        arrays = tf.nest.flatten(arguments)
        with self._lock:  # several threads may make the first call
            if self._graph is None:
                specs = [tf.TensorSpec([None] * len(array.shape), array.dtype) for array in arrays]
                self._graph = self._trace(tf.nest.pack_sequence_as(arguments, specs))
        # Calling the graph itself would check the arguments, which costs as much as a prediction.
        graph = self._graph
        outputs = tf.raw_ops.StatefulPartitionedCall(
            args=[*arrays, *graph.captured_inputs],
            Tout=[output.dtype for output in graph.outputs],
            f=graph.name,
            config_proto=self._config,
            executor_type=self._executor,
        )
        return tf.nest.pack_sequence_as(graph.structured_outputs, outputs)

    def _trace(self, specs: tuple) -> Any:
        function = self._function

        def flat_function(*tensors: tf.Tensor) -> Any:
            return function(*tf.nest.pack_sequence_as(specs, tensors))

        traced = tf.function(flat_function, autograph=False)
        return traced.get_concrete_function(*tf.nest.flatten(specs))


class Compiled(Traced):
    """For a policy's small network: traced now, and run on one thread of the CPU.

    It takes one nested argument of the form of `spec`, and returns arrays.
    """

    # Handing hundreds of tiny operations to other threads costs more than running them in order.
    _executor = "SINGLE_THREADED_EXECUTOR"

    def __init__(self, function: Callable[[Any], tuple[tf.Tensor, ...]], spec: Any) -> None:
        def on_device(argument: Any) -> tuple[tf.Tensor, ...]:
            with tf.device(DEVICE):
                return function(argument)

        super().__init__(on_device, (spec,))

    def __call__(self, *arguments: Any) -> list[np.ndarray]:
        return [output.numpy() for output in super().__call__(*arguments)]
