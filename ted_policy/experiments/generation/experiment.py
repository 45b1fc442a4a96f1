"""Tables 2 to 6 of the generation paper: seven models on DSTC2, sim-R and sim-M."""

from __future__ import annotations

from dataclasses import replace
from fnmatch import fnmatchcase
from typing import Any, Sequence

from ted_policy.errors import InputError, nearest
from ted_policy.experiments.generation import runs as generation_runs
from ted_policy.experiments.generation.runs import BEAM_SIZES, Run
from ted_policy.experiments.generation.tables import learning_curves, tables
from ted_policy.experiments.reports import ExperimentReport, Options
from ted_policy.seq2seq.scoring.metrics import check_scoring
from ted_policy.support.files import write_file
from ted_policy.support.sweeps import Job, run_jobs

PLOT = "generation-curves.png"


def run(options: Options, only: Sequence[str] = ()) -> ExperimentReport:
    """Do the runs that match a pattern of `only`, or else all, and return the report.

    The tables also show runs done earlier.
    """
    check_scoring()
    runs = list(generation_runs.quick_runs() if options.quick else generation_runs.all_runs())
    names = [run.name for run in runs]
    for pattern in only:
        if not any(fnmatchcase(name, pattern) for name in names):
            raise InputError(
                f"No run matches '{pattern}'. The nearest is '{nearest(pattern, names)}'."
            )

    data = {
        name: generation_runs.read(
            options.corpus, run.corpus, options.quick, run.conditioned
        ).fingerprint()
        for name, run in {_data_name(run): run for run in runs}.items()
    }
    jobs = [
        job
        for job in (_job(run, data[_data_name(run)], options) for run in runs)
        if any(fnmatchcase(job.name, pattern) for pattern in only or ["*"])
        or (options.runs / f"{job.key}.json").exists()
    ]
    results: dict[str, Any] = {}

    def report() -> ExperimentReport:
        settings = {
            run.name: {
                "minutes": run.minutes,
                "settings": run.settings,
                "dropouts": run.dropouts,
                "seeds": run.seeds,
            }
            for run in runs
        }
        return ExperimentReport(
            "generation",
            options.quick,
            sorted({seed for run in runs for seed in run.seeds}),
            {name: results[name] for name in names if name in results},
            tables(runs, results),
            {"beam_sizes": BEAM_SIZES, "data": data, "runs": settings},
            [PLOT],
        )

    def publish(job: Job, result: Any) -> None:
        """Keep a result and rewrite the tables, so that they can be read at any time."""
        results[job.name] = result
        report().write(options.out)

    try:
        run_jobs(jobs, options.runs, options.cluster, publish)
    finally:
        if results:
            write_file(options.out / PLOT, learning_curves(runs, results))
    return report()


def _data_name(run: Run) -> str:
    return run.corpus + " conditioned" * run.conditioned


def _job(run: Run, data: str, options: Options) -> Job:
    settings = {
        "settings": run.settings,
        "minutes": run.minutes,
        "dropouts": run.dropouts,
        "seeds": run.seeds,
        "corpus": run.corpus,
        "conditioned": run.conditioned,
        "quick": options.quick,
        "data": data,
    }
    job = Job(run.name, generation_runs.perform, settings)
    return replace(
        job, context={"root": options.corpus, "folder": options.out / "models" / job.key}
    )
