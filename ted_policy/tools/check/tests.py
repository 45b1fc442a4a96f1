"""Faults in a bot's test stories and test cases, which would make them test something else."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Iterator

from ted_policy.errors import InputError
from ted_policy.rasa_io.bot import Bot
from ted_policy.rasa_io.findings import Finding, Place
from ted_policy.rasa_io.loading import find_story_files
from ted_policy.rasa_io.story_files import read_written_stories
from ted_policy.tools.check.names import unknown_names_in
from ted_policy.tools.testing.reading import read_cases


def faults_in_tests(bot: Bot, tests: Path) -> Iterator[Finding]:
    """Yield the steps that Rasa misreads, and the names that the domain lacks."""
    for file in find_story_files(tests):
        try:
            written, remarks = read_written_stories(file, bot.domain)
        except InputError as error:
            yield _unreadable(error, Place(file))
            continue
        yield from remarks
        yield from unknown_names_in(bot, written)
    try:
        read_cases([tests])
    except InputError as error:
        yield _unreadable(error, Place(str(tests)))


def _unreadable(error: InputError, place: Place) -> Finding:
    """Return the error as a finding, at the place that it names if it names one."""
    message = " ".join(str(error).split())
    if found := re.match(r"(.+?)(?::|, line )(\d+): (.*)", message):
        place, message = Place(found[1], int(found[2])), found[3]
    return Finding("unreadable-test", place, f"This test cannot be read: {message}", "Correct it.")
