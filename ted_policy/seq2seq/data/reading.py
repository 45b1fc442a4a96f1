"""A dataset from a corpus or from a Rasa project."""

from __future__ import annotations

import random
from dataclasses import replace
from pathlib import Path
from typing import Any, Iterator

from ted_policy.corpora import read_corpus, resplit
from ted_policy.corpora.dialogue import DEV, TRAIN, Dialogue
from ted_policy.errors import InputError
from ted_policy.seq2seq.data.dataset import DATABASE, Conversation, Dataset, Utterance, responses

FORMATS = ("dstc2", "babi", "m2m", "multiwoz", "rasa")
OPTIONS = {"user_text": ("dstc2",), "task": ("babi",), "train_split": FORMATS[:-1]}

_LEAST_TO_HOLD_OUT = 50  # fewer dialogues cannot spare a tenth, nor would it say much


def read_dataset(format: str, source: str | Path, **options: Any) -> Dataset:
    """Read a corpus or a Rasa project.

    `options` are `user_text` (DSTC2), `task` (bAbI) and `train_split` (any corpus).
    """
    if format not in FORMATS:
        raise InputError(f"There is no format '{format}'. Choose from: {', '.join(FORMATS)}.")
    for option in options:
        if format not in OPTIONS.get(option, ()):
            raise InputError(f"The format '{format}' has no option '{option}'.")
    if format == "rasa":
        from ted_policy.seq2seq.data.stories import read_project  # which imports Rasa

        dataset = read_project(Path(source))
    else:
        dataset = _read_corpus(format, Path(source), **options)

    splits = {
        name: [conversation for conversation in held if list(responses(conversation))]
        for name, held in dataset.splits.items()
    }
    if not splits.get(DEV) and len(splits.get(TRAIN, ())) >= _LEAST_TO_HOLD_OUT:
        shuffled = random.Random(0).sample(splits[TRAIN], len(splits[TRAIN]))
        tenth = len(shuffled) // 10
        splits.update({DEV: shuffled[:tenth], TRAIN: shuffled[tenth:]})
    origin = {"format": format, "source": str(Path(source).resolve()), **options}
    return replace(dataset, splits=splits, origin=origin)


def _read_corpus(
    format: str, source: Path, train_split: str | None = None, **options: Any
) -> Dataset:
    corpus = read_corpus(format, source, **options)
    if train_split:
        corpus = resplit(corpus, train_split)
    splits: dict[str, list[Conversation]] = {}
    for dialogue in corpus.dialogues:
        splits.setdefault(dialogue.split, []).append(list(_utterances(dialogue)))
    marked = frozenset(
        turn.text[span.start : span.end].lower()
        for dialogue in corpus.split(TRAIN)
        for turn in dialogue.turns
        for span in turn.spans
    )
    return Dataset(splits, corpus.entity_values, marked or corpus.entity_values)


def _utterances(dialogue: Dialogue) -> Iterator[Utterance]:
    for turn in dialogue.turns:
        if turn.rows:
            yield Utterance(DATABASE, " ".join(turn.rows))
        yield Utterance(turn.speaker, turn.text)
