"""Hands saves, finished trainings and typed lines to a session, one at a time."""

from __future__ import annotations

import gc
import queue
import threading
import time
from contextlib import ExitStack
from typing import Callable, Collection

from ted_policy.errors import InputError
from ted_policy.rasa_io.bot_files import BotFiles
from ted_policy.tools.watch.saves import SaveObserver
from ted_policy.tools.watch.session import Shown, WatchSession

QUIET_SECONDS = 0.05  # an editor may write a file in several steps


class WatchLoop:
    """`run` works on its own thread. The other methods may be called from any."""

    def __init__(
        self,
        files: BotFiles,
        show: Callable[[Shown], None],
        augmentation: int | None = None,
        ignore: Collection[str] = (),
    ) -> None:
        self._files, self._show = files, show
        self._lines: queue.SimpleQueue[str | None] = queue.SimpleQueue()  # None only wakes it
        self._saved, self._stopped, self._leaving = (threading.Event() for _ in range(3))
        self._session = WatchSession(files, show, self._wake, augmentation, ignore)

    def type(self, line: str) -> None:
        self._lines.put(line)

    def names(self) -> list[str]:
        """What may be typed at the newest model."""
        version = self._session.version
        return [f"/{intent}" for intent in version.bot.domain.intents] if version else []

    def stop(self, at_once: bool = True) -> None:
        """Or else once every line has its answer."""
        (self._stopped if at_once else self._leaving).set()
        self._wake()

    def run(self) -> None:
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
