"""Reads a story file again after a save, at the cost of only the stories that were edited."""

from __future__ import annotations

import copy
import re
from typing import Any, Iterator

from rasa.shared.core.domain import Domain
from rasa.shared.utils.io import read_file

from ted_policy.importing.readers import parse_story_text
from ted_policy.rasa_io.findings import Place
from ted_policy.rasa_io.lines import LineFinder
from ted_policy.rasa_io.loading import faults_of
from ted_policy.rasa_io.story_files import StoryFile, WrittenStory, read_written_stories, stories_in

# A story's first line, and the lines under it that are indented further, blank or comments.
_SOURCE = re.compile(r"^( *)- (?:story|rule):.*\n(?:(?:\1 .*| *(?:#.*)?)\n)*", re.MULTILINE)
# An alias or an escape means what the rest of the file makes it mean.
_DEPENDS_ON_THE_FILE = re.compile(r"[*\\]")


class StoryMemory:
    """Each file's stories as they were last read, by their source text."""

    def __init__(self) -> None:
        self._domain: Any = None
        self._stories: dict[str, dict[str, WrittenStory]] = {}

    def read(self, file: str, domain: Domain) -> StoryFile:
        """Return what `read_written_stories` would."""
        if domain.as_dict() != self._domain:
            # Rasa later changes that dictionary in place.
            self._domain, self._stories = copy.deepcopy(domain.as_dict()), {}
        text = _text_of(file)
        found = self._read_edits(file, text, domain) if file in self._stories else None
        if found is None:
            found = read_written_stories(file, domain)
            if _text_of(file) != text:  # it was saved again meanwhile
                return found
        by_line = {story.place.line: story for story in found.stories}
        self._stories[file] = {
            source: by_line[line]
            for line, source in _sources(text)
            if line in by_line and not _DEPENDS_ON_THE_FILE.search(source)
        }
        return found

    def _read_edits(self, file: str, text: str, domain: Domain) -> StoryFile | None:
        """Parse the file with each known story cut to its first line, and every line in its place.

        Return None if that is not plain and valid, so that the whole file says what is wrong.
        """
        lines, unused, known = text.split("\n"), dict(self._stories[file]), {}
        for line, source in _sources(text):
            if story := unused.pop(source, None):
                known[Place(file, line)] = story.moved_to(line)
                below = source.count("\n") - 1
                lines[line : line + below] = [""] * below
        shortened = "\n".join(lines)
        document = parse_story_text(shortened, file)
        return (
            stories_in(document, LineFinder(file, shortened), domain, known) if document else None
        )


def _text_of(file: str) -> str:
    with faults_of(file):
        return read_file(file)


def _sources(text: str) -> Iterator[tuple[int, str]]:
    """Yield the first line and the source text of each story and rule."""
    line, counted = 1, 0
    for found in _SOURCE.finditer(text):
        line, counted = line + text.count("\n", counted, found.start()), found.start()
        yield line, found[0]
