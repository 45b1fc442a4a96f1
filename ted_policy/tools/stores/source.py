"""What every source gives the reader, and how a store's failures are reported without secrets."""

from __future__ import annotations

import re
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Callable, Iterable, Iterator, Sequence
from urllib.parse import quote, quote_plus, unquote

import ujson

from ted_policy.errors import InputError

CONNECT_SECONDS = 5

JSON_ERRORS = (ValueError, TypeError, RecursionError)

_IN_URL = (re.compile(r"^(?:[\w+]+://)?[^:/]*:(.*)@", re.S), re.compile(r"password=([^&]+)", re.I))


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
    """Return the JSON object in the text, or None if the text holds anything else."""
    try:
        parsed = ujson.loads(text)  # twice as fast as `json`, and this is much of all reading
    except JSON_ERRORS:
        return None
    return parsed if isinstance(parsed, dict) else None


@dataclass(frozen=True)
class StoreAccess:
    """The `tracker_store` section of an endpoints file."""

    file: str
    settings: dict[str, Any] = field(default_factory=dict, repr=False)

    def text(self, key: str, default: str | None = None) -> Any:
        value = self.settings.get(key)
        return default if value is None else str(value)

    def number(self, key: str, default: int | None = None) -> Any:
        value = self.text(key)  # an environment variable gives text
        if value is not None and not value.isdecimal():
            raise InputError(f"{self.file}: tracker_store: '{key}' must be a whole number.")
        return default if value is None else int(value)

    @contextmanager
    def reading(self, store: str) -> Iterator[None]:
        """Turn whatever a driver raises into an `InputError` of one line, without passwords."""
        try:
            yield
        except InputError:
            raise
        except Exception as error:  # drivers raise built-in errors too, on odd settings
            cause = self.without_passwords(str(getattr(error, "orig", None) or error))
            # What follows is the query, or MongoDB's whole topology.
            cause = re.split(r"\n|, Timeout: |, full error: ", cause)[0].rstrip(".")
            raise InputError(f"{self.file}: the {store} store cannot be read: {cause}.") from None

    def without_passwords(self, message: str) -> str:
        query = self.settings.get("query")
        given = [*self.settings.items(), *(query.items() if isinstance(query, dict) else ())]
        whole = {str(value) for key, value in given if "password" in str(key) and value}
        in_url = {found for pattern in _IN_URL for found in pattern.findall(self.text("url", ""))}
        whole |= in_url | set(map(unquote, in_url))
        spellings = {spell(word) for word in whole for spell in (str, quote, quote_plus, _escaped)}
        # A driver cuts a URL at a password's unescaped marks, and may quote any piece.
        pieces = {piece for word in in_url for piece in re.split(r"[@:/?#,&=\[\]]", word)}
        for secret in sorted((spellings | pieces) - {""}, key=len, reverse=True):
            message = re.sub(re.escape(secret), "***", message, flags=re.I)
        return message


def _escaped(word: str) -> str:
    return repr(word)[1:-1]
