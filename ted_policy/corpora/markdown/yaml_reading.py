"""An old bot's YAML files, read as YAML 1.2 like Rasa does, and within limits."""

from __future__ import annotations

import json
import re
import warnings
from typing import Any, Iterable

from ruamel.yaml import YAML, events
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from ted_policy.corpora.source import File
from ted_policy.errors import InputError

MAX_YAML_BYTES, MAX_VALUES, MAX_DEPTH = 32 << 20, 2_000_000, 50

# Old Rasa took an emoji written as two escapes. YAML does not.
_SURROGATE_PAIR = re.compile(
    r"(?<!\\)(?:\\u[dD][89abAB][\da-fA-F]{2}\\u[dD][c-fC-F][\da-fA-F]{2})+"
)


class _PlainData(SafeConstructor):
    """Leaves dates and `=` as the text that they were meant to be."""


for _tag in ("timestamp", "value"):
    _PlainData.add_constructor(f"tag:yaml.org,2002:{_tag}", SafeConstructor.construct_yaml_str)


def read_yaml(file: File) -> Any:
    text = _SURROGATE_PAIR.sub(lambda pair: json.loads(f'"{pair[0]}"'), file.text(MAX_YAML_BYTES))
    parser = YAML(typ="safe")
    parser.Constructor = _PlainData
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            _check_limits(YAML(typ="safe").parse(text), file.name)
            return parser.load(text)
    except MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        place = f"{file.name}, line {mark.line + 1}" if mark else file.name
        raise InputError(f"{place}: not valid YAML: {str(error.problem)[:200]}.") from None
    except (YAMLError, ValueError, TypeError, LookupError, AssertionError) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"{file.name}: not valid YAML: {cause}.") from None


def _check_limits(stream: Iterable[Any], name: str) -> None:
    """Measure the document as if its aliases were expanded, before anything is built."""
    total = 0
    opened: list[tuple[str | None, int]] = []  # each open collection's anchor, and `total` then
    heights = [0]  # of the tallest child so far, at each open level
    anchors: dict[str | None, tuple[int, int]] = {}
    for event in stream:
        size = height = 0
        if isinstance(event, events.CollectionStartEvent):
            opened.append((event.anchor, total))
            heights.append(0)
            anchors[event.anchor] = (1, MAX_DEPTH + 1)  # an alias within itself never ends
            size = 1
        elif isinstance(event, events.CollectionEndEvent):
            anchor, before = opened.pop()
            height = heights.pop() + 1
            anchors[anchor] = (total - before, height)
        elif isinstance(event, events.ScalarEvent):
            size = 1 + len(event.value) // 64  # a long text counts as many values
            anchors[event.anchor] = (size, 0)
        elif isinstance(event, events.AliasEvent):
            size, height = anchors.get(event.anchor, (1, 0))
        total += size
        heights[-1] = max(heights[-1], height)
        if len(opened) + height > MAX_DEPTH:
            raise InputError(
                f"{name}, line {event.start_mark.line + 1}: "
                f"the YAML is nested more than {MAX_DEPTH} deep."
            )
        if total > MAX_VALUES:
            raise InputError(f"{name}: with its aliases expanded, has over {MAX_VALUES:,} values.")
