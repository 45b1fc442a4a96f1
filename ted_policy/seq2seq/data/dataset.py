"""Conversations to learn from, read from a corpus or from a Rasa project."""

from __future__ import annotations

import hashlib
import json
import random
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Iterator, Mapping, NamedTuple, Sequence

from ted_policy.corpora import read_corpus, resplit
from ted_policy.corpora.dialogue import DEV, SYSTEM, TRAIN, USER, Dialogue
from ted_policy.errors import InputError

FORMATS = ("dstc2", "babi", "m2m", "multiwoz", "rasa")
OPTIONS = {"user_text": ("dstc2",), "task": ("babi",), "train_split": FORMATS[:-1]}
DATABASE = "database"
SPEAKERS = (USER, SYSTEM, DATABASE)

_LEAST_TO_HOLD_OUT = 50  # fewer dialogues cannot spare a tenth, nor would it say much


class Utterance(NamedTuple):
    speaker: str  # "user", "system" or "database"
    text: str
    learn: bool = True  # False makes a system turn context only


Conversation = Sequence[Utterance]


@dataclass(frozen=True)
class Dataset:
    splits: Mapping[str, Sequence[Conversation]]
    entity_values: frozenset[str] = frozenset()  # what entity F1 looks for
    # Those that training may know of: no value that only a test set's labels give.
    training_values: frozenset[str] = frozenset()
    origin: Mapping[str, Any] = field(default_factory=dict)  # the arguments of `read_dataset`

    def split(self, name: str) -> Sequence[Conversation]:
        if not self.splits.get(name):
            found = ", ".join(split for split, held in self.splits.items() if held) or "none"
            raise InputError(
                f"{self.origin.get('source', 'The dataset')}: no '{name}' dialogue has a response "
                f"to a user. Splits that have one: {found}."
            )
        return self.splits[name]

    def with_entities(self, values: Sequence[str]) -> Dataset:
        return replace(
            self,
            entity_values=self.entity_values.union(values),
            training_values=self.training_values.union(values),
        )

    def fingerprint(self) -> str:
        content = [dict(self.splits), sorted(self.entity_values), sorted(self.training_values)]
        return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:16]


def responses(conversation: Conversation) -> Iterator[int]:
    """The positions of the turns to generate: the system's, once the user has spoken."""
    user_spoke = False
    for position, turn in enumerate(conversation):
        user_spoke = user_spoke or turn.speaker == USER
        if user_spoke and turn.speaker == SYSTEM and turn.learn and turn.text.strip():
            yield position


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
        from ted_policy.seq2seq.data.stories import read_project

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
