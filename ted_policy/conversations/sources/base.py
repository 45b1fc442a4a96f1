"""What each source gives the reader."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Callable, Iterable, Sequence

import ujson

CONNECT_SECONDS = 5

JSON_ERRORS = (ValueError, TypeError, RecursionError)


@dataclass(frozen=True)
class RawHistory:
    """One sender's events as they were stored, not yet checked."""

    sender: str
    source: str
    events: Any
    is_tracker: bool = True  # in the order that Rasa replays, unlike a broker's single events
    damage: str | None = None  # the place and the cause


@dataclass(frozen=True)
class ConversationSource:
    """An open store or log: a key for each selected sender, and a way to fetch a few."""

    keys: Sequence[Any]
    fetch: Callable[[Sequence[Any]], Iterable[RawHistory]]


def json_object(text: Any) -> dict[str, Any] | None:
    try:
        parsed = ujson.loads(text)  # twice as fast as `json`, and this is much of all reading
    except JSON_ERRORS:
        return None
    return parsed if isinstance(parsed, dict) else None
