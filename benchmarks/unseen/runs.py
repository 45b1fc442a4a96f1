"""Runs jobs against this checkout or the release, and keeps each result under its inputs' hash."""

from __future__ import annotations

import argparse
import ast
import hashlib
import io
import json
import os
import subprocess
import sys
import tarfile
import tempfile
from importlib.metadata import version
from pathlib import Path
from typing import Any, Iterable, NamedTuple, Sequence

ROOT = Path(__file__).resolve().parents[2]
PACKAGE = "ted_policy"
RELEASE = "b2f8e05"
HALVES = ("development", "held-out")
_HARNESS = [Path(__file__).with_name(f"{n}.py") for n in ("outcomes", "processor", "training")]


class Job(NamedTuple):
    """One training. The `measure` function of `module` takes `arguments` and gives the result."""

    module: str
    arguments: dict[str, Any]
    sources: Sequence[Path]  # the code and data that the result depends on, the policy's aside


def new_parser(name: str, description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog=f"python -m benchmarks.{name}", description=description)
    add = parser.add_argument
    add("names", nargs="*", metavar="BOT", help="these bots, in the place of a half")
    add("--half", choices=[*HALVES, "all"], default=HALVES[0], help="default: %(default)s")
    add("--release", action="store_true", help=f"measure commit {RELEASE} too")
    add("--release-only", action="store_true", help="measure only that commit")
    add("--policy", default=f"{PACKAGE}.TransformerPolicy", help="default: %(default)s")
    add("--keys", type=json.loads, default={}, metavar="JSON", help="the policy's config keys")
    add("--threshold", type=float, default=0.3, help="RulePolicy's, for the fallback")
    add("--show", nargs="?", type=int, const=8, metavar="TURNS", help="print each failure")
    add("--out", type=Path, default=ROOT / "runs" / "unseen", help="where results are kept")
    return parser


def chosen_bots(
    parser: argparse.ArgumentParser, arguments: argparse.Namespace, halves: dict[str, str]
) -> list[str]:
    if set(arguments.names) - set(halves):
        parser.error(f"the bots are {', '.join(halves)}")
    return arguments.names or [bot for bot in halves if arguments.half in (halves[bot], "all")]


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def policies(arguments: argparse.Namespace, seed: int) -> list[dict[str, Any]]:
    return [
        {"name": "RulePolicy", "core_fallback_threshold": arguments.threshold},
        {"name": arguments.policy, "random_seed": seed, **arguments.keys},
    ]


def measure_versions(jobs: Sequence[Job], arguments: argparse.Namespace) -> dict[str, list[dict]]:
    """For each version asked for, the results in the order of the jobs."""
    out = arguments.out.resolve()
    versions = {}
    if arguments.release or arguments.release_only:
        versions["release"] = unpack(RELEASE, out)
    if not arguments.release_only:
        versions["current"] = ROOT
    return {name: measure(jobs, code, out) for name, code in versions.items()}


def measure(jobs: Sequence[Job], code: Path, out: Path) -> list[dict]:
    """One process does all the jobs that have no result yet, with the package found in `code`."""
    common = [digest([code / PACKAGE, *_HARNESS]), version("rasa")]
    files = []
    for job in jobs:
        inputs = json.dumps([common, job.arguments, digest(job.sources)], sort_keys=True)
        files.append(out / "results" / f"{hashlib.sha256(inputs.encode()).hexdigest()[:24]}.json")
    missing = {str(f): [j.module, j.arguments] for j, f in zip(jobs, files) if not f.exists()}
    if missing:
        environment = {
            **os.environ,
            "PYTHONHASHSEED": "0",
            "RASA_TELEMETRY_ENABLED": "false",
            "TF_CPP_MIN_LOG_LEVEL": "3",
        }
        command = [sys.executable, "-m", "benchmarks.unseen.worker", str(code), str(out)]
        orders = json.dumps(missing).encode()
        if subprocess.run(command, input=orders, cwd=ROOT, env=environment).returncode:
            sys.exit(f"A run failed with the code in {code}. Those before it are kept.")
    return [json.loads(file.read_bytes()) for file in files]


def unpack(commit: str, out: Path) -> Path:
    code = out / commit
    if not code.is_dir():
        git = subprocess.run(["git", "archive", commit, PACKAGE], cwd=ROOT, capture_output=True)
        if git.returncode:
            sys.exit(f"Cannot unpack commit {commit}: {git.stderr.decode().strip()}")
        out.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=out) as folder:
            with tarfile.open(fileobj=io.BytesIO(git.stdout)) as archive:
                archive.extractall(Path(folder, commit))
            Path(folder, commit).rename(code)
    return code


def digest(sources: Iterable[Path]) -> str:
    """Of the Python and YAML files, wherever they lie. Comments in Python do not count."""
    hashed = hashlib.sha256()
    for source in sources:
        for file in sorted(source.rglob("*")) if source.is_dir() else [source]:
            if file.suffix in (".py", ".yml", ".yaml", ".txt"):
                content = file.read_bytes()
                hashed.update(file.relative_to(source.parent).as_posix().encode())
                hashed.update(
                    ast.dump(ast.parse(content)).encode() if file.suffix == ".py" else content
                )
    return hashed.hexdigest()


def write_whole(file: Path, content: bytes) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    partial = file.with_suffix(f".{os.getpid()}.partial")
    partial.write_bytes(content)
    partial.replace(file)
