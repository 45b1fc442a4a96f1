"""A dataset from a corpus or from a Rasa project."""

from __future__ import annotations

import random
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any, Iterator, Mapping, Sequence

from ted_policy.corpora import read_corpus, resplit
from ted_policy.corpora.dialogue import DEV, SYSTEM, TRAIN, USER, Corpus, Dialogue
from ted_policy.errors import InputError
from ted_policy.seq2seq.data.dataset import DATABASE, Conversation, Dataset, Utterance, responses
from ted_policy.seq2seq.data.plans import (
    Plan,
    PlannedResponse,
    from_annotations,
    placeholder,
    placeholders,
)

FORMATS = ("dstc2", "babi", "m2m", "multiwoz", "rasa")
OPTIONS = {
    "user_text": ("dstc2",),
    "task": ("babi",),
    "train_split": FORMATS[:-1],
    "conditioned": FORMATS,
}

_LEAST_TO_HOLD_OUT = 50  # fewer dialogues cannot spare a tenth, nor would it say much
_MOST_USES = 3  # of a template in stories: a greeting in every story would drown rare responses


def read_dataset(format: str, source: str | Path, **options: Any) -> Dataset:
    """Read a corpus or a Rasa project.

    `options` are `user_text` (DSTC2), `task` (bAbI) and `train_split` (any corpus).
    With `conditioned`, each response comes with its plan, and so trains a conditioned generator.
    """
    if format not in FORMATS:
        raise InputError(f"There is no format '{format}'. Choose from: {', '.join(FORMATS)}.")
    for option in options:
        if format not in OPTIONS.get(option, ()):
            raise InputError(f"The format '{format}' has no option '{option}'.")
    if format == "rasa":
        from ted_policy.seq2seq.data.stories import read_project  # which imports Rasa

        dataset = read_project(Path(source), **options)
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
    if dataset.templates:  # after holding out, since each response must be learned
        splits[TRAIN] = list(_with_templates(splits[TRAIN], dataset.templates))
    origin = {"format": format, "source": str(Path(source).resolve()), **options}
    return replace(dataset, splits=splits, origin=origin)


def _with_templates(
    stories: Sequence[Conversation], templates: Mapping[str, Sequence[str]]
) -> Iterator[Conversation]:
    """Yield the stories, and then each template as a conversation of its own."""
    uses: Counter[tuple[str, str]] = Counter()
    for story in stories:
        turns = list(story)
        for position in responses(story):
            turn = story[position]
            if isinstance(turn, PlannedResponse):
                act = turn.plan.acts[0]
                uses[act, turn.wording] += turn.wording in templates.get(act, ())
                turns[position] = turn._replace(learn=uses[act, turn.wording] <= _MOST_USES)
        yield turns
    for act, texts in templates.items():
        for text in texts:
            values = {name: placeholder(name) for name in placeholders(text)}
            yield [Utterance(USER, ""), PlannedResponse(Plan([act], values, {}), text)]


def _read_corpus(
    format: str,
    source: Path,
    train_split: str | None = None,
    conditioned: bool = False,
    **options: Any,
) -> Dataset:
    corpus = read_corpus(format, source, **options)
    if train_split:
        corpus = resplit(corpus, train_split)
    if conditioned:
        _check_annotated(corpus)
    splits: dict[str, list[Conversation]] = {}
    for dialogue in corpus.dialogues:
        splits.setdefault(dialogue.split, []).append(list(_utterances(dialogue, conditioned)))
    marked = frozenset(
        turn.text[span.start : span.end].lower()
        for dialogue in corpus.split(TRAIN)
        for turn in dialogue.turns
        for span in turn.spans
    )
    return Dataset(splits, corpus.entity_values, marked or corpus.entity_values)


def _check_annotated(corpus: Corpus) -> None:
    turns = [turn for said in corpus.dialogues for turn in said.turns if turn.speaker == SYSTEM]
    lacking = {
        "dialogue acts": not any(turn.acts for turn in turns),
        "marked values": bool(corpus.entity_values) and not any(turn.spans for turn in turns),
    }
    for what in filter(lacking.get, lacking):
        raise InputError(
            f"{corpus.source}: the system's turns have no {what}, which a conditioned generator "
            "learns from. Those of M2M and of the official DSTC2 have."
        )


def _utterances(dialogue: Dialogue, conditioned: bool) -> Iterator[Utterance | PlannedResponse]:
    for turn in dialogue.turns:
        if turn.rows:
            yield Utterance(DATABASE, " ".join(turn.rows))
        if not conditioned or turn.speaker != SYSTEM:
            yield Utterance(turn.speaker, turn.text)
        elif turn.acts:
            yield from_annotations(turn.text, turn.acts, turn.spans)
        else:
            yield Utterance(SYSTEM, turn.text, learn=False)
