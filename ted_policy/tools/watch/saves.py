"""A bot's files, and being told when one is saved."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any, Callable

from ted_policy.errors import InputError, import_extra
from ted_policy.rasa_io.bot_files import BotFiles

_CHANGES = ("created", "modified", "moved", "deleted")  # reading a file is an event too


class SaveObserver:
    """Calls `on_change` on another thread, often several times for one save."""

    def __init__(self, files: BotFiles, on_change: Callable[[], None]) -> None:
        self._files, self._on_change = files, on_change
        self._observer = import_extra("watchdog.observers", "watch").Observer()
        self._targets: set[Path] = set()
        self._observer.start()

    def refresh(self) -> None:
        """Call it before reading the files: a folder may be new, or replaced, or a link."""
        paths = [path for root in self._files.paths for path in (root, *_links_under(root))]
        self._targets = {
            Path(find(p)) for p in paths for find in (os.path.abspath, os.path.realpath)
        }
        # Editors save by renaming, which only a file's folder sees.
        folders = [(target.parent, False) for target in self._targets]
        folders += [(target, True) for target in self._targets]
        # A watch dies with its folder, and a new folder may get the old one's very inode.
        self._observer.unschedule_all()
        for path, is_deep in sorted({folder for folder in folders if folder[0].is_dir()}):
            try:
                self._observer.schedule(self, str(path), recursive=is_deep)
            except FileNotFoundError:  # it has just gone, and its parent's watch will tell more
                continue
            except OSError as error:
                raise InputError(f"{path}: cannot be watched: {error.strerror}.") from None

    def dispatch(self, event: Any) -> None:
        paths = [Path(path) for path in (event.src_path, event.dest_path) if path]
        within = {parent for path in paths for parent in (path, *path.parents)}
        if event.event_type in _CHANGES and within & self._targets:
            self._on_change()

    def close(self) -> None:
        self._observer.stop()
        self._observer.join()


def _links_under(root: Path) -> list[Path]:
    walk = os.walk(root, followlinks=True)
    paths = [Path(folder, name) for folder, folders, files in walk for name in folders + files]
    return [path for path in paths if path.is_symlink()]
