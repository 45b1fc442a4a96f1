"""A fast reader for plain YAML: mappings, lists, text, decimal numbers, booleans and null.

Rasa parses each file twice, in Python to validate it and in C to use it. This builds the
document straight from the C parser's events, and declines whatever Rasa's two parsers might
read differently from it or from each other.
"""

from __future__ import annotations

import os
import re
from collections import deque
from contextlib import suppress
from functools import lru_cache
from typing import Any, Iterator

import rasa.shared.utils.io
from rasa.shared.exceptions import RasaException
from ruamel.yaml import YAML, YAMLError
from ruamel.yaml import events as yaml_events
from ruamel.yaml.resolver import implicit_resolvers

from ted_policy.errors import InputError
from ted_policy.support.yaml_limits import within_limits

MAX_MEGABYTES = 200

_CORE_TAG = "tag:yaml.org,2002:"
_INTEGER = re.compile(r"[-+]?[0-9]{1,30}")
_DECIMAL = re.compile(r"[-+]?[0-9]{1,30}\.[0-9]{1,30}")
_RARE_BREAK_OR_MARK = re.compile("[\r\x85\u2028\u2029]|(?<!^)\ufeff")
# The C parser accepts this, and the Python parser does not.
_COMMENT_GLUED_TO_BLOCK = re.compile(r"[|>][-+1-9]{0,2}#")


class LimitError(InputError, RasaException):
    """A file exceeds a limit. It is Rasa's error too, so `rasa train` shows no traceback."""


def check_size(path: str) -> None:
    if os.path.getsize(path) > MAX_MEGABYTES * 1_000_000:
        raise LimitError(f"{path}: larger than {MAX_MEGABYTES} MB. Split the file.")


class NotPlain(Exception):
    """Only Rasa's own reader can say what this file means. The message says why."""


def parse_plain(text: str, path: str) -> dict[str, Any]:
    """Return what Rasa's `read_yaml` would for `text`, or raise `NotPlain` or `LimitError`."""
    text = _with_escapes_decoded(text)
    events = within_limits(YAML(typ="safe").parse(text), path, LimitError)
    try:
        try:
            return _document(events, text)
        except NotPlain:
            deque(events, maxlen=0)  # the limits hold for the rest of the file too
            raise
    except (YAMLError, UnicodeError):
        # Rasa starts with the Python parser, which may get past this place and meet aliases.
        if "&" in text and "*" in text:
            with suppress(YAMLError):
                deque(within_limits(YAML(typ="rt").parse(text), path, LimitError), maxlen=0)
        raise NotPlain("it is not valid YAML") from None


def _with_escapes_decoded(text: str) -> str:
    """Return the text with \\uXXXX decoded anywhere, as Rasa does before parsing an ASCII file."""
    if not text.isascii() or "\\" not in text:
        return text
    try:
        halves = text.encode("ascii").decode("raw_unicode_escape")
        return halves.encode("utf-16-le", "surrogatepass").decode("utf-16-le")
    except UnicodeError:
        raise NotPlain("it has a broken \\u escape") from None


def _document(events: Iterator[Any], text: str) -> dict[str, Any]:
    if _RARE_BREAK_OR_MARK.search(text):
        raise NotPlain("it has a rare kind of line break, or a byte order mark in its middle")
    has_glued_comment = _COMMENT_GLUED_TO_BLOCK.search(text)
    documents: list[Any] = []
    # The items of each open collection. A mapping's are key, value, key, value...
    open_items = [documents]
    tabs_in_blocks = 0
    for event in events:
        if getattr(event, "anchor", None) or getattr(event, "tag", None):
            raise _not_plain(event, "an anchor, an alias or a tag")
        if isinstance(event, yaml_events.ScalarEvent):
            open_items[-1].append(_scalar(event))
            if has_glued_comment and event.style in ("|", ">"):
                raise NotPlain("it may have a comment directly after | or >")
            if event.style == "|":
                tabs_in_blocks += event.value.count("\t")
        elif isinstance(event, yaml_events.CollectionStartEvent):
            open_items.append([])
        elif isinstance(event, yaml_events.CollectionEndEvent):
            items = open_items.pop()
            is_list = isinstance(event, yaml_events.SequenceEndEvent)
            open_items[-1].append(items if is_list else _mapping(items, event))
        elif isinstance(event, yaml_events.DocumentStartEvent) and (event.version or event.tags):
            raise _not_plain(event, "a directive")
    if text.count("\t") != tabs_in_blocks:
        raise NotPlain("it has a tab outside a block of text")
    if len(documents) != 1 or not isinstance(documents[0], dict):
        raise NotPlain("it is not one mapping")
    return documents[0]


def _mapping(items: list[Any], end: yaml_events.Event) -> dict[str, Any]:
    keys = items[::2]
    if not all(isinstance(key, str) for key in keys):
        raise _not_plain(end, "the end of a mapping with a key that is not text")
    mapping = dict(zip(keys, items[1::2]))
    if len(mapping) < len(keys):
        raise _not_plain(end, "the end of a mapping that repeats a key")
    return mapping


def _scalar(event: yaml_events.ScalarEvent) -> Any:
    value = event.value
    tag = None if event.style else _implied_tag(value)
    if tag is None:
        return value
    if tag == _CORE_TAG + "null":
        return None
    if tag == _CORE_TAG + "bool":
        return value.lower() == "true"
    if _INTEGER.fullmatch(value):
        return int(value)
    if _DECIMAL.fullmatch(value):
        return float(value)
    raise _not_plain(event, f"{value[:40]} without quotes")


@lru_cache(maxsize=4096)
def _implied_tag(value: str) -> str | None:
    """Return the type of an unquoted value, or None if it is text.

    It goes by the table to which Rasa adds ${VARIABLE}.
    """
    for versions, tag, pattern, first_characters in implicit_resolvers:
        if (
            rasa.shared.utils.io.YAML_VERSION in versions
            and (value[:1] in first_characters or None in first_characters)
            and pattern.match(value)
        ):
            return tag
    return None


def _not_plain(event: yaml_events.Event, what: str) -> NotPlain:
    return NotPlain(f"line {event.start_mark.line + 1} has {what}")
