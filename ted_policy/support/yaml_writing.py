"""YAML in which every text is quoted, so that none is read as a number, a date or `${VARIABLE}`."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any, Iterator

import yaml

# With one character outside ASCII in a file, Rasa leaves its backslashes alone.
_HEADER = "# Written by «ted-policy convert»\n"
_PLAIN_KEY = re.compile(r"(?!(?:null|true|false|yes|no|on|off|y|n)\Z)[a-z][\w/]*", re.I | re.A)
_DUMPER = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
_SCALARS = yaml.representer.SafeRepresenter()
_NEVER_FOLD = 1 << 30


class Lines(str):
    """Text to show as a block, if YAML can hold it that way."""


def write_yaml(path: Path, document: dict[str, Any]) -> None:
    events = _document(document)
    path.parent.mkdir(exist_ok=True)
    with path.open("w", encoding="utf-8", newline="\n") as stream:
        stream.write(_HEADER)
        yaml.emit(events, stream, _DUMPER, allow_unicode=True, width=_NEVER_FOLD)


def yaml_text(document: dict[str, Any]) -> str:
    """Return the document as the text of a YAML file."""
    return yaml.emit(_document(document), None, _DUMPER, allow_unicode=True, width=_NEVER_FOLD)


def _document(document: dict[str, Any]) -> Iterator[yaml.Event]:
    # Events, unlike yaml.dump, need no second copy of a corpus in memory.
    yield yaml.StreamStartEvent()
    yield yaml.DocumentStartEvent()
    yield from _events(document)
    yield yaml.DocumentEndEvent()
    yield yaml.StreamEndEvent()


def _events(value: Any) -> Iterator[yaml.Event]:
    if isinstance(value, dict):
        yield yaml.MappingStartEvent(None, None, True, flow_style=False)
        for key, item in value.items():
            is_plain = isinstance(key, str) and _PLAIN_KEY.fullmatch(key)
            yield yaml.ScalarEvent(None, None, (True, True), key) if is_plain else _scalar(key)
            if isinstance(item, (dict, list)):
                yield from _events(item)
            else:
                yield _scalar(item)
        yield yaml.MappingEndEvent()
    elif isinstance(value, list):
        yield yaml.SequenceStartEvent(None, None, True, flow_style=False)
        for item in value:
            yield from _events(item)
        yield yaml.SequenceEndEvent()
    else:
        yield _scalar(value)


def _scalar(value: Any) -> yaml.ScalarEvent:
    if value is None or isinstance(value, (bool, int, float)):
        return yaml.ScalarEvent(None, None, (True, False), _SCALARS.represent_data(value).value)
    style = "|" if isinstance(value, Lines) else '"'
    return yaml.ScalarEvent(None, None, (False, True), str(value), style=style)
