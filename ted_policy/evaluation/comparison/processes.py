"""Running Python in a fresh process, so that its time and memory are its own."""

from __future__ import annotations

import os
import re
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Sequence

_POLL_SECONDS = 0.2
_TAIL_BYTES = 1000  # more than a line of a progress bar


@dataclass(frozen=True)
class FinishedProcess:
    status: int
    seconds: float
    peak_megabytes: float | None  # None where the system has no /proc
    output: str

    def last_lines(self, count: int = 8) -> str:
        """The end of the output, where a failure's cause stands, without warnings or frames."""
        plain = re.sub(r"\x1b\[[0-9;]*m", "", self.output)
        plain = re.sub(r"(?m)^.+:\d+: \w*Warning: .*\n(?:\S.*\n(?=  \S))?(?:  .*\n)*", "", plain)
        after_frames = re.split(r'\n  File ".*\n(?:    .*\n)*', plain)[-1]
        lines = [line for line in after_frames.splitlines() if line.strip()]
        return "\n".join(f"  {line}" for line in lines[-count:])


def run_python(
    arguments: Sequence[str],
    scratch: Path,
    bot_folder: Path,
    while_waiting: Callable[[str], object] = lambda last_line: None,
) -> FinishedProcess:
    """Run in `scratch` with Rasa's cache off. Modules in `bot_folder` can be imported."""
    search_path = [str(bot_folder.resolve()), os.environ.get("PYTHONPATH", "")]
    environment = {
        **os.environ,
        "PYTHONPATH": os.pathsep.join(filter(None, search_path)),
        "PYTHONDONTWRITEBYTECODE": "1",  # no __pycache__ in the bot's folder
        "RASA_MAX_CACHE_SIZE": "0",
        "RASA_CACHE_DIRECTORY": str(scratch / "cache"),
        "RASA_TELEMETRY_ENABLED": "false",
    }
    log, peak = scratch / "output.log", None
    with log.open("wb") as output:
        started = time.perf_counter()
        process = subprocess.Popen(
            [sys.executable, *arguments],
            cwd=scratch,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
        )
        try:
            while not _has_ended(process):
                peak = _peak_megabytes(process.pid) or peak
                while_waiting(_last_line(log))
            seconds = time.perf_counter() - started
        finally:
            process.kill()
            process.wait()
    return FinishedProcess(process.returncode, seconds, peak, log.read_text("utf-8", "replace"))


def _last_line(log: Path) -> str:
    with log.open("rb") as file:
        file.seek(max(0, log.stat().st_size - _TAIL_BYTES))
        lines = file.read().decode("utf-8", "replace").splitlines()
    return lines[-1] if lines else ""


def _has_ended(process: subprocess.Popen) -> bool:
    try:
        process.wait(_POLL_SECONDS)
    except subprocess.TimeoutExpired:
        return False
    return True


def _peak_megabytes(pid: int) -> float | None:
    # The kernel's high-water mark. `getrusage` will not do: a child inherits its parent's peak.
    try:
        found = re.search(r"VmHWM:\s+(\d+) kB", Path(f"/proc/{pid}/status").read_text("utf-8"))
    except OSError:
        return None
    return int(found[1]) / 1024 if found else None
