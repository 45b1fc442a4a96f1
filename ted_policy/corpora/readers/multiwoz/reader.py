"""Finding MultiWOZ's files, in a release's layout or with one file a split."""

from __future__ import annotations

import re
from typing import Any, Iterator, List, Tuple

from ted_policy.corpora.dialogue import (
    AVAILABLE,
    BOOKED,
    DEV,
    E2E,
    MODULAR,
    NOT_AVAILABLE,
    TEST,
    TRAIN,
    UNIQUE,
    Corpus,
)
from ted_policy.corpora.fields import expect, field, list_field, object_entries
from ted_policy.corpora.readers.collecting import DONT_CARE, Collector
from ted_policy.corpora.readers.multiwoz.annotations import Exchange, read_exchanges
from ted_policy.corpora.readers.multiwoz.database import Database
from ted_policy.corpora.readers.multiwoz.delexicalising import Lexicon, kind_of
from ted_policy.corpora.readers.multiwoz.schema_guided import DIALOGUE_FILE, read_frames
from ted_policy.corpora.readers.multiwoz.turns import STATUS_SUFFIX, derive_turns
from ted_policy.corpora.source import File, Source, SourcePath, only
from ted_policy.corpora.splits import split_of_path
from ted_policy.errors import InputError

_LISTS = {DEV: "valListFile", TEST: "testListFile"}
# A dialogue's id, its split, its turns as stored, and the exchanges that they make.
_Record = Tuple[str, str, List[Any], List[Exchange]]


def read_multiwoz(source: SourcePath, db: SourcePath | None = None) -> Corpus:
    """Read MultiWOZ. `db` is the folder of the databases, if they are not with the dialogues."""
    corpus = Corpus("multiwoz", str(source), [], (MODULAR, E2E), action_per_act=True)
    collector = Collector(corpus)
    with Source(source) as tree:
        # Release 2.2 comes without databases, and its repository also holds the earlier ones.
        is_2_2 = bool(tree.find(DIALOGUE_FILE)) and not tree.find(rf"{_LISTS[DEV]}.*")
        database = None
        for name, split, log, exchanges in _release_2_2(tree) if is_2_2 else _logs(tree, corpus):
            if database is None:  # only now, so that the wrong corpus is reported as such
                database = _database(tree, db, corpus, is_optional=is_2_2)
                lexicon = Lexicon.of_database(database)
                collector.add_values(_database_values(database))
            gap = _gap(log, exchanges, "dialog_acts.json" if is_2_2 else "dialogue_acts.json")
            if gap:
                collector.skip(name, split, len(log), f"incompletely annotated: {gap}")
            else:
                collector.add(name, split, list(derive_turns(exchanges, database, lexicon)))

    corpus.dialogues.sort(key=lambda dialogue: dialogue.id)  # a JSON object has no order
    turns = (turn for dialogue in corpus.dialogues for turn in dialogue.turns)
    slots = sorted({slot for turn in turns for slot, _ in turn.slots})
    corpus.status_slots = frozenset(slot for slot in slots if slot.endswith(STATUS_SUFFIX))
    statuses = (NOT_AVAILABLE, UNIQUE, AVAILABLE, BOOKED)
    corpus.slot_values = {
        slot: statuses if slot in corpus.status_slots else (DONT_CARE,) for slot in slots
    }
    return collector.finish()


def _dialogue_files(tree: Source) -> list[File]:
    if tree.is_one_file:
        return tree.files
    whole = only(tree.find(r"data\.json"))
    parts = [only(tree.find(rf"{split}\.json")) for split in ("train", "(val|dev)", "test")]
    files = [whole] if whole else [part for part in parts if part]
    if not files:
        raise InputError(
            f"{tree.name}: not MultiWOZ: it has no data.json, no train, val or test.json, "
            "and no dialogues_001.json."
        )
    return files


def _release_2_2(tree: Source) -> Iterator[_Record]:
    acts_file = tree.companion(r"dialog_acts\.json")
    if acts_file is None:
        raise InputError(f"{tree.name}: dialog_acts.json, which holds the actions, is missing.")
    acts = expect(acts_file.json(), dict, acts_file.name, "the dialogue acts")
    for file in tree.find(DIALOGUE_FILE):
        for number, record in enumerate(expect(file.json(), list, file.name, "the dialogues"), 1):
            key = field(record, "dialogue_id", str, f"{file.name}, dialogue {number}")
            where = f"{file.name}, dialogue {_plain_id(key)}"
            turns = list_field(record, "turns", dict, where)
            own = field(acts, key, dict, acts_file.name, optional=True)
            yield _plain_id(key), split_of_path(file.path), turns, read_frames(turns, own, where)


def _logs(tree: Source, corpus: Corpus) -> Iterator[_Record]:
    files = _dialogue_files(tree)
    if tree.find(DIALOGUE_FILE):
        corpus.notes["release 2.2 left out; to convert it, give its own folder"] = 1
    is_per_split = re.fullmatch(r"(train|val|dev|test)\.json", files[0].path.name.lower())
    listed = {} if is_per_split else _listed(tree)
    separate: dict[str, Any] | None = None
    for file in files:
        for key, record in object_entries(file.text(), file.name, "a MultiWOZ file"):
            name = _plain_id(key)
            where = f"{file.name}, dialogue {name}"
            log = list_field(record, "log", dict, where)
            acts = {}
            if not any("dialog_act" in turn for turn in log):
                separate = _separate_acts(tree) if separate is None else separate
                acts = expect(separate.get(name, {}), dict, where, "its entry in the acts file")
            split = split_of_path(file.path) if is_per_split else listed.pop(name, TRAIN)
            yield name, split, log, read_exchanges(log, acts, where)
    if listed:
        corpus.notes["listed dialogues that the source lacks"] = len(listed)


def _listed(tree: Source) -> dict[str, str]:
    files = {split: tree.companion(rf"{name}(\.txt|\.json)?") for split, name in _LISTS.items()}
    if tree.is_one_file and not any(files.values()):
        return {}
    listed: dict[str, str] = {}
    for split, file in files.items():
        if file is None:
            raise InputError(f"{tree.name}: {_LISTS[split]}.txt, the {split} split, is missing.")
        # In release 2.0 these are plain lines too, though named .json.
        listed.update(dict.fromkeys(map(_plain_id, file.entries()), split))
    return listed


def _separate_acts(tree: Source) -> dict[str, Any]:
    file = tree.companion(r"dialogue_acts\.json") or tree.companion(r"system_acts\.json")
    if file is None:
        return {}
    acts = expect(file.json(), dict, file.name, "the dialogue acts")
    return {_plain_id(key): value for key, value in acts.items()}


def _database(tree: Source, db: SourcePath | None, corpus: Corpus, is_optional: bool) -> Database:
    if db is None and is_optional and not tree.find(r"\w+_db\.json"):
        corpus.notes["no databases, so status slots only tell of bookings; --db gives them"] = 1
        return Database({})
    if db is None:
        return Database.read(tree, corpus.notes)
    with Source(db) as elsewhere:
        return Database.read(elsewhere, corpus.notes)


def _database_values(database: Database) -> set[str]:
    return {
        value
        for domain, rows in database.tables.items()
        for row in rows
        for column, value in row.items()
        if kind_of(domain, column)
    }


def _gap(log: list[Any], exchanges: list[Exchange], acts_file: str) -> str:
    if len(log) % 2:
        return "the last user turn has no answer"
    if exchanges and not any(exchange.system_acts for exchange in exchanges):
        return f"no acts, inline or in {acts_file}"
    if not all(exchange.system_acts for exchange in exchanges):
        return "a system turn has no acts"
    if not all(exchange.beliefs for exchange in exchanges):
        return "a system turn has no belief state"
    return ""


def _plain_id(key: str) -> str:
    return re.sub(r"\.json$", "", key)
