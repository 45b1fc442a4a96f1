"""Where a bot's files are. It does not import Rasa, so a wrong path is refused at once."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Sequence

CONFIG_NAMES = ("config.yml", "config.yaml")
DOMAIN_NAMES = ("domain.yml", "domain.yaml", "domain")


class BotFiles(NamedTuple):
    """The paths of a bot's parts. Each but the config may be a file or a folder."""

    domain: Path
    data: Sequence[Path]
    config: Path | None = None
    tests: Path | None = None

    @property
    def paths(self) -> list[Path]:
        return list(filter(None, [self.config, self.domain, *self.data, self.tests]))

    def contents(self) -> dict[Path, bytes]:
        """Return what each of the bot's files holds at this moment."""
        found = {}
        for file in (file for path in self.paths for file in data_files(path, ".json")):
            with suppress(OSError):  # it has just gone, or else reading the bot will name it
                found[file] = file.read_bytes()
        return found


def first_existing(folder: Path, names: Sequence[str]) -> Path | None:
    return next((folder / name for name in names if (folder / name).exists()), None)


def data_files(path: Path, *suffixes: str) -> list[Path]:
    """Return the YAML files at or under a path, and those with one of the other `suffixes`."""
    walk = os.walk(path, followlinks=True)
    found = [Path(folder, name) for folder, _, names in walk for name in names] or [path]
    wanted = (".yml", ".yaml", *suffixes)
    return sorted(f for f in found if f.suffix.lower() in wanted and f.is_file())


def newest_archive(folder: Path) -> Path | None:
    archives = [file for file in folder.glob("*.tar.gz") if file.is_file()]
    return max(archives, key=lambda file: file.stat().st_mtime, default=None)
