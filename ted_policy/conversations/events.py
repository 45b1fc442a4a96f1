"""Telling a usable event from a damaged one."""

from __future__ import annotations

from typing import Any, Callable

from rasa.shared.core.events import Event

from ted_policy.conversations.conversation import EventDict

_TEXT = (str, type(None))
_MAPPING = (dict, type(None))


def fault_of(event: Any) -> str | None:
    """Why `event` could not be replayed, or None. It quotes nothing that a user wrote."""
    kind = event.get("event") if isinstance(event, dict) else None
    if not isinstance(kind, str):
        return "it has no 'event' key"
    is_sound = _CHECKS.get(kind, _rasa_reads)
    if isinstance(event.get("metadata"), _MAPPING) and is_sound(event):
        return None
    return f"its kind {kind!r} is unknown, or a field is missing or of the wrong type"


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
