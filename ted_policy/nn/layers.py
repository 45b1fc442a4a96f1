"""Building blocks shared by the policies and the generators.

These are plain `tf.Module`s that take their sizes and a random generator up front. They are
built and traced several times faster than Keras layers, and depend on no global seed.

Shapes: B sequences, T positions, D width, H heads.
"""

from __future__ import annotations

from typing import Mapping

import numpy as np
import tensorflow as tf

from ted_policy.errors import ModelError


def variable(initial: np.ndarray, trainable: bool = True) -> tf.Variable:
    return tf.Variable(np.asarray(initial, np.float32), trainable=trainable)


def random_variable(rng: np.random.Generator, shape: tuple[int, ...], scale: float) -> tf.Variable:
    return variable(rng.standard_normal(shape, np.float32) * scale)


class Layer(tf.Module):
    """A module whose weights are named by their attribute path, such as `blocks/0/norm/gain`."""

    def named_variables(self) -> dict[str, tf.Variable]:
        found = self._flatten(predicate=lambda part: isinstance(part, tf.Variable), with_path=True)
        return {"/".join(map(str, path)): weight for path, weight in found}

    def get_weights(self) -> dict[str, np.ndarray]:
        return {name: weight.numpy() for name, weight in self.named_variables().items()}

    def set_weights(self, weights: Mapping[str, np.ndarray]) -> None:
        for name, weight in self.named_variables().items():
            if name not in weights or weights[name].shape != tuple(weight.shape):
                raise ModelError(f"The stored weights do not fit the network at '{name}'.")
            weight.assign(weights[name])


class Dropout:
    """Dropout for one forward pass: a function of `seed` (int32 [2]), and off without one."""

    def __init__(self, rate: float = 0.0, seed: tf.Tensor | None = None) -> None:
        self.rate = rate if seed is not None else 0.0
        self.training = seed is not None
        self._seed = seed
        self._uses = 0

    def __call__(self, inputs: tf.Tensor) -> tf.Tensor:
        if not self.rate:
            return inputs
        self._uses += 1
        noise = tf.raw_ops.StatelessRandomUniform(
            shape=tf.shape(inputs), seed=tf.add(self._seed, [0, self._uses])
        )
        return inputs * (tf.cast(noise >= self.rate, tf.float32) * (1 / (1 - self.rate)))


NO_DROPOUT = Dropout()


class Dense(Layer):
    """[..., inputs] -> [..., outputs]. Fastest on matrices, so flatten B and T where you can."""

    def __init__(
        self, rng: np.random.Generator, inputs: int, outputs: int, gain: float = 1.0
    ) -> None:
        super().__init__()
        self.kernel = random_variable(rng, (inputs, outputs), gain / np.sqrt(inputs))
        self.bias = variable(np.zeros(outputs))

    def __call__(self, inputs: tf.Tensor) -> tf.Tensor:
        if inputs.shape.rank == 2:
            return tf.nn.bias_add(tf.matmul(inputs, self.kernel), self.bias)
        width, outputs = self.kernel.shape
        flat = self(tf.reshape(inputs, [-1, width]))
        return tf.reshape(flat, tf.concat([tf.shape(inputs)[:-1], [outputs]], 0))


class RMSNorm(Layer):
    """Layer normalisation without centring (Zhang and Sennrich 2019), at half the cost."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.gain = variable(np.ones(width))

    def __call__(self, inputs: tf.Tensor) -> tf.Tensor:
        mean_square = tf.reduce_mean(tf.square(inputs), -1, keepdims=True)
        return inputs * tf.math.rsqrt(mean_square + 1e-6) * self.gain


class LayerNorm(RMSNorm):
    """With centring and a bias (Ba et al. 2016)."""

    def __init__(self, width: int) -> None:
        super().__init__(width)
        self.bias = variable(np.zeros(width))

    def __call__(self, inputs: tf.Tensor) -> tf.Tensor:
        return super().__call__(inputs - tf.reduce_mean(inputs, -1, keepdims=True)) + self.bias


class FeedForward(Layer):
    def __init__(self, rng: np.random.Generator, width: int, hidden: int) -> None:
        super().__init__()
        self.expand = Dense(rng, width, hidden)
        self.contract = Dense(rng, hidden, width, gain=0.5)

    def __call__(self, inputs: tf.Tensor) -> tf.Tensor:
        return self.contract(tf.nn.relu(self.expand(inputs)))


def softmax_loss(scores: tf.Tensor, right: tf.Tensor) -> tf.Tensor:
    """Cross-entropy, -(S+ - log(exp S+ + sum exp S-)). [N, L] and [N] -> [N]."""
    return tf.raw_ops.SparseSoftmaxCrossEntropyWithLogits(features=scores, labels=right).loss


def sinusoids(positions: tf.Tensor, width: int) -> tf.Tensor:
    """[N] -> [N, D] (Vaswani et al. 2017, section 3.5)."""
    channels = np.arange(width)
    rates = (10_000.0 ** (-2 * (channels // 2) / width)).astype(np.float32)
    phases = (channels % 2 * np.pi / 2).astype(np.float32)
    table = tf.sin(
        tf.range(tf.reduce_max(positions) + 1, dtype=tf.float32)[:, None] * rates + phases
    )
    return tf.gather(table, positions)
