"""Lays out tables for a terminal or for Markdown, and words counts and lists of names."""

from __future__ import annotations

import re
from typing import Iterable, Sequence

from terminaltables import AsciiTable

_NUMERIC = re.compile(r"[-+]?[\d.,]+.{0,12}|-?")


class _PlainTable(AsciiTable):
    """Two spaces between columns, and no lines but the dashes under each title."""

    CHAR_H_INNER_INTERSECT = CHAR_H_INNER_VERTICAL = CHAR_INNER_VERTICAL = "  "

    def __init__(self, rows: Sequence[Sequence[str]]) -> None:
        super().__init__(rows)
        self.outer_border = False
        self.padding_left = self.padding_right = 0


def text_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Return a table for a terminal, with columns of numbers aligned right and the others left."""
    body = [[" ".join(str(cell).splitlines()) for cell in row] for row in rows]
    table = _PlainTable([header, *body])
    for column, cells in enumerate(zip(*body)):
        table.justify_columns[column] = "right" if all(map(_NUMERIC.fullmatch, cells)) else "left"
    return "\n".join(line.rstrip() for line in table.table.splitlines())


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(_markdown_cell, line))} |" for line in lines)


def _markdown_cell(cell: object) -> str:
    return " ".join(str(cell).splitlines()).replace("|", r"\|").replace("<", "&lt;")


def quoted(names: Iterable[str], most: int = 6) -> str:
    """Return the names as "'a', 'b' and 'c'", or only the first few of a long list."""
    words = [f"'{name}'" for name in names]
    if len(words) > most + 1:
        words[most:] = [f"{len(words) - most} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"
