"""The flags that several commands share: a bot's files, its model, and real conversations."""

from __future__ import annotations

import argparse
import logging
import math
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Callable, Iterator

from dateutil.parser import isoparse

from ted_policy.cli.output import printable
from ted_policy.errors import InputError, ModelError, nearest
from ted_policy.rasa_io.bot_files import (
    CONFIG_NAMES,
    DOMAIN_NAMES,
    BotFiles,
    first_existing,
    newest_archive,
)
from ted_policy.rasa_io.findings import CODES
from ted_policy.tools.stores.conversation import Selection

if TYPE_CHECKING:
    from ted_policy.rasa_io.bot import Bot

logger = logging.getLogger(__name__)


if TYPE_CHECKING:
    from ted_policy.tools.stores.reader import ConversationReader


SOURCES = "endpoints.yml for its tracker store, a SQLite file, a broker's log or trackers as JSON"


def add_command(commands: Any, name: str, summary: str, more: str = "") -> argparse.ArgumentParser:
    """Add a command whose own help has the summary as a sentence, followed by `more`."""
    description = f"{summary[0].upper()}{summary[1:]}. {more}".rstrip()
    return commands.add_parser(name, help=summary, description=description)


def add_model_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-m",
        "--model",
        type=Path,
        default=Path("models"),
        help="a model archive, or a folder whose newest archive is used (default: models)",
    )


def find_archive(path: Path) -> Path:
    """Return the model archive at the path, or the newest one if the path is a folder."""
    if path.is_file():
        return path
    archive = newest_archive(path)
    if archive is None:
        cause = "holds no model archive" if path.is_dir() else "no such file or folder"
        raise ModelError(f"{path}: {cause}. Train a model with `rasa train`, or name one.")
    return archive


def existing(path: Path, flag: str) -> Path:
    """Return the path if it exists, or else raise an `InputError` that suggests `flag`."""
    if not path.exists():
        raise InputError(
            f"{path}: no such file or folder. Run this in the bot's folder, or use {flag}."
        )
    return path


def add_bot_flags(
    parser: argparse.ArgumentParser, title: str = "the bot's files", several: str = "--data"
) -> None:
    """Add -c, -d and --data. The flag that `several` names takes more than one path."""
    group = parser.add_argument_group(title)
    for *names, text in (
        ("-c", "--config", "default: config.yml"),
        ("--data", "the training data (default: data)"),
    ):
        group.add_argument(*names, type=Path, nargs="+" if several in names else 1, help=text)
    group.add_argument("-d", "--domain", type=Path, help="default: domain.yml, or domain/")


def find_bot_files(arguments: argparse.Namespace, needs_config: bool = False) -> BotFiles:
    """Return the files that the flags name, or else those where Rasa's commands look."""
    config = arguments.config[0] if arguments.config else first_existing(Path(), CONFIG_NAMES)
    if config or needs_config:
        config = existing(config or Path(CONFIG_NAMES[0]), "-c")
    domain = arguments.domain or first_existing(Path(), DOMAIN_NAMES) or Path(DOMAIN_NAMES[0])
    existing(domain, "-d")
    data = [existing(path, "--data") for path in arguments.data or [Path("data")]]
    return BotFiles(domain, data, config)


def read_bot_files(arguments: argparse.Namespace, *more_data: Path) -> Bot:
    """Read the bot that the flags name, with `more_data` added to its training data."""
    from ted_policy.rasa_io.reading import read_bot

    files = find_bot_files(arguments)
    return read_bot(files.domain, [*files.data, *more_data], files.config)


def read_bot_if_there(arguments: argparse.Namespace) -> Bot | None:
    """Read the bot's files for a command that can do without them.

    A fault in them is an error only if a flag named them.
    """
    is_asked = arguments.data or arguments.domain or arguments.config
    if not (is_asked or Path("data").exists()):
        return None
    try:
        return read_bot_files(arguments)
    except InputError as error:
        if is_asked:
            raise
        logger.warning("Warning: going on without the training files. %s", error)
        return None


def add_ignore_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--ignore",
        type=_finding_code,
        nargs="+",
        action="extend",
        default=[],
        metavar="CODE",
        help="leave out the findings with these codes",
    )


def at_least(minimum: int) -> Callable[[str], int]:
    """Return an argument type that takes whole numbers from `minimum` up."""

    def whole_number(text: str) -> int:
        if not text.isdecimal() or int(text) < minimum:
            raise argparse.ArgumentTypeError(f"'{text}' is not a whole number of {minimum} or more")
        return int(text)

    return whole_number


def add_selection_flags(parser: argparse.ArgumentParser) -> None:
    """Add --since, --until and --sender, which choose among real conversations."""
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
    """Return whether `-s` names real conversations. A folder with stories or cases does not."""
    from ted_policy.rasa_io.testing_stories import has_stories
    from ted_policy.tools.stores.reader import holds_conversations
    from ted_policy.tools.testing.reading import has_cases

    return not (has_stories(path) or has_cases(path)) and holds_conversations(path)


@contextmanager
def selected_conversations(
    path: Path | None, arguments: argparse.Namespace, names_senders: bool = True
) -> Iterator[ConversationReader | None]:
    """Yield a reader of the conversations that the flags select, and log its tally afterwards.

    If the command's input is of another kind, `path` is None, and so is the reader.
    """
    selection = Selection(tuple(arguments.sender), arguments.since, arguments.until)
    if selection.since >= selection.until:
        raise InputError("--since must be earlier than --until.")
    if path is None:
        if selection != Selection():
            raise InputError(f"--since, --until and --sender need real conversations: {SOURCES}.")
        yield None
        return

    from ted_policy.tools.stores.reader import open_conversations

    with open_conversations(path, selection, names_senders) as reader:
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


def _finding_code(text: str) -> str:
    if text not in CODES:
        raise argparse.ArgumentTypeError(
            f"there is no code '{text}'. Did you mean '{nearest(text, CODES)}'?"
        )
    return text


def new_yaml_file(file: Path, flag: str) -> Path:
    """Return the output file that a flag names. Raise if it exists or has no YAML suffix."""
    if file.suffix not in (".yml", ".yaml"):
        raise InputError(f"{file}: Rasa reads only files whose names end in .yml or .yaml.")
    if file.exists() or file.is_symlink():
        raise InputError(f"{file}: exists, and is never replaced. Change {flag}.")
    return file
