"""Checks one sender's events, and puts them in the order in which they happened."""

from __future__ import annotations

import math
import operator
from collections import defaultdict
from functools import lru_cache
from typing import Any, Callable

from rasa.shared.core.events import (
    ActionExecuted,
    BotUttered,
    DefinePrevUserUtteredFeaturization,
    Event,
    SlotSet,
    UserUttered,
)

from ted_policy.tools.stores.conversation import EventDict, times_of

_TEXT = (str, type(None))
_MAPPING = (dict, type(None))


def fault_of(event: Any) -> str | None:
    """Return why the event could not be replayed, or None. It quotes nothing that a user wrote."""
    kind = event.get("event") if isinstance(event, dict) else None
    if not isinstance(kind, str):
        return "it has no 'event' key"
    is_sound = _CHECKS.get(kind, _rasa_reads)
    if isinstance(event.get("metadata"), _MAPPING) and is_sound(event):
        return None
    return f"a field of this {kind!r} event is missing or of the wrong type"


def _is_message(event: EventDict) -> bool:
    parsed = event.get("parse_data")
    if not isinstance(parsed, dict):
        return False
    intent = parsed.get("intent") or {}
    return (
        isinstance(intent, dict)
        and isinstance(intent.get("name"), _TEXT)
        and _has_text(event)
        and _are_entities(parsed.get("entities") or [])
    )


def _are_entities(entities: Any) -> bool:
    return isinstance(entities, list) and all(
        isinstance(entity, dict) and isinstance(entity.get("entity"), str) for entity in entities
    )


def _is_action(event: EventDict) -> bool:
    name = event.get("name") or event.get("action_text")
    return bool(name) and isinstance(name, str)


def _has_text(event: EventDict) -> bool:
    return isinstance(event.get("text"), _TEXT)


def _has_name(event: EventDict) -> bool:
    return isinstance(event.get("name"), str)


def _is_loop(event: EventDict) -> bool:
    return isinstance(event.get("name"), _TEXT)


def _rasa_reads(event: EventDict) -> bool:
    try:
        return Event.from_parameters(event) is not None
    except Exception:  # each event class fails in its own way
        return False


# Rasa takes longer to build an event than we take to read it, and accepts fields of any type.
# So it judges only the rare kinds.
_CHECKS: dict[str, Callable[[EventDict], bool]] = {
    "user": _is_message,
    "action": _is_action,
    "bot": _has_text,
    "slot": _has_name,
    "followup": _has_name,
    "active_loop": _is_loop,
    "form": _is_loop,
    "entities": lambda event: _are_entities(event.get("entities")),
    **dict.fromkeys(["user_featurization", "session_started", "rewind"], lambda event: True),
}


def in_order(events: list[EventDict], is_tracker: bool) -> tuple[list[EventDict], list[str]]:
    """Return the events in order and without repeats, and remarks as keys of `conversation.NOTED`.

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
    """Return whether different events share a timestamp, as on Windows or after rounding."""
    first: dict[float, EventDict] = {}
    return any(first.setdefault(event["timestamp"], event) != event for event in events)


def _without_repeats(events: list[EventDict], has_ties: bool) -> tuple[list[EventDict], bool]:
    """Return the events without those delivered twice, and whether any equal events were kept.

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


def as_event(event: EventDict) -> Event:
    """Return Rasa's object for an event that has no fault.

    `Event.from_parameters` searches all event classes each time, so common kinds are built here.
    """
    kind, get = event["event"], event.get
    common = {"timestamp": get("timestamp"), "metadata": get("metadata")}
    if kind == "action":
        return ActionExecuted(
            get("name"),
            get("policy"),
            get("confidence"),
            action_text=get("action_text"),
            hide_rule_turn=bool(get("hide_rule_turn")),
            **common,
        )
    if kind == "user":
        parsed = event["parse_data"]
        entities = list(parsed.get("entities") or ())
        return UserUttered(get("text"), parsed.get("intent"), entities, dict(parsed), **common)
    if kind == "bot":
        return BotUttered(get("text"), get("data"), **common)
    if kind == "slot":
        return SlotSet(event["name"], get("value"), **common)
    if kind == "user_featurization":
        return DefinePrevUserUtteredFeaturization(get("use_text_for_featurization"), **common)
    return Event.from_parameters(event)


def is_of_unknown_kind(event: Any) -> bool:
    """Return whether the event is of a kind that Rasa 3.6 lacks, such as a bot's own."""
    kind = event.get("event") if isinstance(event, dict) else None
    return isinstance(kind, str) and kind not in _CHECKS and not _is_known_kind(kind)


@lru_cache(maxsize=256)
def _is_known_kind(kind: str) -> bool:
    try:
        return Event.resolve_by_type(kind) is not None
    except ValueError:
        return False
