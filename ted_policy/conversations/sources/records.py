"""The JSON values in a file: one on each line, or a single document."""

from __future__ import annotations

import json
import re
from itertools import islice, tee
from pathlib import Path
from typing import Any, Iterator, NamedTuple

from ted_policy.conversations.sources.base import JSON_ERRORS, json_object
from ted_policy.errors import InputError
from ted_policy.support.files import open_text, parse_json

_SENDER = re.compile(r'"sender_id"\s*:\s*("(?:[^"\\]|\\.)*"|\d+)')


class JsonRecord(NamedTuple):
    """A value with its text. A line that is not JSON has a `fault` in place of the value."""

    place: str
    text: str
    value: Any = None
    fault: str | None = None

    def senders_named(self) -> list[Any]:
        """A broker writes the sender first, so a line cut short still tells whose it is."""
        pairs = (json_object(f"{{{match[0]}}}") for match in _SENDER.finditer(self.text))
        return [pair["sender_id"] for pair in pairs if pair]


def read_records(path: Path) -> Iterator[JsonRecord]:
    """A list gives its items. Lines are streamed, but a document has to be read whole."""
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
