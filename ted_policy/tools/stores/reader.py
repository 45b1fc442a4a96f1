"""Streaming checked conversations from wherever they are.

with open_conversations(Path("endpoints.yml"), Selection(since=monday)) as reader:
    for conversation in reader:
        ...
reader.tally.sentences()
"""

from __future__ import annotations

from contextlib import contextmanager
from pathlib import Path
from typing import ContextManager, Iterator

from tqdm import tqdm

from ted_policy.errors import InputError
from ted_policy.tools.stores.conversation import (
    SESSION_START,
    Conversation,
    EventDict,
    ReadingTally,
    Selection,
    split_sessions,
    times_of,
)
from ted_policy.tools.stores.endpoints import is_endpoints, open_endpoints
from ted_policy.tools.stores.events import fault_of, in_order, is_of_unknown_kind
from ted_policy.tools.stores.logs import holds_logs, open_logs
from ted_policy.tools.stores.source import ConversationSource, RawHistory
from ted_policy.tools.stores.sql import is_sqlite, open_sqlite

# Senders fetched at once. No query stays open between batches, so a slow consumer neither locks
# a running bot out of its SQLite file nor outlives a server's cursor.
BATCH = 50


def holds_conversations(path: Path) -> bool:
    """Return whether the path is an endpoints file, a SQLite file, or a file or folder of logs.

    A folder counts for its logs alone, so nothing connects to a store that was not named.
    """
    return is_endpoints(path) or is_sqlite(path) or holds_logs(path)


@contextmanager
def open_conversations(
    path: Path, selection: Selection | None = None, names_senders: bool = True
) -> Iterator[ConversationReader]:
    """Yield a reader of an endpoints file's store, a SQLite file, or a file or folder of JSON.

    A store that cannot be reached fails here, before any other work is done.
    """
    selection, tally = selection or Selection(), ReadingTally(names_senders)
    opened: ContextManager[ConversationSource]
    if is_endpoints(path):
        opened = open_endpoints(path, selection, tally)
    elif is_sqlite(path):
        opened = open_sqlite(path, selection)
    else:
        opened = open_logs(path, selection, tally)
    with opened as source:
        yield ConversationReader(path, source, selection, tally)


class ConversationReader:
    """The checked conversations of one source, to be iterated once.

    It shows its progress on a terminal, and fails at the end if it found none.
    """

    def __init__(
        self, path: Path, source: ConversationSource, selection: Selection, tally: ReadingTally
    ) -> None:
        self.path, self.tally = path, tally
        self._source, self._selection = source, selection
        self.total = len(source.keys)  # senders to look at, before any is skipped
        if not self.total:
            raise self._nothing_found()

    def __iter__(self) -> Iterator[Conversation]:
        keys = self._source.keys
        with tqdm(total=self.total, unit=" senders", disable=None, leave=False) as progress:
            for start in range(0, self.total, BATCH):
                batch = keys[start : start + BATCH]
                for history in self._source.fetch(batch):
                    conversation = self._checked(history)
                    if conversation:
                        self.tally.read += 1
                        yield conversation
                progress.update(len(batch))
        if not self.tally.read:
            raise self._nothing_found()

    def _checked(self, history: RawHistory) -> Conversation | None:
        case = self.tally.case(history.source, history.sender)
        damage = history.damage or _damage_in(history)
        if damage:
            self.tally.add("damaged", f"{case}, {damage}")
            return None
        known = [event for event in history.events if not is_of_unknown_kind(event)]
        events, notes = in_order(known, history.is_tracker)
        if len(known) < len(history.events):
            notes.append("unknown")
        if events and self._selection.limits_time:
            if not times_of(events):
                self.tally.add("undated", case)
            events = self._selection.sessions_of(events)
            if not events:
                return None
        if not _has_a_turn(events):
            self.tally.add("empty", case)
            return None
        if not history.is_tracker and _begins_late(events):
            notes.append("partial")
        for note in notes:
            self.tally.add(note, case)
        return Conversation(history.sender, history.source, events)

    def _nothing_found(self) -> InputError:
        wanted = " of these senders" * bool(self._selection.senders)
        wanted += " in this period" * self._selection.limits_time
        opening = f"{self.path}: holds no conversation{wanted} with a decision in it."
        return InputError(" ".join([opening, *self.tally.sentences()]))


def _damage_in(history: RawHistory) -> str | None:
    if not isinstance(history.events, list):
        return "which has no list of 'events'"
    for number, event in enumerate(history.events, 1):
        fault = fault_of(event)
        if fault and not is_of_unknown_kind(event):
            return f"event {number}: not a Rasa event: {fault}"
    return None


def _has_a_turn(events: list[EventDict]) -> bool:
    """Return whether the bot acted, or is about to answer.

    A log of messages alone shows neither.
    """
    actions = {event.get("name") or "" for event in events if event["event"] == "action"}
    if actions - {SESSION_START, "action_listen"}:
        return True
    return bool(actions) and any(event["event"] == "user" for event in events)


def _begins_late(events: list[EventDict]) -> bool:
    return not any(event["event"] == "session_started" for event in split_sessions(events)[0])
