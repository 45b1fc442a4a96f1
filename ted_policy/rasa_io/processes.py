"""Runs a Python module in a child process, so that its time, memory and leaks are its own."""

from __future__ import annotations

import multiprocessing
import os
import re
import runpy
import sys
import tempfile
import threading
import time
from multiprocessing import connection, forkserver
from pathlib import Path
from typing import Callable, Sequence

from tqdm import tqdm

_POLL_SECONDS = 0.2
_TAIL_BYTES = 1000  # more than a line of a progress bar


def prepare_forks(module: str) -> None:
    """Start the process from which children are forked, and let it import `module` for them all."""
    multiprocessing.set_forkserver_preload([module])
    forkserver.ensure_running()


class ChildProcess:
    """Runs `python -m` in `scratch`, and lets it import from `bot_folder`.

    Rasa's cache is off unless `cache` names its folder.
    A forked child saves the seconds of Rasa's imports, and runs at a low priority.
    """

    def __init__(
        self,
        command: Sequence[str],
        scratch: Path,
        bot_folder: Path,
        is_forked: bool = False,
        cache: Path | None = None,
    ) -> None:
        self._log = scratch / "output.log"
        self._log.touch()
        self._process = multiprocessing.get_context("forkserver" if is_forked else "spawn").Process(  # type: ignore[attr-defined]
            target=_run, args=(command, self._log, bot_folder.resolve(), is_forked, cache)
        )
        self._started = time.perf_counter()
        self._process.start()
        self.seconds = 0.0
        self.peak_megabytes: float | None = None  # stays None where the system has no /proc

    @property
    def status(self) -> int | None:
        """The exit status, which is None while the child runs."""
        return self._process.exitcode

    @property
    def output(self) -> str:
        return self._log.read_text("utf-8", "replace")

    def wait(self, while_waiting: Callable[[str], object] = lambda last_line: None) -> None:
        """Wait for the end, and measure the time and memory. Any thread may call this."""
        while not connection.wait([self._process.sentinel], _POLL_SECONDS):
            self.peak_megabytes = _peak_megabytes(self._process.pid) or self.peak_megabytes
            while_waiting(_last_line(self._log))
        self.seconds = time.perf_counter() - self._started

    def finish(self) -> int | None:
        """Return the exit status of a child whose end `wait` has seen."""
        self._process.join()
        return self.status

    def kill(self) -> None:
        self._process.kill()
        self._process.join()

    def last_lines(self, count: int = 8) -> str:
        """Return the output's end, where a failure's cause stands, without warnings or frames."""
        plain = re.sub(r"\x1b\[[0-9;]*m", "", self.output)
        plain = re.sub(r"(?m)^.+:\d+: \w*Warning: .*\n(?:\S.*\n(?=  \S))?(?:  .*\n)*", "", plain)
        after_frames = re.split(r'\n  File ".*\n(?:    .*\n)*', plain)[-1]
        lines = [line for line in after_frames.splitlines() if line.strip()]
        return "\n".join(f"  {line}" for line in lines[-count:])


def _run(
    command: Sequence[str], log: Path, bot_folder: Path, is_forked: bool, cache: Path | None
) -> None:
    scratch = log.parent
    os.environ.update(
        RASA_CACHE_DIRECTORY=str(cache or scratch / "cache"), RASA_TELEMETRY_ENABLED="false"
    )
    if not cache:
        os.environ["RASA_MAX_CACHE_SIZE"] = "0"
    with log.open("wb") as file:
        for stream in (1, 2):
            os.dup2(file.fileno(), stream)
    sys.path[:] = [str(bot_folder), *map(os.path.abspath, sys.path)]
    sys.dont_write_bytecode = True  # no __pycache__ in the bot's folder
    os.chdir(scratch)
    tempfile.tempdir = str(scratch)  # so that nothing is left behind when it is killed
    tqdm.set_lock(threading.RLock())  # its own is a semaphore, which a killed process would leak
    if is_forked:
        os.nice(5)
    sys.argv = list(command)
    runpy.run_module(command[0], run_name="__main__")


def _last_line(log: Path) -> str:
    with log.open("rb") as file:
        file.seek(max(0, log.stat().st_size - _TAIL_BYTES))
        lines = file.read().decode("utf-8", "replace").splitlines()
    return lines[-1] if lines else ""


def _peak_megabytes(pid: int) -> float | None:
    # The kernel's high-water mark. `getrusage` will not do: a child inherits its parent's peak.
    try:
        found = re.search(r"VmHWM:\s+(\d+) kB", Path(f"/proc/{pid}/status").read_text("utf-8"))
    except OSError:
        return None
    return int(found[1]) / 1024 if found else None
