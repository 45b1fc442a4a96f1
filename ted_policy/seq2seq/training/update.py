"""The arithmetic of training: batches, one update, the loss on held-out examples."""

from __future__ import annotations

from typing import Sequence

import numpy as np
import tensorflow as tf

from ted_policy.nn.adam import Adam
from ted_policy.nn.layers import Dropout
from ted_policy.nn.tracing import Traced
from ted_policy.seq2seq.data.batches import (
    SourceBatch,
    TargetBatch,
    group_by_size,
    source_arrays,
    target_arrays,
)
from ted_policy.seq2seq.data.distraction import Distractor
from ted_policy.seq2seq.data.examples import GenerationExample
from ted_policy.seq2seq.data.vocabulary import PAD, STAND_INS, WordHider
from ted_policy.seq2seq.generator import Generator
from ted_policy.seq2seq.settings import Settings


def scheduled_learning_rate(settings: Settings, number: int, share_done: float) -> float:
    """Return the learning rate of update `number`, counted from 1."""
    warmup = settings.warmup_steps
    if settings.schedule == "noam":  # Vaswani et al. 2017, equation 3
        factor = settings.width**-0.5 * min(number**-0.5, number * warmup**-1.5)
    else:
        factor = min(number / warmup, 1.0) * max(1.0 - share_done, 0.01)
    return settings.learning_rate * factor


class GeneratorUpdater:
    """Updates a generator's weights, a batch at a time.

    Batches and dropout depend only on the seed and the update's number, so a resumed run is the
    same.
    """

    def __init__(
        self, generator: Generator, examples: Sequence[GenerationExample], hider: WordHider
    ) -> None:
        self._settings = settings = generator.settings
        self._network, self._vocabulary = generator.network, generator.vocabulary
        self._examples, self._hider = examples, hider
        self._generator = generator
        self._distract = Distractor(examples, self._vocabulary.words, settings.hide_rate)
        self._sizes = _sizes(examples)
        self._epoch, self._groups = 0, self._shuffled(0)
        self.updates_an_epoch = len(self._groups)
        # Dividing by each batch's own count would make words count more in batches of few.
        self._words_an_update = sum(example.target_size for example in examples) / len(self._groups)
        self.optimizer = Adam(
            self._network.trainable_variables, (settings.beta1, settings.beta2), settings.epsilon
        )
        self._update = Traced(self._traced_update, updates=True)
        self._loss = Traced(lambda *batch: tf.reduce_sum(self._network.losses(*batch)[0]))

    def update(self, number: int, learning_rate: float) -> float:
        """Make update `number`, counted from 0, and return its loss."""
        epoch, index = divmod(number, self.updates_an_epoch)
        if epoch != self._epoch:
            self._epoch, self._groups = epoch, self._shuffled(epoch)
        rng = np.random.default_rng([self._settings.seed, epoch, index + 1])
        examples = [self._examples[row] for row in self._groups[index]]
        if self._generator.repertoire:
            examples = [self._distract(example, rng) for example in examples]
        batch = self._arrays(examples, rng)
        seed = np.array([rng.integers(2**31), 0], np.int32)
        return float(self._update(*batch, seed, np.float32(learning_rate))) / _word_count(batch[1])

    def loss(self, examples: Sequence[GenerationExample]) -> float:
        """Return the mean cross-entropy of `examples`, in nats a word."""
        total, words = 0.0, 0
        for group in group_by_size(_sizes(examples), 2048):
            source, target = self._arrays([examples[index] for index in group])
            total += float(self._loss(source, target))
            words += _word_count(target)
        return total / words

    def _shuffled(self, epoch: int) -> list[list[int]]:
        rng = np.random.default_rng([self._settings.seed, epoch, 0])
        return group_by_size(self._sizes, self._settings.batch_tokens, rng)

    def _arrays(
        self, examples: Sequence[GenerationExample], rng: np.random.Generator | None = None
    ) -> tuple[SourceBatch, TargetBatch]:
        stand_ins = [self._stand_ins(example, rng) for example in examples]
        return (
            source_arrays(examples, stand_ins, self._vocabulary),
            target_arrays(examples, stand_ins, self._vocabulary),
        )

    def _stand_ins(
        self, example: GenerationExample, rng: np.random.Generator | None
    ) -> dict[str, int]:
        if rng is None or not self._generator.copies_new_words:
            return self._generator.stand_ins(example)
        order = rng.permutation(STAND_INS).tolist()
        return self._vocabulary.stand_ins(example, self._hider.choose(example, rng), order)

    def _traced_update(
        self, source: SourceBatch, target: TargetBatch, seed: tf.Tensor, learning_rate: tf.Tensor
    ) -> tf.Tensor:
        dropout = Dropout(self._settings.dropout, seed)
        with tf.GradientTape() as tape:
            losses, ponder = self._network.losses(source, target, dropout)
            total = tf.reduce_sum(losses)
            objective = total / self._words_an_update + self._settings.ponder_cost * ponder
        self.optimizer.minimize(objective, tape, learning_rate)
        return total


def _sizes(examples: Sequence[GenerationExample]) -> list[int]:
    return [max(example.source_size, example.target_size) for example in examples]


def _word_count(target: TargetBatch) -> int:
    return int(np.sum(target.outputs != PAD))
