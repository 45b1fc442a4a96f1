"""Splitting a bot's training stories for cross-validation."""

from __future__ import annotations

import io
import random
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Iterable

from ruamel.yaml import YAML

from ted_policy.errors import InputError
from ted_policy.rasa_io.bot_files import data_files
from ted_policy.rasa_io.config import parse_yaml
from ted_policy.support.files import read_text, write_file


@dataclass(frozen=True)
class Fold:
    """One round of cross-validation."""

    training: Path  # all the bot's data but the held-out stories
    held_out: frozenset[str]  # their names

    def tests(self, story_name: str) -> bool:
        """Return whether this fold holds the story out for testing.

        Rasa names a story that passes checkpoints 'first part > ... > last part', and the last part
        decides.
        """
        return any(f" > {story_name}".endswith(f" > {name}") for name in self.held_out)


def write_folds(data: Path, count: int, folder: Path) -> list[Fold]:
    """Write the training data of up to `count` folds under `folder`, and return the folds.

    Rules, and stories that others continue from, stay in every fold's training data.
    """
    documents = {path: parse_yaml(read_text(path), str(path)) for path in data_files(data)}
    stories = [story for document in documents.values() for story in _stories(document)]
    continued = {_name(story) for story in stories if _leads_to_a_checkpoint(story)}
    # Stories of one name share a fold, because the name is all that a tracker remembers.
    names = sorted({_name(story) for story in stories} - continued)
    if len(names) < 2:
        raise InputError(
            f"{data}: too few stories to cross-validate. Write test stories, and pass them with -s."
        )
    random.Random(0).shuffle(names)

    folds = []
    for index in range(min(count, len(names))):
        fold = Fold(folder / f"fold-{index + 1}", frozenset(names[index::count]))
        for number, (path, document) in enumerate(documents.items()):
            copy = fold.training / f"{number:04}" / path.name
            kept = [story for story in _stories(document) if _name(story) not in fold.held_out]
            is_whole = len(kept) == len(_stories(document))
            write_file(copy, read_text(path) if is_whole else _dump({**document, "stories": kept}))
        folds.append(fold)
    return folds


def _stories(document: Any) -> list[dict[str, Any]]:
    return (document.get("stories") or []) if isinstance(document, dict) else []


def _name(story: dict[str, Any]) -> str:
    return str(story.get("story"))


def _leads_to_a_checkpoint(story: dict[str, Any]) -> bool:
    steps: Iterable[Any] = story.get("steps") or []
    is_checkpoint = [isinstance(step, dict) and "checkpoint" in step for step in steps]
    return False in is_checkpoint and any(is_checkpoint[is_checkpoint.index(False) :])


def _dump(document: dict[str, Any]) -> str:
    writer = YAML(typ="safe", pure=True)
    writer.default_flow_style = False
    writer.representer.sort_base_mapping_type_on_output = False
    text = io.StringIO()
    writer.dump(document, text)
    # Rasa unescapes backslashes in a file that is all ASCII. The dash prevents that.
    return "# Cross-validation — training data\n" + text.getvalue()
