"""A network traced once for prediction, with its candidates embedded once."""

from __future__ import annotations

from functools import cached_property
from typing import Iterator, Sequence

import numpy as np
import tensorflow as tf

from ted_policy.features.batching import Bags, Dialogues, Packer
from ted_policy.features.examples import Example
from ted_policy.next_action.network import (
    DIALOGUES_SPEC,
    DialogueNetwork,
    similarities,
)
from ted_policy.nn.buckets import group_by_length
from ted_policy.nn.tracing import Compiled

STATES_A_BATCH = 512


class Scorer:
    """Runs a network over examples, in batches of bounded size."""

    def __init__(self, network: DialogueNetwork, labels: Bags) -> None:
        self._network = network
        self._labels = labels
        self._embedded = tf.Variable(network.embed_labels(labels), trainable=False)

    @cached_property
    def _score(self) -> Compiled:
        """Traced on first use: where the guard follows every story, training never scores."""
        network, embedded = self._network, self._embedded

        def score(dialogues: Dialogues) -> tuple[tf.Tensor, tf.Tensor]:
            encoded = network(dialogues)
            return similarities(encoded.dialogue, embedded), encoded.attention

        return Compiled(score, DIALOGUES_SPEC)

    def refresh(self) -> None:
        """Embed the candidates again, after the weights have changed."""
        self._embedded.assign(self._network.embed_labels(self._labels))

    def __call__(
        self, examples: Sequence[Example], pack: Packer
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """For each example in order, similarities [K, L] and attention [K, padded T]."""
        lengths = np.array([len(example.rows) for example in examples])
        for group in group_by_length(lengths, np.arange(len(examples)), STATES_A_BATCH):
            scores, attention = self._score(pack([examples[index] for index in group]))
            start = 0
            for index in group:
                end = start + len(examples[index].positions)
                yield scores[start:end], attention[start:end]
                start = end
