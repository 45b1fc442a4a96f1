"""Adam with gradient clipping, as one fused update a variable."""

from __future__ import annotations

from typing import Sequence

import numpy as np
import tensorflow as tf

from ted_policy.nn.layers import Layer, variable


class Adam(Layer):
    """Keras's optimizer takes longer to trace than a small bot takes to train.

    Its moments are weights of this layer, so `get_weights` checkpoints them.
    """

    def __init__(
        self,
        weights: Sequence[tf.Variable],
        betas: tuple[float, float] = (0.9, 0.98),
        epsilon: float = 1e-8,
        max_norm: float = 1.0,
    ) -> None:
        super().__init__()
        self._weights = lambda: weights  # behind a function, so that they are not tracked as ours
        self.betas, self.epsilon, self.max_norm = betas, epsilon, max_norm
        self.means = [variable(np.zeros(weight.shape), False) for weight in weights]
        self.squares = [variable(np.zeros(weight.shape), False) for weight in weights]
        self.updates = variable(np.zeros(()), False)

    def minimize(self, loss: tf.Tensor, tape: tf.GradientTape, learning_rate: tf.Tensor) -> None:
        weights = self._weights()
        gradients = tape.gradient(loss, weights, unconnected_gradients="zero")
        gradients = [tf.convert_to_tensor(gradient) for gradient in gradients]
        norm = tf.sqrt(2 * tf.add_n([tf.nn.l2_loss(gradient) for gradient in gradients]))
        shrink = self.max_norm / tf.maximum(norm, self.max_norm)
        updates = self.updates.assign_add(1.0)
        beta1, beta2, epsilon = map(tf.constant, (*self.betas, self.epsilon))
        beta1_power, beta2_power = beta1**updates, beta2**updates
        for weight, mean, square, gradient in zip(weights, self.means, self.squares, gradients):
            tf.raw_ops.ResourceApplyAdam(
                var=weight.handle,
                m=mean.handle,
                v=square.handle,
                beta1_power=beta1_power,
                beta2_power=beta2_power,
                lr=learning_rate,
                beta1=beta1,
                beta2=beta2,
                epsilon=epsilon,
                grad=tf.raw_ops.Mul(x=gradient, y=shrink),
            )
