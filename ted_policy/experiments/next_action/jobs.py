"""Describing next-action runs and summing them up, without loading Rasa or TensorFlow."""

from __future__ import annotations

from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path
from statistics import mean, stdev
from typing import Any, Hashable, Iterable, Mapping, Sequence, TypeVar

from ted_policy.corpora.project.writing import TEST_FILE, TRAIN_FILE
from ted_policy.errors import InputError
from ted_policy.experiments.reports import Options
from ted_policy.rasa_io.output import quiet_rasa
from ted_policy.support.fingerprints import fingerprint
from ted_policy.support.sweeps import Job, run_jobs

QUICK_STORIES = 12  # of each file
BEYOND = "Beyond the paper"
PAPERS_NETWORKS = "The papers' own networks"

Row = TypeVar("Row", bound=Hashable)


@dataclass(frozen=True)
class Converted:
    """A project that `ted-policy convert` wrote."""

    folder: Path
    quick: bool

    @cached_property
    def digest(self) -> str:
        files = [*self.folder.glob("*/*stories.yml"), *self.folder.glob("label_map.json")]
        return fingerprint(self.folder / "domain.yml", *sorted(files))

    def has(self, *files: str) -> bool:
        return all((self.folder / file).is_file() for file in files)

    def check_has(self, files: Iterable[str]) -> None:
        for file in files:
            if not self.has(file):
                raise InputError(f"{self.folder / file}: is missing. The corpus lacks that split.")

    def job(
        self,
        name: str,
        model: str,
        settings: Mapping[str, Any],
        train: Mapping[str, float] | None = None,
        tests: Mapping[str, str] | None = None,
        **extras: Any,
    ) -> Job:
        """Return a job that trains one model on this project and scores it.

        `train` is the share to take of each file, and `tests` the file of each test set.

        Extras: `curve` scores each epoch, `example` names a test story to show, and `attention` a
        file whose longest story's attention weights to keep.
        """
        train, tests = train or {TRAIN_FILE: 1.0}, tests or {"test": TEST_FILE}
        self.check_has([*train, *tests.values()])
        run = {"digest": self.digest, "model": model, "settings": settings}
        data = {"train": train, "tests": tests, "limit": QUICK_STORIES if self.quick else None}
        return Job(name, train_and_score, {**run, **data, **extras}, {"folder": self.folder})


def train_and_score(
    is_contest: bool = False, version: object = None, **arguments: Any
) -> dict[str, Any]:
    """Do one run on a worker. `version` only ties its result to the code."""
    quiet_rasa()
    from ted_policy.experiments.next_action import runs  # slow, and only workers need it

    return (runs.compete if is_contest else runs.perform)(**arguments)


def matching(rows: Mapping[Row, Sequence[Job]], only: Sequence[str]) -> dict[Row, list[Job]]:
    """Return the rows with only the runs whose names match a pattern of `only`, if it has any."""
    names = [job.name for row in rows.values() for job in row]
    for pattern in only:
        if not any(fnmatchcase(name, pattern) for name in names):
            raise InputError(f"No run matches '{pattern}'. Their names are like '{names[0]}'.")
    kept = {
        key: [job for job in row if any(fnmatchcase(job.name, p) for p in only or ["*"])]
        for key, row in rows.items()
    }
    return {key: row for key, row in kept.items() if row}


def run_rows(
    rows: Mapping[Row, Sequence[Job]], options: Options
) -> tuple[dict[Row, list[Any]], dict[str, Any], dict[str, Any]]:
    """Run the jobs, and return each row's results, one a seed, and each run's result and settings.

    The last two are keyed by the run's name.
    """
    jobs = [job for row in rows.values() for job in row]
    results = dict(zip((job.name for job in jobs), run_jobs(jobs, options.runs, options.cluster)))
    by_row = {key: [results[job.name] for job in row] for key, row in rows.items()}
    return by_row, results, {job.name: job.settings for job in jobs}


def measured(runs: Sequence[Any], measure: str, split: str = "test") -> list[float]:
    return [run["scores"][split][measure] for run in runs]


def deviation(values: Sequence[float]) -> float:
    return stdev(values) if len(values) > 1 else 0.0


def spread(values: Sequence[float], digits: int = 3) -> str:
    """Return the mean as text, with the standard deviation if there are several values."""
    centre = f"{mean(values):.{digits}f}"
    return f"{centre} ± {deviation(values):.{digits}f}" if len(values) > 1 else centre
