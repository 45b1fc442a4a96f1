"""A Markdown file as headings with their lines, comments removed."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from ted_policy.corpora.source import File
from ted_policy.errors import InputError

MAX_MARKDOWN_BYTES = 256 << 20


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
