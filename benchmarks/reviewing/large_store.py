"""Times `ted-policy review --out` on SQLite stores of several sizes, each in a new process.

The stores repeat, under new senders, conversations that a scripted bot really had. The command
parses and replays each in full, so a repeated one is no cheaper.
"""

from __future__ import annotations

import json
import logging
import os
import resource
import sqlite3
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import closing, nullcontext
from pathlib import Path
from random import Random
from typing import Sequence

from benchmarks.harness import common
from benchmarks.scripted.bots import BOTS
from benchmarks.scripted.project import draw
from ted_policy.support.wording import text_table

logger = logging.getLogger("benchmarks")

BOT, STORIES, DISTINCT = "bank", 10, 100
MEAN_EVENTS = 30.5  # the longest conversations are left out, down to this
COLUMNS = ("conversations", "events", "MB of file", "s", "s of processor", "MB at peak")

# A process starts with the peak memory of its parent, so a small one stands between.
_LAUNCHER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(list(resource.getrusage(resource.RUSAGE_CHILDREN)))
"""
_PATTERNS = """
PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -500000;
CREATE TEMP TABLE senders (sender, number);
CREATE TEMP TABLE patterns (number, kind, time, data);
CREATE INDEX temp.by_number ON patterns (number);
"""
_COPIES = """INSERT INTO events (sender_id, type_name, timestamp, data)
SELECT sender, kind, time, data FROM senders CROSS JOIN patterns USING (number)
ORDER BY senders.rowid, patterns.rowid"""


def fill(file: Path, conversations: Sequence[Sequence[dict]], size: int) -> int:
    """The table and its index are Rasa's own. Returns the number of events."""
    from rasa.core.tracker_store import SQLTrackerStore

    SQLTrackerStore(db=str(file)).engine.dispose()
    rng = Random(1)
    senders = (
        (uuid.UUID(int=rng.getrandbits(128)).hex, n % len(conversations)) for n in range(size)
    )
    events = [
        (number, event["event"], event["timestamp"], json.dumps(event))
        for number, conversation in enumerate(conversations)
        for event in conversation
    ]
    with closing(sqlite3.connect(file)) as connection, connection:
        connection.executescript(_PATTERNS)
        connection.executemany("INSERT INTO senders VALUES (?, ?)", senders)
        connection.executemany("INSERT INTO patterns VALUES (?, ?, ?, ?)", events)
        return connection.execute(_COPIES).rowcount


def measure(folder: Path, flags: Sequence[str]) -> tuple[int, float, float, float]:
    """The conversations that it read, its seconds by the clock and by the processor, its memory."""
    review = [sys.executable, "-m", "ted_policy", "review", "--json", *flags]
    environment = {**os.environ, "PYTHONPATH": str(common.ROOT)}
    command, started = [sys.executable, "-c", _LAUNCHER, *review], time.perf_counter()
    done = subprocess.run(command, cwd=folder, env=environment, stdout=subprocess.PIPE, check=False)
    if done.returncode:
        raise SystemExit("The review failed.")
    *report, figures = done.stdout.splitlines()
    usage = resource.struct_rusage(json.loads(figures))
    seconds = time.perf_counter() - started, usage.ru_utime + usage.ru_stime
    return json.loads(b"".join(report))["conversations"], *seconds, common.peak_megabytes(usage)


def main(argv: Sequence[str] | None = None) -> None:
    parser = common.new_parser("reviewing.large_store", __doc__)
    parser.add_argument("--sizes", nargs="+", type=int, default=[10_000, 100_000])
    parser.add_argument("--html", action="store_true", help="draw the page too")
    parser.add_argument("--keep", type=Path, help="a new folder, for the bot and the stores")
    arguments = parser.parse_args(argv)

    from benchmarks.reviewing.workshop import Workshop

    rows, bot = [], BOTS[BOT]
    with nullcontext(arguments.keep) if arguments.keep else tempfile.TemporaryDirectory() as name:
        folder = Path(name).resolve()
        shop = Workshop(folder, bot, draw(bot, STORIES, "stories 1"), {})
        played = (shop.talk(turns, str(n)) for n, turns in enumerate(draw(bot, DISTINCT, "new 1")))
        conversations = sorted((tracker["events"] for _, tracker in played), key=len)
        while sum(map(len, conversations)) > MEAN_EVENTS * len(conversations):
            conversations.pop()
        for size in arguments.sizes:
            store = folder / f"{size}.db"
            events = fill(store, conversations, size)
            flags = ["-m", str(shop.archive), "-s", store.name, "--out", f"{size}.yml"]
            read, *costs = measure(folder, flags + ["--html", "review.html"] * arguments.html)
            figures = (read, events, store.stat().st_size / 2**20, *costs)
            rows.append([f"{figure:,.0f}" for figure in figures])
            logger.info("%s", "; ".join(f"{a} {b}" for a, b in zip(rows[-1], COLUMNS)))
            if not arguments.keep:
                store.unlink()
    print(text_table(COLUMNS, rows))


if __name__ == "__main__":
    main()
