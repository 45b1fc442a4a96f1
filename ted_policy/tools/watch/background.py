"""Trains in the background on a copy of the files, so that the next save can cut it short."""

from __future__ import annotations

import shutil
import tempfile
import threading
from dataclasses import replace
from pathlib import Path
from typing import Callable, Mapping, Sequence

from ted_policy.rasa_io.training import Training, TrainingJob
from ted_policy.support.files import write_file


class BackgroundTraining:
    """One training in a child process, on its own copy of the bot's files."""

    def __init__(
        self,
        job: TrainingJob,
        data: Sequence[Path],
        contents: Mapping[Path, bytes],
        on_end: Callable[[], None],
    ) -> None:
        """Start the job on the `contents` of its domain and of `data`.

        `on_end` is called on another thread.
        """
        self._folder = folder = Path(tempfile.mkdtemp(prefix="ted-policy-"))
        copies = {root: folder / "data" / str(n) / root.name for n, root in enumerate(data)}
        copies[job.domain] = folder / "domain" / job.domain.name
        for root, copied in copies.items():
            for file, content in contents.items():
                if root in (file, *file.parents):
                    write_file(copied / file.relative_to(root), content)
        job = replace(job, domain=copies[job.domain], stories=folder / "data")
        self._training, self.has_ended = Training(job, folder, is_forked=True), False
        self._waiter = threading.Thread(target=self._wait, args=[on_end], daemon=True)
        self._waiter.start()

    def archive(self) -> Path:
        return self._training.archive()

    def close(self) -> None:
        """Stop the training if it still runs, and remove its files and its archive."""
        self._training.process.kill()
        self._waiter.join()
        shutil.rmtree(self._folder, ignore_errors=True)

    def _wait(self, on_end: Callable[[], None]) -> None:
        self._training.process.wait()
        self.has_ended = True
        on_end()
