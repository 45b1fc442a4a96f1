"""The line on which each part of a YAML file stands."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import yaml

from ted_policy.rasa_io.findings import Place
from ted_policy.support.files import read_text


class LineFinder:
    """Finds lines in a YAML file that was read without a fault, and so is within the limits."""

    def __init__(self, file: str, text: str | None = None) -> None:
        self.file = file
        text = read_text(Path(file)) if text is None else text
        try:
            self._root = yaml.compose(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
        except yaml.YAMLError:  # Rasa's parser is more lenient. Every place is then line 1.
            self._root = None

    def place(self, *path: str | int) -> Place:
        """Return the place of the key or item at `path`, or else of the nearest one above it."""
        return Place(self.file, self._follow(path)[0])

    def names(self, *path: str | int) -> dict[str, Place]:
        """Return the place of each key of the mapping at `path`.

        It may also be a list of names and one-key mappings, as domains have.
        """
        node = self._follow(path)[1]
        if isinstance(node, yaml.MappingNode):
            keys = [key for key, _ in node.value]
        else:
            items = node.value if isinstance(node, yaml.SequenceNode) else []
            keys = [
                i.value[0][0] if isinstance(i, yaml.MappingNode) and i.value else i for i in items
            ]
        scalars = [key for key in keys if isinstance(key, yaml.ScalarNode)]
        return {key.value: Place(self.file, key.start_mark.line + 1) for key in scalars}

    def _follow(self, path: tuple[str | int, ...]) -> tuple[int, Any]:
        line, node = 1, self._root
        for part in path:
            found = []
            if isinstance(node, yaml.MappingNode):
                found = [pair for pair in node.value if pair[0].value == part]
            elif isinstance(node, yaml.SequenceNode) and isinstance(part, int):
                found = [(item, item) for item in node.value[part : part + 1]]
            if not found:
                return line, None
            key, node = found[0]
            line = key.start_mark.line + 1
        return line, node
