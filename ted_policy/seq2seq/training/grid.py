"""Grid search over settings, as jobs on `dask.distributed`."""

from __future__ import annotations

import itertools
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, Mapping, Sequence

from ted_policy.corpora.dialogue import DEV, TRAIN
from ted_policy.errors import InputError
from ted_policy.seq2seq.data.dataset import Dataset
from ted_policy.seq2seq.generator import Generator
from ted_policy.seq2seq.settings import Settings
from ted_policy.seq2seq.training.loop import check_destination, check_minutes, train
from ted_policy.support.files import write_json
from ted_policy.support.sweeps import Cluster, Job, run_jobs


def grid_search(
    dataset: Dataset,
    out: str | Path,
    grid: Mapping[str, Sequence[Any]],
    settings: Settings | None = None,
    minutes: float | None = None,
    scheduler: str | None = None,
    workers: int | None = None,
) -> list[dict[str, Any]]:
    """Train every combination of `grid`'s values, each for up to `minutes`.

    The model with the lowest dev loss is saved in `out`. Returns the runs, best first.
    """
    out = Path(out).resolve()
    check_minutes(minutes)
    check_destination(out)
    for split in (TRAIN, DEV):
        dataset.split(split)
    for name, values in grid.items():
        if not values:
            raise InputError(f"The grid has no values for '{name}'.")

    base, data = asdict(settings or Settings()), dataset.fingerprint()
    points = [dict(zip(grid, values)) for values in itertools.product(*grid.values())]
    jobs = []
    for point in points:
        name = " ".join(f"{key}={value}" for key, value in point.items())
        checked = Settings.from_mapping({**base, **point}).stored()
        job = Job(name, _train_point, {"settings": checked, "minutes": minutes, "data": data})
        folder = out / "grid" / job.key
        jobs.append(replace(job, context={"dataset": dataset, "folder": folder}))

    records = run_jobs(jobs, out / "grid", Cluster(scheduler, workers))
    runs = [
        {"settings": point, "folder": f"grid/{job.key}", **record}
        for point, job, record in zip(points, jobs, records)
    ]
    runs.sort(key=lambda run: run["dev_loss"])
    Generator.load(out / runs[0]["folder"]).save(out)
    write_json(out / "grid.json", runs)
    return runs


def _train_point(
    settings: dict[str, Any], minutes: float | None, data: str, dataset: Dataset, folder: Path
) -> dict[str, Any]:
    """Train one combination of settings and return the record of its training.

    `data`, the dataset's fingerprint, serves only to tie the kept result to the dataset.
    """
    return train(dataset, folder, Settings(**settings), minutes).record
