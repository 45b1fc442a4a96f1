"""Runs one job for each bot, with our policy and Rasa's, and keeps each result."""

from __future__ import annotations

import argparse
import json
import logging
from functools import partial
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple, Sequence

from benchmarks.harness import common
from benchmarks.harness.common import ROOT
from benchmarks.harness.trained import OURS, RASA_DEFAULTS, STOCK
from ted_policy.rasa_io.output import muted_rasa, quiet_rasa
from ted_policy.support.fingerprints import code_fingerprint, fingerprint
from ted_policy.support.sweeps import JobStore, job_key

logger = logging.getLogger("benchmarks")

HALVES = ("development", "held-out")


class Job(NamedTuple):
    """One training. The `measure` function of `module` takes `arguments` and gives the result."""

    module: str
    arguments: dict[str, Any]
    sources: Sequence[Path]  # the code and data that the result depends on, the policy's aside


def new_parser(name: str, description: str | None) -> argparse.ArgumentParser:
    parser = common.new_parser(name, description)
    add = parser.add_argument
    add("names", nargs="*", metavar="BOT", help="these bots, in the place of a half")
    add("--half", choices=[*HALVES, "all"], default=HALVES[0], help="default: %(default)s")
    add("--stock", action="store_true", help="measure Rasa's TEDPolicy too")
    add("--policy", default=OURS, help="default: %(default)s")
    add("--keys", type=json.loads, default={}, metavar="JSON", help="the policy's config keys")
    add("--threshold", type=float, default=0.3, help="RulePolicy's, for the fallback")
    add("--show", nargs="?", type=int, const=8, metavar="TURNS", help="print each failure")
    add("--out", type=Path, default=ROOT / "runs" / "bench", help="where results are kept")
    return parser


def chosen_bots(
    parser: argparse.ArgumentParser, arguments: argparse.Namespace, halves: dict[str, str]
) -> list[str]:
    if set(arguments.names) - set(halves):
        parser.error(f"the bots are {', '.join(halves)}")
    return arguments.names or [bot for bot in halves if arguments.half in (halves[bot], "all")]


def contestants(arguments: argparse.Namespace) -> dict[str, dict[str, Any]]:
    """Return the config entry of each policy that is to be measured, by its name in the tables."""
    stock = {"stock": {"name": STOCK, **RASA_DEFAULTS}} if arguments.stock else {}
    return {**stock, "ours": {"name": arguments.policy, **arguments.keys}}


def measure_policies(jobs: Sequence[Job], arguments: argparse.Namespace) -> dict[str, list[dict]]:
    """Return each policy's results, in the order of the jobs. It stands beside `RulePolicy`."""
    rules = {"name": "RulePolicy", "core_fallback_threshold": arguments.threshold}

    def with_policy(job: Job, entry: dict[str, Any]) -> Job:
        policies = [rules, {"random_seed": job.arguments["seed"], **entry}]
        return job._replace(arguments={**job.arguments, "policies": policies})

    return {
        name: measure([with_policy(job, entry) for job in jobs], arguments.out.resolve())
        for name, entry in contestants(arguments).items()
    }


def measure(jobs: Sequence[Job], out: Path) -> list[dict]:
    """Do the jobs that have no result from today's code and data, and return all results."""
    store, results = JobStore(out / "results"), []
    harness = fingerprint(*sorted(Path(__file__).parent.glob("*.py")))
    for job in jobs:
        inputs = [job.arguments, fingerprint(*job.sources), harness, code_fingerprint()]
        key = job_key(job.module, *inputs, version("rasa"))
        result = store.read([key]).get(key)
        if result is None:
            quiet_rasa()
            with muted_rasa():
                run = partial(import_module(job.module).measure, out=out, **job.arguments)
                result, seconds = common.timed(run)
            result = json.loads(json.dumps({**result, "seconds": seconds}, default=str))
            store.write(key, job.arguments, result)
            logger.info("%s took %.0f s.", result["title"], seconds)
        results.append(result)
    return results
