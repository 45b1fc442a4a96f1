"""STAR's dialogues in splits, with or without the schemas in the place of training dialogues."""

from __future__ import annotations

from pathlib import Path
from typing import Collection, Mapping, Sequence

from ted_policy.corpora.dialogue import E2E, TEST, TRAIN, Corpus, Dialogue, OperatorCorpus
from ted_policy.corpora.fields import expect
from ted_policy.corpora.readers.collecting import Collector
from ted_policy.corpora.readers.star.recordings import (
    TYPED_REPLY,
    Recording,
    read_recordings,
    slot_values,
)
from ted_policy.corpora.readers.star.schemas import read_schemas
from ted_policy.corpora.source import SourcePath
from ted_policy.errors import InputError, nearest
from ted_policy.support.files import read_json

UNHAPPY, MULTITASK = "test_unhappy", "test_multitask"
TRAINING_SHARE = 0.8


def read_star(
    source: SourcePath,
    task: str | None = None,
    schemas: SourcePath | None = None,
    happy_ids: SourcePath | None = None,
) -> Corpus:
    """Read one STAR task or all. With `schemas`, the schemas train and every dialogue tests.

    `happy_ids` is a JSON list of the happy dialogues to use; by default, all.
    """
    listed = None if happy_ids is None else read_ids(happy_ids)
    written = None if schemas is None else read_schemas(schemas)
    return star_corpus(str(source), read_recordings(source), task, written, listed)


def read_ids(path: SourcePath) -> set[int]:
    ids = expect(read_json(Path(path)), list, str(path), "a list of dialogue ids")
    return {expect(number, int, str(path), "each dialogue id") for number in ids}


def star_corpus(
    source: str,
    recordings: Sequence[Recording],
    task: str | None,
    schemas: Mapping[str, Sequence[Dialogue]] | None,
    listed: Collection[int] | None,
) -> Corpus:
    tasks = sorted({recording.task for recording in recordings} - {""})
    if task is not None and task not in tasks:
        advice = f" Did you mean '{nearest(task, tasks)}'? It has: {', '.join(tasks)}."
        raise InputError(f"{source}: has no task '{task}'.{advice if tasks else ''}")
    corpus = OperatorCorpus("star", source, [], (E2E,))
    collector = Collector(corpus)
    if schemas is not None:
        if task and task not in schemas:
            raise InputError(f"There is no schema for '{task}', only for: {', '.join(schemas)}.")
        for name in [task] if task else sorted(schemas):
            for dialogue in schemas[name]:
                collector.add(dialogue.id, TRAIN, dialogue.turns)

    # As in the published split, the ids of all tasks are cut together.
    happy = [r.number for r in recordings if r.task and r.is_happy]
    happy = sorted({number for number in happy if listed is None or number in listed})
    trained = happy[: max(int(TRAINING_SHARE * len(happy)), 1)] if schemas is None else []
    splits = {**dict.fromkeys(happy, TEST), **dict.fromkeys(trained, TRAIN)}
    for number, own_task, _, is_happy, turns in recordings:
        if task not in (None, own_task):
            continue
        if own_task and is_happy and number not in splits:
            collector.skip(str(number), TRAIN, len(turns), "happy, but not among the listed ids")
            continue
        split = MULTITASK if not own_task else splits[number] if is_happy else UNHAPPY
        collector.add(str(number), split, turns)
    typed = sum(TYPED_REPLY in turn.acts for item in corpus.dialogues for turn in item.turns)
    if typed:
        corpus.notes[f"freely typed replies, which all became utter_{TYPED_REPLY}"] = typed
    corpus.slot_values = slot_values(corpus.dialogues)
    return collector.finish()
