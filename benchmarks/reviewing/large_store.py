"""Times `ted-policy review --out` on SQLite stores of several sizes, each in a new process.

The stores repeat, under new senders, conversations that a scripted bot really had. The command
keeps nothing from one conversation to the next that would make a repeated one cheaper.
"""

from __future__ import annotations

import json
import logging
import os
import sqlite3
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import closing
from itertools import cycle
from pathlib import Path
from random import Random
from typing import Sequence

from benchmarks import common
from benchmarks.scripted.bots import BOTS
from benchmarks.scripted.project import draw
from ted_policy.support.tables import text_table

logger = logging.getLogger("benchmarks")

BOT, STORIES, DISTINCT = "bank", 10, 100
COLUMNS = ("conversations", "events", "MB of file", "s", "s of processor", "MB at peak")


def fill(file: Path, conversations: Sequence[Sequence[dict]], size: int) -> int:
    """The table and its index are Rasa's own. Returns the number of events."""
    from rasa.core.tracker_store import SQLTrackerStore

    SQLTrackerStore(db=str(file)).engine.dispose()
    stored = [[(e["event"], e["timestamp"], json.dumps(e)) for e in c] for c in conversations]
    rng = Random(1)
    senders = (uuid.UUID(int=rng.getrandbits(128)).hex for _ in range(size))
    rows = ((sender, *event) for sender, events in zip(senders, cycle(stored)) for event in events)
    insert = "INSERT INTO events (sender_id, type_name, timestamp, data) VALUES (?, ?, ?, ?)"
    with closing(sqlite3.connect(file)) as connection, connection:
        return connection.executemany(insert, rows).rowcount


def measure(folder: Path, flags: Sequence[str]) -> tuple[int, float, float, float]:
    """The conversations that it read, its seconds by the clock and by the processor, its memory."""
    command = [sys.executable, "-m", "ted_policy", "review", "--json", *flags]
    environment = {**os.environ, "PYTHONPATH": str(common.ROOT)}
    started = time.perf_counter()
    with subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.PIPE) as process:
        printed = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit("The review failed.")
    seconds = time.perf_counter() - started, usage.ru_utime + usage.ru_stime
    return json.loads(printed)["conversations"], *seconds, common.peak_megabytes(usage)


def main(argv: Sequence[str] | None = None) -> None:
    parser = common.new_parser("reviewing.large_store", __doc__)
    parser.add_argument("--sizes", nargs="+", type=int, default=[10_000, 100_000])
    parser.add_argument("--html", action="store_true", help="draw the page too")
    arguments = parser.parse_args(argv)

    from benchmarks.reviewing.workshop import Workshop

    rows, bot = [], BOTS[BOT]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shop = Workshop(folder, bot, draw(bot, STORIES, "stories 1"), {"max_epochs": 1})
        played = (shop.talk(turns, str(n)) for n, turns in enumerate(draw(bot, DISTINCT, "new 1")))
        conversations = [tracker["events"] for _, tracker in played]
        for size in arguments.sizes:
            store = folder / f"{size}.db"
            events = fill(store, conversations, size)
            flags = ["-m", str(shop.archive), "-s", store.name, "--out", f"{size}.yml"]
            read, *costs = measure(folder, flags + ["--html", "review.html"] * arguments.html)
            figures = (read, events, store.stat().st_size / 2**20, *costs)
            rows.append([f"{figure:,.0f}" for figure in figures])
            logger.info("%s", "; ".join(f"{a} {b}" for a, b in zip(rows[-1], COLUMNS)))
            store.unlink()
    print(text_table(COLUMNS, rows))


if __name__ == "__main__":
    main()
