"""M2M's simulated dialogues, sim-M and sim-R (Shah et al., 2018)."""

from __future__ import annotations

from collections import Counter
from pathlib import PurePath
from typing import Any, Iterator

from ted_policy.corpora.dialogue import (
    E2E,
    MODULAR,
    SYSTEM,
    USER,
    Corpus,
    Span,
    Turn,
    state_changes,
)
from ted_policy.corpora.fields import expect, field, identifier, list_field
from ted_policy.corpora.readers.collecting import Collector
from ted_policy.corpora.source import File, Source, SourcePath
from ted_policy.corpora.splits import split_of_path
from ted_policy.errors import InputError

# The repository's third corpus, whose 120,000 dialogues are made from templates.
_GENERATED = "sim-GEN"


def read_m2m(source: SourcePath) -> Corpus:
    """Read sim-M or sim-R, or both from a folder that holds both."""
    collector = Collector(Corpus("m2m", str(source), [], (MODULAR, E2E)))
    notes = collector.corpus.notes
    with Source(source, sealed=_GENERATED) as tree:
        files = tree.files if tree.is_one_file else tree.find(r"(train|dev|test)\.json")
        files = [file for file in files if not _is_generated(file)]
        if any(map(_is_generated, tree.files)):
            if not files:
                raise InputError(f"{source}: holds only {_GENERATED}. Give sim-M or sim-R.")
            notes[f"{_GENERATED} left out, as only sim-M and sim-R are read"] = 1
        if not files:
            raise InputError(f"{source}: not M2M: it has no train.json, dev.json or test.json.")
        for file in sorted(files, key=lambda file: file.path):
            records = expect(file.json(), list, file.name, "an M2M file")
            for number, record in enumerate(records, 1):
                name = field(record, "dialogue_id", str, f"{file.name}, dialogue {number}")
                turns = list(_turns(record, f"{file.name}, dialogue {name}", notes))
                collector.add(name, split_of_path(file.path), turns)
    return collector.finish()


def _is_generated(file: File) -> bool:
    return _GENERATED.lower() in map(str.lower, PurePath(file.name).parent.parts)


def _turns(dialogue: Any, place: str, notes: Counter[str]) -> Iterator[Turn]:
    state: dict[str, str] = {}
    for number, record in enumerate(list_field(dialogue, "turns", dict, place), 1):
        where = f"{place}, turn {number}"
        if number > 1 or record.get("system_utterance"):
            text, spans = _utterance(record, "system_utterance", where, notes)
            acts = {
                _name(f"{field(act, 'type', str, where)} {field(act, 'slot', str, where, True)}")
                for act in list_field(record, "system_acts", dict, where)
            }
            yield Turn(SYSTEM, text, spans=spans, acts=tuple(sorted(acts)))

        text, spans = _utterance(record, "user_utterance", where, notes)
        types = [field(act, "type", str, where) for act in field(record, "user_acts", list, where)]
        types += list_field(record, "user_intents", str, where, optional=True)
        new_state = {
            _name(field(item, "slot", str, where)): field(item, "value", str, where)
            for item in list_field(record, "dialogue_state", dict, where)
        }
        yield Turn(
            USER,
            text,
            spans=spans,
            acts=tuple(sorted(set(map(_name, types)))),
            entities=tuple((span.entity, span.value) for span in spans),
            slots=state_changes(state, new_state),
        )
        state = new_state


def _utterance(
    record: Any, key: str, where: str, notes: Counter[str]
) -> tuple[str, tuple[Span, ...]]:
    utterance = field(record, key, dict, where)
    text = field(utterance, "text", str, where)
    slots = list_field(utterance, "slots", dict, where)
    spans = []
    for slot in slots:
        try:
            spans.append(_span(slot, text, _token_offsets(text, utterance, where), where))
        except InputError as error:
            notes[f"annotation left out: {error}"] += 1
    return text, tuple(sorted(spans))


def _span(slot: Any, text: str, offsets: list[tuple[int, int]], where: str) -> Span:
    first, stop = field(slot, "start", int, where), field(slot, "exclusive_end", int, where)
    if not 0 <= first < stop <= len(offsets):
        raise InputError(f"{where}: a slot spans tokens {first} to {stop} of {len(offsets)}.")
    start, end = offsets[first][0], offsets[stop - 1][1]
    return Span(start, end, _name(field(slot, "slot", str, where)), text[start:end])


def _token_offsets(text: str, utterance: Any, where: str) -> list[tuple[int, int]]:
    offsets, end = [], 0
    for token in list_field(utterance, "tokens", str, where):
        start = text.find(token, end)
        if start < 0:
            raise InputError(f"{where}: the token {token!r} is not in the text {text!r}.")
        end = start + len(token)
        offsets.append((start, end))
    return offsets


def _name(text: str) -> str:
    return identifier(text.lower())
