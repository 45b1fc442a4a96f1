"""Watches a bot's files, and hands saves, trainings and typed lines to a session in turn."""

from __future__ import annotations

import gc
import os
import queue
import threading
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Callable

from ted_policy.errors import InputError, import_extra
from ted_policy.rasa_io.bot_files import BotFiles
from ted_policy.tools.watch.session import Shown, WatchOptions, WatchSession

QUIET_SECONDS = 0.05  # an editor may write a file in several steps

_CHANGES = ("created", "modified", "moved", "deleted")  # reading a file is an event too


class WatchLoop:
    """The loop of `ted-policy watch`. `run` has its own thread, and any may call the rest."""

    def __init__(
        self,
        files: BotFiles,
        show: Callable[[Shown], None],
        options: WatchOptions,
    ) -> None:
        self._files, self._show = files, show
        self._lines: queue.SimpleQueue[str | None] = queue.SimpleQueue()  # None only wakes it
        self._saved, self._stopped, self._leaving = (threading.Event() for _ in range(3))
        self._session = WatchSession(files, show, self._wake, options)

    def type(self, line: str) -> None:
        """Queue a line that the builder has typed."""
        self._lines.put(line)

    def names(self) -> list[str]:
        """Return each intent of the newest version as `/intent`, for the prompt to complete."""
        version = self._session.version
        return [f"/{intent}" for intent in version.bot.domain.intents] if version else []

    def stop(self, at_once: bool = True) -> None:
        """Stop now or, without `at_once`, when every typed line has its answer."""
        (self._stopped if at_once else self._leaving).set()
        self._wake()

    def run(self) -> None:
        """Handle saves, finished trainings and typed lines until `stop` is called."""
        session = self._session
        gc.freeze()  # or each full collection would walk through all of TensorFlow
        with ExitStack() as stack:
            observer = SaveObserver(self._files, self._on_change)
            for close in (observer.close, session.close):
                stack.callback(close)
            self._on_change()
            while not (self._leaving.is_set() and self._lines.empty() and not session.owes_answers):
                line = self._lines.get()
                if self._stopped.is_set():
                    return
                if self._saved.is_set():
                    while self._saved.is_set():
                        self._saved.clear()
                        time.sleep(QUIET_SECONDS)
                    try:
                        observer.refresh()
                    except InputError as error:
                        self._show(error)
                    session.read_save()
                session.collect()
                if line:
                    session.read_line(line)

    def _on_change(self) -> None:
        self._saved.set()
        self._wake()

    def _wake(self) -> None:
        self._lines.put(None)


class SaveObserver:
    """Calls `on_change` on another thread, often several times for one save."""

    def __init__(self, files: BotFiles, on_change: Callable[[], None]) -> None:
        self._files, self._on_change = files, on_change
        self._observer = import_extra("watchdog.observers", "watch").Observer()
        self._targets: set[Path] = set()
        self._observer.start()

    def refresh(self) -> None:
        """Watch the bot's paths anew.

        Call it before reading the files: a folder may be new, or replaced, or a link.
        """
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
        """Take an event from watchdog, and call `on_change` if it altered a file of the bot."""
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
