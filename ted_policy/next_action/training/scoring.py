"""Running a network over many examples, in batches of bounded size."""

from __future__ import annotations

from typing import Iterator, Sequence

import numpy as np

from ted_policy.features.batching import Packer, group_by_length
from ted_policy.features.examples import Example
from ted_policy.next_action.scorer import Scorer

STATES_A_BATCH = 512


def score_examples(
    scorer: Scorer, pack: Packer, examples: Sequence[Example]
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each example in order, similarities [K, L] and attention [K, padded T]."""
    lengths = np.array([len(example.rows) for example in examples])
    for group in group_by_length(lengths, np.arange(len(examples)), STATES_A_BATCH):
        scores, attention = scorer(pack([examples[index] for index in group]))
        start = 0
        for index in group:
            end = start + len(examples[index].places)
            yield scores[start:end], attention[start:end]
            start = end


def softmax(scores: np.ndarray) -> np.ndarray:
    powers = np.exp(scores - scores.max(-1, keepdims=True))
    return powers / powers.sum(-1, keepdims=True)
