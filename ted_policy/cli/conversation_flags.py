"""What the commands that read real conversations share: their filters, and what they report."""

from __future__ import annotations

import argparse
import logging
import math
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Iterator

from dateutil.parser import isoparse

from ted_policy.cli.output import printable
from ted_policy.conversations.conversation import Selection
from ted_policy.errors import InputError

if TYPE_CHECKING:
    from ted_policy.conversations.reader import ConversationReader

logger = logging.getLogger(__name__)

SOURCES = "endpoints.yml for its tracker store, a SQLite file, a broker's log or trackers as JSON"


def add_selection_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("choosing among real conversations")
    group.add_argument(
        "--since",
        type=_time,
        default=-math.inf,
        metavar="TIME",
        help="only sessions active at or after this time, such as 2024-05-31 or 2024-05-31T14:00Z",
    )
    group.add_argument(
        "--until",
        type=_time,
        default=math.inf,
        metavar="TIME",
        help="only sessions active before this time; a date means its first moment",
    )
    group.add_argument(
        "--sender", action="append", default=[], metavar="ID", help="only this sender; repeatable"
    )


def are_conversations(path: Path) -> bool:
    """Whether what `-s` names is read as conversations. In a folder with both, stories win."""
    from ted_policy.conversations.reader import holds_conversations
    from ted_policy.evaluation.stories import has_stories

    return not has_stories(path) and holds_conversations(path)


@contextmanager
def selected_conversations(
    path: Path | None, arguments: argparse.Namespace
) -> Iterator[ConversationReader | None]:
    """The reader, whose tally is logged afterwards. `path` is None if the input is another."""
    selection = Selection(tuple(arguments.sender), arguments.since, arguments.until)
    if selection.since >= selection.until:
        raise InputError("--since must be earlier than --until.")
    if path is None:
        if selection != Selection():
            raise InputError(f"--since, --until and --sender need real conversations: {SOURCES}.")
        yield None
        return

    from ted_policy.conversations.reader import open_conversations

    with open_conversations(path, selection) as reader:
        yield reader
    for sentence in reader.tally.sentences():
        logger.warning("Warning: %s", printable(sentence))


def _time(text: str) -> float:
    try:
        return isoparse(text).timestamp()  # without a zone, it is local time
    except (ValueError, OverflowError):
        raise argparse.ArgumentTypeError(
            f"'{text}' is not a time such as 2024-05-31, 2024-05-31T14:00 or 2024-05-31T14:00Z"
        ) from None
