"""Putting one sender's events in the order in which they happened, each once."""

from __future__ import annotations

import math
import operator
from collections import defaultdict

from ted_policy.conversations.conversation import EventDict, times_of


def in_order(events: list[EventDict], is_tracker: bool) -> tuple[list[EventDict], list[str]]:
    """The events, and what there is to note about them, as keys of `tally.NOTED`.

    Rasa replays a tracker as it is stored, whatever its servers' clocks said, so a tracker is at
    most turned round. Single events from a broker may arrive in any order, and are sorted.
    """
    times = times_of(events)
    is_dated = len(times) == len(events)
    rises, falls = (sum(map(step, times, times[1:])) for step in (operator.lt, operator.gt))
    if is_dated and rises == len(events) - 1:
        return events, []
    turned = events[::-1] if falls > rises else events
    if not is_dated:
        return turned, ["unchecked", *["reordered"] * (falls > rises)]

    has_ties = _has_ties(turned)
    once, kept_alike = _without_repeats(turned, has_ties)
    by_time = sorted(once, key=operator.itemgetter("timestamp"))
    was_sorted = by_time == once
    moved = falls > rises or not (was_sorted or is_tracker)
    notes = {
        "reordered": moved,
        "repeats": len(once) < len(events),
        "unchecked": kept_alike or (moved and has_ties) or (is_tracker and not was_sorted),
    }
    return once if is_tracker else by_time, [note for note, holds in notes.items() if holds]


def _has_ties(events: list[EventDict]) -> bool:
    """Whether different events share a timestamp, as on Windows or after rounding."""
    first: dict[float, EventDict] = {}
    return any(first.setdefault(event["timestamp"], event) != event for event in events)


def _without_repeats(events: list[EventDict], has_ties: bool) -> tuple[list[EventDict], bool]:
    """Also says whether equal events were kept.

    In one tick of a coarse clock, equal events can both be real: the two-stage fallback rewinds
    twice. There, only a run that starts by going back in time is taken for a second delivery.
    """
    seen: dict[float, list[EventDict]] = defaultdict(list)
    once, latest, repeating, kept_alike = [], -math.inf, False, False
    for event in events:
        time = event["timestamp"]
        is_known = event in seen[time]
        repeating = is_known and (repeating or time < latest or not has_ties)
        if not repeating:
            once.append(event)
            seen[time].append(event)
            latest, kept_alike = max(latest, time), kept_alike or is_known
    return once, kept_alike
