"""Training in the background, on a copy of the files, so that the next save can cut it short."""

from __future__ import annotations

import multiprocessing
import shutil
import tempfile
import threading
from multiprocessing import connection, forkserver
from pathlib import Path
from typing import Any, Callable, Mapping, NamedTuple

from ruamel.yaml import YAML

from ted_policy.errors import TrainingError
from ted_policy.support.files import read_text, write_file
from ted_policy.watching.saves import BotFiles

_WORKER = "ted_policy.watching.worker"


class Order(NamedTuple):
    """What one training is given."""

    files: BotFiles
    contents: Mapping[Path, bytes]
    config: Mapping[str, Any]
    with_nlu: bool
    augmentation: int | None


def warm_up() -> None:
    """Starts the process from which trainings are forked, which imports Rasa once for all.

    A fork is free of the imports' seconds, and takes all that TensorFlow leaks with it.
    """
    multiprocessing.set_forkserver_preload([_WORKER])
    forkserver.ensure_running()


class BackgroundTraining:
    """`on_end` is called on another thread."""

    def __init__(self, order: Order, on_end: Callable[[], None]) -> None:
        self._folder = folder = Path(tempfile.mkdtemp(prefix="ted-policy-"))
        copies = []
        for part, root in (("domain", order.files.domain), ("data", order.files.data)):
            copies.append(folder / part / root.name)
            for file, content in order.contents.items():
                if root in (file, *file.parents):
                    write_file(copies[-1] / file.relative_to(root), content)
        with (folder / "config.yml").open("w", encoding="utf-8") as config:
            YAML(typ="safe").dump(dict(order.config), config)
        self._process = multiprocessing.get_context("forkserver").Process(
            target=_train, args=(folder, *copies, order.with_nlu, order.augmentation), daemon=True
        )
        self._process.start()

        def wait() -> None:
            connection.wait([self._process.sentinel])
            on_end()

        self._waiter = threading.Thread(target=wait, daemon=True)
        self._waiter.start()

    @property
    def has_ended(self) -> bool:
        return not self._process.is_alive()

    def archive(self) -> Path:
        archive, error = self._folder / "model.tar.gz", self._folder / "error.txt"
        if archive.exists() and self._process.exitcode == 0:
            return archive
        if error.exists():
            raise TrainingError(f"Rasa cannot train this: {read_text(error)}")
        said = (self._folder / "output.log").read_text("utf-8", "replace").strip().splitlines()
        status = f"with status {self._process.exitcode}"
        raise TrainingError(" ".join([f"Rasa's training ended {status} and no model.", *said[-1:]]))

    def close(self) -> None:
        self._process.kill()
        self._waiter.join()
        self._process.join()
        self._process.close()
        shutil.rmtree(self._folder, ignore_errors=True)


def _train(*arguments: Any) -> None:
    from ted_policy.watching.worker import train

    train(*arguments)
