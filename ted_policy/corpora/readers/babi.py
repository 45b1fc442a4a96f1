"""The dialog bAbI tasks (Bordes, Boureau and Weston, 2017)."""

from __future__ import annotations

import re
from typing import Iterator

from ted_policy.corpora.dialogue import (
    AVAILABLE,
    E2E,
    NOT_AVAILABLE,
    SYSTEM,
    UNIQUE,
    USER,
    Corpus,
    Turn,
    status_of,
)
from ted_policy.corpora.readers.collecting import Collector
from ted_policy.corpora.source import File, Source, SourcePath
from ted_policy.corpora.splits import split_of_path
from ted_policy.errors import InputError

STATUS_SLOT = "database_status"
_TASK_FILE = r"dialog-babi-task(\d)-.*-(?:trn|dev|tst|tst-oov)\.txt"
_NUMBERED = re.compile(r"(\d{1,9})(?: |(?=\t))(.*)")
_ROW = re.compile(r"(\S+) (R_\w+) +(.+)|api_call no result")


def read_babi(source: SourcePath, task: int | None = None) -> Corpus:
    """Read one task. `task` is needed only where the source holds several."""
    corpus = Corpus(
        "babi",
        str(source),
        [],
        (E2E,),
        slot_values={STATUS_SLOT: (NOT_AVAILABLE, UNIQUE, AVAILABLE)},
        status_slots=frozenset({STATUS_SLOT}),
    )
    collector = Collector(corpus)
    with Source(source) as tree:
        task, files = _files_of_task(tree, task)
        for file in files:
            split = split_of_path(file.path)
            if file.path.stem.lower().endswith("-oov"):
                split += "_oov"
            for number, lines in enumerate(_dialogues(file), 1):
                collector.add(f"{split}-{number}", split, _turns(lines, collector))
        own_base = r"dialog-babi-task6-.*kb\.txt" if task == 6 else r"dialog-babi-kb-all\.txt"
        knowledge_base = tree.companion(own_base)
        for line in knowledge_base.entries() if knowledge_base else ():
            collector.add_values(_row_values(" ".join(line.split()[1:])))
    return collector.finish()


def _files_of_task(tree: Source, task: int | None) -> tuple[int | None, list[File]]:
    by_task: dict[int, list[File]] = {}
    for file in sorted(tree.files, key=lambda file: file.path):
        match = re.fullmatch(_TASK_FILE, file.path.name.lower())
        if match:
            by_task.setdefault(int(match[1]), []).append(file)
    if not by_task and tree.is_one_file:
        return task, tree.files
    if not by_task:
        raise InputError(
            f"{tree.name}: not dialog bAbI: it has no file named like "
            "dialog-babi-task5-full-dialogs-trn.txt."
        )
    if task is None and len(by_task) == 1:
        task = min(by_task)
    if task not in by_task:
        tasks = ", ".join(map(str, sorted(by_task)))
        raise InputError(f"{tree.name}: holds these tasks: {tasks}. Choose one with --task.")
    return task, by_task[task]


def _dialogues(file: File) -> Iterator[list[str]]:
    """Yield each dialogue's lines without their numbers, which start at 1 in every dialogue."""
    lines: list[str] = []
    for number, line in enumerate(file.text().split("\n"), 1):
        if not line.strip():
            continue
        where = f"{file.name}, line {number}"
        match = _NUMBERED.fullmatch(line.lstrip())
        if not match:
            raise InputError(f"{where}: not dialog bAbI, whose lines start with a number.")
        if int(match[1]) == 1 and lines:
            yield lines
            lines = []
        if int(match[1]) != len(lines) + 1:
            raise InputError(f"{where}: is numbered {match[1]}, but {len(lines) + 1} comes next.")
        content = match[2]
        if "\t" not in content.rstrip() and _ROW.fullmatch(content.strip()):
            content = content.strip()
        elif "\t" not in content or content.rstrip().count("\t") > 1:
            raise InputError(
                f"{where}: is neither a database row nor two texts with one tab between them."
            )
        lines.append(content)
    if not lines:
        raise InputError(f"{file.name}: is empty.")
    yield lines


def _turns(lines: list[str], collector: Collector) -> list[Turn]:
    turns: list[Turn] = []
    rows: list[str] = []
    asked = False
    for line in lines:
        if "\t" not in line:
            rows.append(line)
            collector.add_values(_row_values(line))
            continue
        user, system = (text.strip() for text in line.split("\t", 1))
        venues = {row.split()[0] for row in rows} - {"api_call"}
        slots = ((STATUS_SLOT, status_of(len(venues))),) if rows or asked else ()
        turns += [Turn(USER, user, slots=slots, rows=tuple(rows)), Turn(SYSTEM, system)]
        rows = []
        asked = system.startswith("api_call ")
        if asked:
            collector.add_values(word for word in system.split()[1:] if not word.startswith("R_"))
    if rows:
        collector.corpus.notes["database rows left out, as no turn follows them"] += len(rows)
    return turns


def _row_values(row: str) -> list[str]:
    match = _ROW.fullmatch(row)
    if not match or not match[1]:
        return []
    # A rating is never spoken, and would make every digit an entity.
    return [match[1]] if match[2] == "R_rating" else [match[1], match[3]]
