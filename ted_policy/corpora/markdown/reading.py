"""Reads an old bot's files: Markdown as sections, and YAML as Rasa does, within limits."""

from __future__ import annotations

import json
import re
import warnings
from collections import deque
from dataclasses import dataclass
from typing import Any, Callable, NamedTuple

from ruamel.yaml import YAML
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from ted_policy.corpora.source import File
from ted_policy.errors import InputError
from ted_policy.support.yaml_limits import within_limits

MAX_MARKDOWN_BYTES = 256 << 20

MAX_YAML_BYTES = 32 << 20

# Old Rasa took an emoji written as two escapes. YAML does not.
_SURROGATE_PAIR = re.compile(
    r"(?<!\\)(?:\\u[dD][89abAB][\da-fA-F]{2}\\u[dD][c-fC-F][\da-fA-F]{2})+"
)


class MarkdownLine(NamedTuple):
    """One line of a section, apart from its list marker."""

    where: str
    marker: str  # "*", "-", "+" or ">", or "" for any other line
    text: str


@dataclass
class Section:
    where: str
    title: str | None  # None for the lines above the first heading
    lines: list[MarkdownLine]
    level: int = 0  # how many `#` the heading has


def read_sections(file: File) -> list[Section]:
    sections = [Section(f"{file.name}, line 1", None, [])]
    text = _without_comments(file.text(MAX_MARKDOWN_BYTES), file.name)
    for number, raw in enumerate(text.split("\n"), 1):
        line, where = raw.strip(), f"{file.name}, line {number}"
        if line.startswith("#"):
            title = line.lstrip("#")
            sections.append(Section(where, title.strip(), [], len(line) - len(title)))
        elif line:
            marker = line[0] if line[0] in "*-+>" and line.strip("-") else ""
            sections[-1].lines.append(MarkdownLine(where, marker, line[len(marker) :].strip()))
    return sections if sections[0].lines else sections[1:]


def _without_comments(text: str, name: str) -> str:
    """Return the text without its HTML comments, keeping the line numbers as they were."""
    pieces, copied = [], 0
    while (start := text.find("<!--", copied)) >= 0:
        end = text.find("-->", start + 2)
        if end < 0:
            line = text.count("\n", 0, start) + 1
            raise InputError(f"{name}, line {line}: this comment is never closed with '-->'.")
        pieces += [text[copied:start], "\n" * text.count("\n", start, end)]
        copied = end + len("-->")
    return "".join([*pieces, text[copied:]])


class _PlainData(SafeConstructor):
    """Leaves dates and `=` as the text that they were meant to be."""

    repeated_keys: list[tuple[int, str]]  # with their line numbers

    def check_mapping_key(self, _: Any, key_node: Any, mapping: Any, key: Any, value: Any) -> bool:
        """Record a repeated key and accept it, so that its last value counts, as in early Rasa."""
        if key in mapping:
            self.repeated_keys.append((key_node.start_mark.line + 1, str(key)))
        return True


for _tag in ("timestamp", "value"):
    _PlainData.add_constructor(f"tag:yaml.org,2002:{_tag}", SafeConstructor.construct_yaml_str)


def read_yaml(file: File, warn: Callable[[str], None]) -> Any:
    text = _SURROGATE_PAIR.sub(lambda pair: json.loads(f'"{pair[0]}"'), file.text(MAX_YAML_BYTES))
    parser = YAML(typ="safe")
    repeated: list[tuple[int, str]] = []
    # ruamel builds the constructor itself, so a class is the only way to hand it something.
    parser.Constructor = type("OfOneFile", (_PlainData,), {"repeated_keys": repeated})
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            deque(within_limits(YAML(typ="safe").parse(text), file.name), maxlen=0)
            document = parser.load(text)
    except MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        place = f"{file.name}, line {mark.line + 1}" if mark else file.name
        raise InputError(f"{place}: not valid YAML: {str(error.problem)[:200]}.") from None
    except (YAMLError, ValueError, TypeError, LookupError, AssertionError) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"{file.name}: not valid YAML: {cause}.") from None
    for line, key in sorted(repeated):
        warn(f"{file.path}, line {line}: {key!r} is repeated, and its earlier value left out")
    return document
