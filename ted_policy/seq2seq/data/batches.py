"""Examples as padded arrays.

Shapes: B examples, S source positions, T target positions. All the responses of an example lie
one after another in its row, so that they share the encoded source and need no padding.
"""

from __future__ import annotations

from typing import Any, Mapping, NamedTuple, Sequence

import numpy as np

from ted_policy.nn.buckets import group_by_length
from ted_policy.seq2seq.data.dataset import SPEAKERS
from ted_policy.seq2seq.data.examples import GenerationExample
from ted_policy.seq2seq.data.vocabulary import END, END_OF_TURN, PAD, START, UNKNOWN, WordVocabulary


class SourceBatch(NamedTuple):
    """What the encoder reads. Each is [B, S]."""

    words: Any
    speakers: Any
    turns: Any  # the number of the turn that holds the position
    offsets: Any  # the position within that turn


class TargetBatch(NamedTuple):
    """What the decoder reads and should write. Each is [B, T]."""

    inputs: Any  # the previous word
    outputs: Any
    offsets: Any  # the position within the response
    last_seen: Any  # the last source position that the response may read


def source_arrays(
    examples: Sequence[GenerationExample],
    stand_ins: Sequence[Mapping[str, int]],
    vocabulary: WordVocabulary,
) -> SourceBatch:
    rows = []
    for example, borrowed in zip(examples, stand_ins):
        row = SourceBatch([], [], [], [])
        for number, turn in enumerate(example.turns):
            row.words.extend([*vocabulary.encode(turn.words, borrowed), END_OF_TURN])
            row.speakers.extend([SPEAKERS.index(turn.speaker)] * turn.size)
            row.turns.extend([number] * turn.size)
            row.offsets.extend(range(turn.size))
        rows.append(row)
    return SourceBatch(*map(_padded, zip(*rows)))


def target_arrays(
    examples: Sequence[GenerationExample],
    stand_ins: Sequence[Mapping[str, int]],
    vocabulary: WordVocabulary,
) -> TargetBatch:
    rows = []
    for example, borrowed in zip(examples, stand_ins):
        row = TargetBatch([], [], [], [])
        for sees, words in example.responses:
            seen = example.turns[:sees]
            copyable = {
                word: borrowed[word]
                for word in words
                if word in borrowed and any(word in turn.words for turn in seen)
            }
            ids = vocabulary.encode(words, copyable)
            row.inputs.extend([START, *ids])
            # A word that the model has no way to say counts for nothing in the loss.
            row.outputs.extend(PAD if number == UNKNOWN else number for number in [*ids, END])
            row.offsets.extend(range(len(ids) + 1))
            row.last_seen.extend([sum(turn.size for turn in seen) - 1] * (len(ids) + 1))
        rows.append(row)
    return TargetBatch(*map(_padded, zip(*rows)))


def group_by_size(
    sizes: Sequence[int], tokens: int, rng: np.random.Generator | None = None
) -> list[list[int]]:
    """Group the indices of like sizes into batches within `tokens` once padded. `rng` shuffles."""
    lengths = np.array(sizes)
    order = rng.permutation(len(sizes)) if rng else np.arange(len(sizes))
    order = order[np.argsort(lengths[order], kind="stable")]
    groups = list(group_by_length(lengths, order, tokens))
    return [groups[index] for index in rng.permutation(len(groups))] if rng else groups


def _padded(rows: Sequence[Sequence[int]]) -> np.ndarray:
    array = np.full((len(rows), max(map(len, rows))), PAD, np.int32)
    for padded, row in zip(array, rows):
        padded[: len(row)] = row
    return array
