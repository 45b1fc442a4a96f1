"""Access to parsed JSON that says where and why when the shape is wrong."""

from __future__ import annotations

import json
import re
import unicodedata
from functools import lru_cache
from typing import Any, Iterator, TypeVar

from ted_policy.errors import InputError
from ted_policy.support.files import parse_json

T = TypeVar("T")

_KINDS = {
    dict: "an object",
    list: "a list",
    str: "text",
    int: "a whole number",
    float: "a decimal number",
    bool: "true or false",
    type(None): "null",
}
_SPACE = r"[ \t\n\r]*"
_OPENING = re.compile(rf"{_SPACE}\{{{_SPACE}(?=\")")
_COLON = re.compile(rf"{_SPACE}:{_SPACE}")
_AFTER_VALUE = re.compile(rf"{_SPACE}(?:,{_SPACE}(?=\")|(?P<end>\}}){_SPACE}\Z)")


def expect(value: Any, kind: type[T], where: str, what: str) -> T:
    if type(value) is not kind:
        found = _KINDS.get(type(value), type(value).__name__)
        raise InputError(f"{where}: {what} should be {_KINDS[kind]}, but is {found}.")
    return value


def field(record: Any, key: str, kind: type[T], where: str, optional: bool = False) -> T:
    """Return `record[key]`, or raise InputError if it is missing or not of the type `kind`.

    An optional field that is absent or null gives an empty value.
    """
    value = expect(record, dict, where, f"the record that holds '{key}'").get(key)
    if value is None and optional:
        return kind()
    if key not in record:
        raise InputError(f"{where}: the field '{key}' is missing.")
    return expect(value, kind, where, f"'{key}'")


def list_field(record: Any, key: str, kind: type[T], where: str, optional: bool = False) -> list[T]:
    values = field(record, key, list, where, optional)
    return [expect(value, kind, where, f"each item of '{key}'") for value in values]


def pair(value: Any, where: str, what: str) -> tuple[str, str]:
    """Return a `[slot, value]` list as two strings, or raise InputError if it has another shape."""
    if not (
        isinstance(value, list)
        and len(value) == 2
        and isinstance(value[0], str)
        and isinstance(value[1], (str, int, float))
    ):
        raise InputError(f"{where}: {what} should hold [slot, value] pairs.")
    return value[0], str(value[1])


def object_entries(text: str, name: str, what: str) -> Iterator[tuple[str, Any]]:
    """Yield a JSON object's entries, parsed one at a time so that a huge file fits in memory."""
    decode = json.JSONDecoder().raw_decode
    match = _OPENING.match(text)
    while match:
        try:
            key, position = decode(text, match.end())
            colon = _COLON.match(text, position)
            if not colon:
                break
            value, position = decode(text, colon.end())
        except (ValueError, RecursionError):
            break
        yield key, value
        match = _AFTER_VALUE.match(text, position)
        if match and match["end"]:
            return
    # The file is empty or faulty, and the full parser words the message.
    expect(parse_json(text, name), dict, name, what)


@lru_cache(maxsize=4096)
def identifier(text: str) -> str:
    """Rewrite a corpus's name for an act or slot in characters that are not special to Rasa."""
    name = re.sub(r"\W+", "_", unicodedata.normalize("NFKC", text)).strip("_") or "unnamed"
    # In a story's entities, these two keys are attributes.
    return f"{name}_" if name in ("role", "group") else name
