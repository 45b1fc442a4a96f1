"""DSTC2 (Henderson, Thomson and Williams, 2014): the official tree, or the simplified files."""

from __future__ import annotations

from pathlib import PurePosixPath
from typing import Any, Iterator

from ted_policy.corpora.dialogue import (
    DEV,
    E2E,
    MODULAR,
    SYSTEM,
    TEST,
    TRAIN,
    USER,
    Corpus,
    Turn,
    state_changes,
)
from ted_policy.corpora.fields import expect, field, identifier, list_field, pair
from ted_policy.corpora.readers.collecting import DONT_CARE, Collector, locate
from ted_policy.corpora.source import File, Source, SourcePath
from ted_policy.corpora.splits import split_of_path
from ted_policy.errors import InputError

USER_TEXTS = ("transcript", "asr")
_LOG, _LABEL = "log.json", "label.json"


def read_dstc2(source: SourcePath, user_text: str = "transcript") -> Corpus:
    """Read DSTC2 from its official tree or from the simplified files.

    `user_text="asr"` takes the recogniser's best hypothesis in place of the transcript.
    """
    if user_text not in USER_TEXTS:
        raise InputError(f"The user's text is 'transcript' or 'asr', not {user_text!r}.")
    use_asr = user_text == "asr"
    with Source(source) as tree:
        calls = tree.find(r"(log|label)\.json")
        simplified = tree.find(r"data\.dstc2\.(train|dev|test)\.json")
        if calls and simplified:
            raise InputError(
                f"{source}: holds both the official calls and the simplified files. "
                "Give the folder or archive of one of them."
            )
        modes = (MODULAR, E2E) if calls else (E2E,)
        collector = Collector(Corpus("dstc2", str(source), [], modes))
        if calls:
            _read_official(tree, calls, use_asr, collector)
        elif simplified or tree.is_one_file:
            for file in sorted(simplified or tree.files, key=lambda file: file.path):
                _read_simplified(file, use_asr, collector)
        else:
            raise InputError(
                f"{source}: not DSTC2: it has no log.json and label.json, "
                "and no data.dstc2.train.json."
            )
        collector.add_values(_known_values(tree))
    return collector.finish()


def _read_simplified(file: File, use_asr: bool, collector: Collector) -> None:
    split = split_of_path(file.path)
    for number, rows in enumerate(expect(file.json(), list, file.name, "a DSTC2 file"), 1):
        where = f"{file.name}, dialogue {number}"
        turns = []
        for index, row in enumerate(expect(rows, list, where, "a dialogue"), 1):
            texts = row[:3] if isinstance(row, list) else []
            if [type(text) for text in texts] != [str] * 3:
                raise InputError(
                    f"{where}, turn {index}: should be a list that starts with the system's "
                    "text, the transcript and the recogniser's text."
                )
            turns += [Turn(SYSTEM, texts[0]), Turn(USER, texts[2 if use_asr else 1])]
        collector.add(f"{split}-{number}", split, turns)


def _read_official(tree: Source, files: list[File], use_asr: bool, collector: Collector) -> None:
    # Logs are large, and an archive is quick only in its own order. So each file is cut down
    # as it comes, and the two halves of a call meet afterwards.
    calls: dict[str, dict[str, tuple[File, list[Any]]]] = {}
    for file in files:
        kind = file.path.name.lower()
        records: list[Any] = list_field(file.json(), "turns", dict, file.name)
        if kind == _LOG:
            records = [
                _logged(record, use_asr, f"{file.name}, turn {number}")
                for number, record in enumerate(records, 1)
            ]
        calls.setdefault(file.path.parent.name, {})[kind] = (file, records)

    split_of = _listed_calls(tree, set(calls), collector)
    for name, halves in sorted(calls.items()):
        for kind in {_LOG, _LABEL} - set(halves):
            ((present, _),) = halves.values()
            raise InputError(f"{present.name}: the {kind} that belongs beside it is missing.")
        (_, logged), (file, labels) = halves[_LOG], halves[_LABEL]
        if len(logged) != len(labels):
            raise InputError(f"{file.name}: has {len(labels)} turns, but its log {len(logged)}.")
        if name in split_of:
            collector.add(name, split_of[name], list(_turns(logged, labels, file.name)))
        else:
            collector.skip(name, "unlisted", 2 * len(labels), "in none of the file lists")


def _listed_calls(tree: Source, present: set[str], collector: Collector) -> dict[str, str]:
    split_of: dict[str, str] = {}
    for split in (TRAIN, DEV, TEST):
        file = tree.companion(rf"dstc2_{split}\.flist")
        if file is None:
            continue
        names = [PurePosixPath(line.replace("\\", "/")).name for line in file.entries()]
        missing = [name for name in names if name not in present]
        if missing and len(missing) < len(names):
            raise InputError(f"{file.name}: lists the call {missing[0]}, which is missing.")
        if missing:  # the test calls are a download of their own
            collector.corpus.notes[f"listed {split} calls that the source lacks"] = len(missing)
        split_of.update(dict.fromkeys(names, split))
    if not split_of:
        raise InputError(
            f"{tree.name}: the file lists, such as scripts/config/dstc2_train.flist, are missing."
        )
    return split_of


def _logged(record: Any, use_asr: bool, where: str) -> tuple[Turn, str | None]:
    """Return a log record's system turn and, with `use_asr`, the answer the recogniser heard."""
    output = field(record, "output", dict, where)
    text = field(output, "transcript", str, where)
    names, values = set(), []
    for act, slots in _acts(output, "dialog-acts", where):
        for slot, value in slots:
            names.add(identifier(f"{act} {value if slot == 'slot' else slot}"))
            if slot not in ("slot", "count"):
                values.append((identifier(slot), value))
        if not slots:
            names.add(identifier(act))
    turn = Turn(SYSTEM, text, spans=locate(text, values), acts=tuple(sorted(names)))
    if not use_asr:
        return turn, None
    live = field(field(record, "input", dict, where), "live", dict, where)
    hypotheses = list_field(live, "asr-hyps", dict, where)  # the best comes first
    return turn, field(hypotheses[0], "asr-hyp", str, where) if hypotheses else ""


def _turns(logged: list[tuple[Turn, str | None]], labels: list[Any], name: str) -> Iterator[Turn]:
    state: dict[str, str] = {}
    for number, ((system, heard), label) in enumerate(zip(logged, labels), 1):
        where = f"{name}, turn {number}"
        text = field(label, "transcription", str, where) if heard is None else heard
        goal = {
            identifier(slot): expect(value, str, where, f"the goal '{slot}'")
            for slot, value in field(label, "goal-labels", dict, where).items()
        }
        names, entities = set(), []
        for act, slots in _acts(field(label, "semantics", dict, where), "json", where):
            requested = {identifier(f"{act} {value}") for slot, value in slots if slot == "slot"}
            names |= requested or {identifier(act)}
            # "this" stands for the slot just asked about. The goal says which.
            entities += [(identifier(s), value) for s, value in slots if s not in ("slot", "this")]
        yield system
        yield Turn(
            USER,
            text,
            spans=locate(text, [item for item in entities if item[1] != DONT_CARE]),
            acts=tuple(sorted(names)) or ("null",),
            entities=tuple(entities),
            slots=state_changes(state, goal),
        )
        state = goal


def _acts(record: Any, key: str, where: str) -> Iterator[tuple[str, list[tuple[str, str]]]]:
    for act in list_field(record, key, dict, where):
        slots = [pair(item, where, "'slots'") for item in field(act, "slots", list, where)]
        yield field(act, "act", str, where).lower(), slots


def _known_values(tree: Source) -> Iterator[str]:
    ontology = tree.companion(r"ontology_dstc2\.json|data\.dstc2\.ontology\.json")
    if ontology:
        informable = field(ontology.json(), "informable", dict, ontology.name)
        for slot in informable:
            yield from list_field(informable, slot, str, ontology.name)
    database = tree.companion(r"data\.dstc2\.db\.json")
    if database:
        for row in expect(database.json(), list, database.name, "the database"):
            for column, value in expect(row, dict, database.name, "each row").items():
                # Postcodes are stored letter by letter, as no reply writes them.
                if column != "postcode" and isinstance(value, str):
                    yield value
