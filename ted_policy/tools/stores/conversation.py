"""A conversation as plain values, the choice of which to read, and the count of those left out."""

from __future__ import annotations

import math
from collections import Counter
from dataclasses import dataclass, field
from typing import Any, Dict, Sequence

EventDict = Dict[str, Any]  # as `Event.as_dict` writes it

SESSION_START = "action_session_start"

# The keys appear in the commands' JSON.
SKIPPED = {
    "damaged": "damaged conversations",
    "unreadable": "lines or files that name no conversation",
    "empty": "conversations in which nothing happened",
    "undated": "conversations without timestamps, which the period cannot select",
    "copy": "trackers that another tracker contains",
}
NOTED = {
    "reordered": "conversations that were put in order of time",
    "repeats": "conversations from which repeated events were dropped",
    "unchecked": "conversations whose timestamps cannot confirm their order and rule out repeats",
    "unknown": "conversations without their events of a kind that Rasa 3.6 does not know",
    "partial": "conversations that begin after their session did, and so may lack context",
}


@dataclass(frozen=True)
class Conversation:
    """One sender's events, oldest first. They may span several sessions."""

    sender: str
    source: str  # the file that holds it, or that names its store
    events: list[EventDict]

    def sessions(self) -> list[list[EventDict]]:
        return split_sessions(self.events)


@dataclass(frozen=True)
class Selection:
    """Which conversations to read. Times are seconds since 1970, and `until` is excluded."""

    senders: Sequence[str] = ()  # empty for all
    since: float = -math.inf
    until: float = math.inf

    @property
    def limits_time(self) -> bool:
        return self.since > -math.inf or self.until < math.inf

    def sessions_of(self, events: list[EventDict]) -> list[EventDict]:
        """Return the events of each session with an event in the period.

        Sessions stay whole, because half of one would replay wrongly.
        """
        return [
            event
            for session in split_sessions(events)
            if any(self.since <= time < self.until for time in times_of(session))
            for event in session
        ]


def times_of(events: Sequence[EventDict]) -> list[float]:
    """Return the timestamps of the events that have one."""
    stamps = (event.get("timestamp") for event in events)
    return [stamp for stamp in stamps if isinstance(stamp, (int, float)) and 0 <= stamp < math.inf]


def split_sessions(events: list[EventDict]) -> list[list[EventDict]]:
    starts = {0}
    for position, event in enumerate(events):
        if event["event"] == "session_started":
            # Rasa logs the action, and before it the client's metadata, ahead of this event.
            # A session start that greets has its messages and slots in between.
            first = position - 1
            while first >= 0 and events[first]["event"] not in (
                "action",
                "user",
                "session_started",
            ):
                first -= 1
            for opening in (("action", SESSION_START), ("slot", "session_started_metadata")):
                if first < 0 or (events[first]["event"], events[first].get("name")) != opening:
                    break
                position, first = first, first - 1
            starts.add(position)
    bounds = sorted(starts)
    return [events[start:end] for start, end in zip(bounds, [*bounds[1:], len(events)])]


@dataclass
class ReadingTally:
    """Counts of the conversations that were read, skipped or noted, by reason.

    Of each reason only the first case is kept, so this stays small.
    """

    names_senders: bool = True  # a sender's id is often a telephone number
    read: int = 0
    skipped: Counter[str] = field(default_factory=Counter)
    noted: Counter[str] = field(default_factory=Counter)
    first: dict[str, str] = field(default_factory=dict)

    def add(self, reason: str, case: str) -> None:
        (self.skipped if reason in SKIPPED else self.noted)[reason] += 1
        self.first.setdefault(reason, case.rstrip("."))

    def case(self, source: str, sender: str) -> str:
        """Return the words by which a warning points at one conversation."""
        return f"{source}, sender {sender!r}" if self.names_senders else f"in {source}"

    def sentences(self) -> list[str]:
        """Return a warning for each reason, with its count and its first case."""
        return [
            f"{verb} {wording[reason]}: {count:,}. The first is {self.first[reason]}."
            for verb, wording, counts in [
                ("Skipped", SKIPPED, self.skipped),
                ("Read", NOTED, self.noted),
            ]
            for reason, count in counts.items()
        ]
