"""The bot's own files, where a command on a model can add their lines and findings."""

from __future__ import annotations

import argparse
import logging
from pathlib import Path
from typing import TYPE_CHECKING

from ted_policy.cli.bot_files import existing, find_domain
from ted_policy.errors import InputError

if TYPE_CHECKING:
    from ted_policy.checking.bot import WrittenBot

logger = logging.getLogger(__name__)

_DATA, _CONFIG = Path("data"), Path("config.yml")


def add_source_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("the bot's files, which are read if they are there")
    group.add_argument("--data", type=Path, help="the training data (default: data)")
    group.add_argument("-d", "--domain", type=Path, help="default: domain.yml, or domain/")
    group.add_argument("-c", "--config", type=Path, help="default: config.yml")


def data_path(arguments: argparse.Namespace) -> Path:
    return arguments.data or _DATA


def read_sources(arguments: argparse.Namespace) -> WrittenBot | None:
    """A model can be judged without them, so only files that were asked for must be readable."""
    from ted_policy.checking.reading import read_bot

    is_asked = arguments.data or arguments.domain or arguments.config
    if not (is_asked or _DATA.exists()):
        return None
    try:
        config = existing(arguments.config, "-c") if arguments.config else _CONFIG
        data = existing(data_path(arguments), "--data")
        return read_bot(find_domain(arguments.domain), data, config if config.exists() else None)
    except InputError as error:
        if is_asked:
            raise
        logger.warning("Warning: going on without the training files. %s", error)
        return None
