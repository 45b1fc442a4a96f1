"""Files with one response, dialogue id or entity value a line."""

from __future__ import annotations

from pathlib import Path
from typing import Sequence

from ted_policy.errors import InputError
from ted_policy.support.files import read_text


def read_aligned(paths: Sequence[Path]) -> list[list[str]]:
    """Return the lines of files that belong together line by line.

    An empty line is an empty response. Those at the end of a file count only as far as another file
    has text there.
    """
    files = [_lines(path) for path in paths]
    filled = [max((n for n, line in enumerate(lines, 1) if line), default=0) for lines in files]
    length = max(filled)
    longest = paths[filled.index(length)]
    if not length:
        raise InputError(f"{longest}: the file is empty.")
    for path, lines in zip(paths, files):
        if len(lines) < length:
            raise InputError(
                f"{path} has {len(lines)} lines, but {longest} has {length}. Line N of each must "
                "be about the same turn, and an empty line counts as an empty response."
            )
    return [lines[:length] for lines in files]


def read_entities(path: Path) -> list[str]:
    values = [" ".join(line.lower().split()) for line in _lines(path) if line]
    if not values:
        raise InputError(f"{path}: the file is empty. It should hold one entity value a line.")
    if values[0][0] in "{[" and values[-1][-1] in "]}":
        raise InputError(f"{path}: this looks like JSON. It should hold one entity value a line.")
    return values


def _lines(path: Path) -> list[str]:
    lines = read_text(path).split("\n")
    return [line.strip() for line in (lines if lines[-1] else lines[:-1])]
