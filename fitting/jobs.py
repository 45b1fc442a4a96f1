"""Runs the slow steps in two processes, and keeps each result, so that a fit resumes."""

from __future__ import annotations

import contextlib
import io
import logging
import os
import pickle
import sys
import warnings
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any, Callable, Mapping

from tqdm import tqdm

from ted_policy.support.files import write_file

WORKERS = 2
ENVIRONMENT = {
    "RASA_TELEMETRY_ENABLED": "false",
    "TF_CPP_MIN_LOG_LEVEL": "3",
    "PYTHONHASHSEED": "0",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
}


def run_all(jobs: Mapping[str, Callable[[], Any]], folder: Path | None) -> dict[str, Any]:
    """Return each job's result by its name. Without a folder, nothing is kept."""
    files = {name: folder / f"{name}.pickle" for name in jobs} if folder else {}
    results = {
        name: pickle.loads(file.read_bytes()) for name, file in files.items() if file.exists()
    }
    os.environ.update(ENVIRONMENT)
    with ProcessPoolExecutor(WORKERS, get_context("spawn")) as pool:
        futures = {
            n: pool.submit(_quietly, jobs[n], files.get(n)) for n in jobs if n not in results
        }
        for name, future in tqdm(futures.items(), disable=None, leave=False):
            try:
                results[name] = future.result()
            except Exception:
                print(f"{name} failed.", file=sys.stderr)
                raise
    return {name: results[name] for name in jobs}


def _quietly(job: Callable[[], Any], file: Path | None) -> Any:
    import structlog

    logging.disable(logging.CRITICAL)
    structlog.configure(wrapper_class=structlog.make_filtering_bound_logger(logging.CRITICAL))
    warnings.simplefilter("ignore")
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        result = job()
    if file:
        write_file(file, pickle.dumps(result))
    return result
