"""What every benchmark needs: its places, its command line and its gauges."""

from __future__ import annotations

import argparse
import logging
import os
import resource
import sys
import time
from pathlib import Path
from statistics import median
from typing import Any, Callable, Collection, Sequence

ROOT = Path(__file__).resolve().parents[2]
EXAMPLE_BOT = "example_bot"
BOTS, CORPORA = ROOT.parent / "shared" / "bots", ROOT.parent / "shared" / "corpora"


def new_parser(module: str, description: str | None) -> argparse.ArgumentParser:
    """Also readies the process for a benchmark."""
    os.environ["RASA_TELEMETRY_ENABLED"] = "false"
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%X")
    logging.getLogger("benchmarks").setLevel(logging.INFO)
    return argparse.ArgumentParser(prog=f"python -m benchmarks.{module}", description=description)


def add_folders(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--bots", type=Path, default=BOTS, help="the folder of reference bots")
    parser.add_argument("--out", type=Path, default=ROOT / "runs" / "bench", help="kept runs")


def parse_with_names(
    parser: argparse.ArgumentParser, names: Collection[str], argv: Sequence[str] | None
) -> argparse.Namespace:
    """Its `names` are those given on the command line, or else all."""
    parser.add_argument("names", nargs="*", metavar="NAMES", help=f"any of {', '.join(names)}")
    arguments = parser.parse_args(argv)
    if set(arguments.names) - set(names):
        parser.error(f"the names are {', '.join(names)}")
    arguments.names = arguments.names or list(names)
    return arguments


def timed(function: Callable[[], Any]) -> tuple[Any, float]:
    """Its result, and the seconds that it took."""
    started = time.perf_counter()
    return function(), time.perf_counter() - started


def median_seconds(function: Callable[[], Any], repeats: int) -> float:
    return median(timed(function)[1] for _ in range(repeats))


def peak_megabytes(usage: resource.struct_rusage | None = None) -> float:
    """Of this process, unless another's `usage` is given."""
    usage = usage or resource.getrusage(resource.RUSAGE_SELF)
    return usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
