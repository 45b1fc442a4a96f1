"""Files of trackers, as the HTTP API returns them, or of events, as a broker writes them."""

from __future__ import annotations

import json
import re
import sqlite3
from collections import defaultdict
from contextlib import closing, contextmanager
from itertools import islice, tee
from pathlib import Path
from typing import Any, Iterator, NamedTuple, Sequence

from tqdm import tqdm

from ted_policy.errors import InputError
from ted_policy.support.files import open_text, parse_json
from ted_policy.tools.stores.conversation import ReadingTally, Selection, times_of
from ted_policy.tools.stores.source import JSON_ERRORS, ConversationSource, RawHistory, json_object

_LOG_NAME = re.compile(r"\.(jsonl?|ndjson|log)([.-][\d-]+)?$", re.I)  # with a rotation's number
_STORY_SUFFIXES = (".yml", ".yaml", ".md")

_EVENT, _TRACKER, _DAMAGE = range(3)
_NO_EVENTS = (
    "has no list of 'events'. Save what GET /conversations/ID/tracker?include_events=ALL returns"
)

_SENDER = re.compile(r'"sender_id"\s*:\s*("(?:[^"\\]|\\.)*"|\d+)')


def holds_logs(path: Path) -> bool:
    """Return whether the path is a folder with logs, or a file that is not named like stories."""
    return bool(_files(path)) if path.is_dir() else path.suffix.lower() not in _STORY_SUFFIXES


@contextmanager
def open_logs(
    path: Path, selection: Selection, tally: ReadingTally
) -> Iterator[ConversationSource]:
    """Open a file or folder of trackers or events as a source of conversations.

    A sender's events may lie anywhere in any file, so all are first grouped on disk.
    """
    files = _files(path)
    # Without a name, SQLite makes a private temporary file, which not even a kill leaves behind.
    with closing(sqlite3.connect("")) as connection:
        try:
            spool = _Spool(connection, files, selection, tally)
        except sqlite3.Error as error:
            raise InputError(
                f"{path}: cannot be sorted in the temporary folder: {error}."
            ) from None
        yield ConversationSource(range(len(spool.senders)), spool.fetch)


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    return sorted(
        file for file in path.rglob("*") if _LOG_NAME.search(file.name) and file.is_file()
    )


class _Spool:
    """The files' records by sender. A sender's key is its rank by first appearance."""

    def __init__(
        self,
        connection: sqlite3.Connection,
        files: Sequence[Path],
        selection: Selection,
        tally: ReadingTally,
    ) -> None:
        self._connection, self._files, self._tally = connection, files, tally
        self._wanted = set(selection.senders)
        self._keys: dict[Any, int] = {}
        self.senders: list[str] = []
        connection.execute("CREATE TABLE records (sender, file, kind, text)")
        for number in range(len(files)):
            rows = tqdm(self._rows(number), unit=" records", disable=None, leave=False)
            try:
                with connection:  # a file that fails part way leaves nothing
                    connection.executemany("INSERT INTO records VALUES (?, ?, ?, ?)", rows)
            except InputError as error:
                if len(files) == 1:
                    raise
                tally.add("unreadable", str(error))
        connection.execute("CREATE INDEX by_sender ON records (sender)")

    def fetch(self, batch: Sequence[int]) -> Iterator[RawHistory]:
        query = "SELECT file, kind, text FROM records WHERE sender = ? ORDER BY rowid"
        for key in batch:
            sender, by_kind = self.senders[key], defaultdict(list)
            for file, kind, text in self._connection.execute(query, [key]):
                by_kind[kind].append((str(self._files[file]), json.loads(text)))
            trackers = [RawHistory(sender, file, t["events"]) for file, t in by_kind[_TRACKER]]
            if by_kind[_DAMAGE]:
                file, damage = by_kind[_DAMAGE][0]
                yield RawHistory(sender, file, [], damage=damage)
            elif by_kind[_EVENT]:
                events = [event for _, event in by_kind[_EVENT]]
                for event in events:
                    event.pop("sender_id", None)
                yield RawHistory(sender, by_kind[_EVENT][0][0], events, is_tracker=False)
            yield from self._without_copies(trackers)

    def _rows(self, number: int) -> Iterator[tuple[int, int, int, str]]:
        file = self._files[number]
        for record in read_records(file):
            value, fault = record.value, record.fault
            if fault:
                senders = record.senders_named()
            elif not isinstance(value, dict):
                senders, fault = [], f"{record.place}: neither a tracker nor an event"
            else:
                senders = [value.get("sender_id")]
                if "event" not in value and not isinstance(value.get("events"), list):
                    senders, fault = list(filter(None, senders)), f"{record.place}: {_NO_EVENTS}"
            if fault:
                kind, text = _DAMAGE, json.dumps(fault)
            else:
                kind, text = _EVENT if "event" in value else _TRACKER, record.text
            if not senders:
                self._tally.add("unreadable", f"{file}, {fault}")
            for sender in senders:
                name = file.stem if sender in (None, "") else str(sender)
                if not self._wanted or name in self._wanted:
                    # Nameless records belong together only within their file.
                    key = self._keys.setdefault(name if sender else number, len(self._keys))
                    if key == len(self.senders):
                        self.senders.append(name)
                    yield key, number, kind, text

    def _without_copies(self, trackers: Sequence[RawHistory]) -> Sequence[RawHistory]:
        """Return a sender's trackers, of which one that was saved again as it grew counts once."""
        if len(trackers) < 2:
            return trackers
        places: dict[float, list[Any]] = defaultdict(list)  # of each time, in the kept trackers
        copies = set()
        for tracker in sorted(trackers, key=lambda tracker: -len(tracker.events)):
            events = tracker.events
            times = times_of([event for event in events if isinstance(event, dict)])
            if not times or len(times) < len(events):
                continue
            if any(other[at : at + len(events)] == events for other, at in places[times[0]]):
                copies.add(id(tracker))
                self._tally.add("copy", self._tally.case(tracker.source, tracker.sender))
            else:
                for position, time in enumerate(times):
                    places[time].append((events, position))
        return [tracker for tracker in trackers if id(tracker) not in copies]


class JsonRecord(NamedTuple):
    """A value with its text. A line that is not JSON has a `fault` in place of the value."""

    place: str
    text: str
    value: Any = None
    fault: str | None = None

    def senders_named(self) -> list[Any]:
        """Return the senders that the text names, even if it is not valid JSON.

        A broker writes the sender first, so a line cut short still tells whose it is.
        """
        pairs = (json_object(f"{{{match[0]}}}") for match in _SENDER.finditer(self.text))
        return [pair["sender_id"] for pair in pairs if pair]


def read_records(path: Path) -> Iterator[JsonRecord]:
    """Yield the JSON values of a file, or the items of those that are lists.

    Lines are streamed, but a document has to be read whole.
    """
    with open_text(path) as file:
        ahead, whole = tee(file)  # a pipe cannot be read twice
        head = list(islice(filter(str.strip, ahead), 3))
        del ahead  # or `tee` would keep every line for it
        # In a document, two lines in a row are never both values. A log's first may be cut short.
        are_objects = [json_object(line) is not None for line in head]
        if len(head) > 1 and not (all(are_objects[1:]) or _is_json(head[0])):
            yield from _items("the document", "", parse_json("".join(whole), str(path)))
            return
        for number, line in enumerate(whole, 1):
            if not line.strip():
                continue
            try:
                value = json.loads(line.rstrip())
            except JSON_ERRORS as error:
                yield JsonRecord(f"line {number}", line, fault=_fault(number, error))
            else:
                yield from _items(f"line {number}", line, value)


def _items(place: str, text: str, value: Any) -> Iterator[JsonRecord]:
    if isinstance(value, list):
        for number, item in enumerate(value, 1):
            yield JsonRecord(f"{place}, item {number}", json.dumps(item), item)
    else:
        yield JsonRecord(place, text or json.dumps(value), value)


def _fault(number: int, error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"line {number}, column {error.colno}: not valid JSON: {error.msg}"
    return f"line {number}: not usable JSON: {error}"


def _is_json(text: str) -> bool:
    try:
        parse_json(text, "")
    except InputError:
        return False
    return True
