"""Tables as aligned text for a terminal, or as Markdown."""

from __future__ import annotations

import re
from typing import Iterable, Sequence

_NUMERIC = re.compile(r"[-+]?[\d.,]+.{0,12}|-?")


def text_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Columns of numbers are aligned right, the others left."""
    body = [[" ".join(str(cell).splitlines()) for cell in row] for row in rows]
    columns = []
    for title, *cells in zip(header, *body):
        width = max(map(len, [title, *cells]))
        align = str.rjust if all(map(_NUMERIC.fullmatch, cells)) else str.ljust
        columns.append([align(cell, width) for cell in [title, "-" * width, *cells]])
    return "\n".join("  ".join(line).rstrip() for line in zip(*columns))


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(_markdown_cell, line))} |" for line in lines)


def _markdown_cell(cell: object) -> str:
    return " ".join(str(cell).splitlines()).replace("|", r"\|").replace("<", "&lt;")
