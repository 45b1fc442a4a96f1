"""Independent jobs on `dask.distributed`. Results are kept, so an interrupted sweep resumes."""

from __future__ import annotations

import hashlib
import json
import logging
import os
import queue
import re
import tempfile
from collections import deque
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Callable, Iterable, Iterator, Mapping, Sequence

from ted_policy.errors import InputError, TedPolicyError, TrainingError, import_extra
from ted_policy.support.files import read_json, write_json, writing

logger = logging.getLogger(__name__)

LOOPBACK = "127.0.0.1"
CONNECT_SECONDS = 30
NEW_WORKERS_SECONDS = 2  # how often a sweep looks whether more have joined


@dataclass(frozen=True)
class Job:
    """The call `function(**settings, **context)`, which must return JSON data.

    `function` is defined at the top of a module. `settings` are JSON data, and hold all that
    decides the result. `context` holds what does not, such as where the corpus lies today.
    """

    name: str
    function: Callable[..., Any]
    settings: Mapping[str, Any]
    context: Mapping[str, Any] = field(default_factory=dict)

    @property
    def key(self) -> str:
        """A file name that changes with the name, the function and the settings."""
        return job_key(self.name, self.function.__name__, self.settings)


def job_key(name: str, *identity: Any) -> str:
    """Return a file name that shows `name`, and changes with it and the JSON data `identity`."""
    digest = hashlib.sha256(json.dumps([name, *identity], sort_keys=True).encode()).hexdigest()
    readable = re.sub(r"[^A-Za-z0-9]+", "-", name).strip("-")[:80]
    return f"{readable}-{digest[:12]}"


@dataclass(frozen=True)
class JobStore:
    """The results of finished jobs: a JSON file for each key, written whole or not at all."""

    folder: Path

    def read(self, keys: Iterable[str]) -> dict[str, Any]:
        """Return the results that are kept for any of `keys`."""
        results = {}
        for key in keys:
            path = self.folder / f"{key}.json"
            if path.exists():
                try:
                    results[key] = read_json(path)["result"]
                except (InputError, KeyError, TypeError):
                    logger.warning("%s is damaged, so its run is repeated.", path)
        return results

    def write(self, key: str, settings: Mapping[str, Any], result: Any) -> None:
        write_json(self.folder / f"{key}.json", {"settings": settings, "result": result})


@dataclass(frozen=True)
class Cluster:
    """Where jobs run: on the scheduler at an address, or else on local worker processes."""

    scheduler: str | None = None
    workers: int | None = None  # by default, one for every two cores

    def __post_init__(self) -> None:
        if self.workers is not None and self.workers < 1:
            raise InputError(f"The number of workers must be at least 1, not {self.workers}.")
        if self.workers and self.scheduler:
            raise InputError("Give a scheduler or a number of local workers, not both.")


def run_jobs(
    jobs: Sequence[Job],
    folder: Path,
    cluster: Cluster | None = None,
    on_result: Callable[[Job, Any], None] | None = None,
) -> list[Any]:
    """Run the jobs that have no result in `folder` yet, and return all results in order.

    `on_result` hears of each result, the kept ones first. A job whose worker dies runs again.
    One that raises, or kills every worker that it gets, does not stop the others: the error comes
    once they have finished.
    """
    by_key = {job.key: job for job in jobs}
    store = JobStore(folder)
    results = store.read(by_key)
    report = on_result or (lambda job, result: None)
    for key, result in results.items():
        report(by_key[key], result)
    pending = [job for key, job in by_key.items() if key not in results]
    logger.info("%d of %d runs are already in %s.", len(results), len(by_key), folder)

    failures = []
    for job, future in _finished(pending, folder, cluster or Cluster()):
        try:
            result = future.result()
        except Exception as error:
            expected = isinstance(error, TedPolicyError)
            logger.error("%s failed: %s", job.name, error, exc_info=not expected)
            failures.append(f"{job.name}: {error if expected else repr(error)}")
            continue
        store.write(job.key, job.settings, result)
        results[job.key] = result
        logger.info("Finished %s (%d of %d).", job.name, len(results), len(by_key))
        report(job, result)
    if failures:
        raise TrainingError(
            f"{len(failures)} of {len(by_key)} runs failed. The others are kept in {folder}, and "
            f"the same command tries the failed ones again. The first was {failures[0]}"
        )
    return [results[job.key] for job in jobs]


def _finished(jobs: Sequence[Job], folder: Path, cluster: Cluster) -> Iterator[tuple[Job, Any]]:
    """Yield each job with its future, as they end. Without jobs, no cluster starts."""
    if not jobs:
        return
    distributed = import_extra("distributed", "experiments")
    with writing(folder):  # found out now, not after the first hour of training
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    with _client(distributed, cluster, len(jobs)) as client:
        # Dask blames a worker's death on all the jobs that it had, so those are tried alone.
        rounds = [jobs]
        for together in rounds:
            for job, future, was_alone in _as_threads_free_up(client, together):
                if not isinstance(future.exception(), distributed.KilledWorker):
                    yield job, future
                elif was_alone:
                    yield job, _failed("its worker died at each try, perhaps for lack of memory.")
                else:
                    rounds.append([job])


def _as_threads_free_up(client: Any, jobs: Sequence[Job]) -> Iterator[tuple[Job, Any, bool]]:
    """Yield each job with its finished future, and whether no other ran beside it.

    A job is submitted only when a thread is free, so none is queued.
    """
    waiting = deque(jobs)
    running: dict[str, Job] = {}
    accompanied: set[str] = set()
    ended: queue.SimpleQueue[Any] = queue.SimpleQueue()
    while waiting or running:
        while waiting and len(running) < max(1, sum(client.nthreads().values())):
            future = client.submit(_Call(waiting[0]), pure=False)
            running[future.key] = waiting.popleft()
            accompanied.update(running if len(running) > 1 else ())
            future.add_done_callback(ended.put)
        with suppress(queue.Empty):
            future = ended.get(timeout=NEW_WORKERS_SECONDS)
            yield running.pop(future.key), future, future.key not in accompanied
            future.release()  # or the death of its worker would make dask compute it again


def _failed(cause: str) -> Future[Any]:
    future: Future[Any] = Future()
    future.set_exception(TrainingError(cause))
    return future


class _Call:
    """Hides a job's arguments from dask, which would search them for tasks of its own."""

    def __init__(self, job: Job) -> None:
        self.job = job

    def __call__(self) -> Any:
        # Through JSON, so that a fresh result and a kept one are the same thing.
        return json.loads(json.dumps(self.job.function(**self.job.settings, **self.job.context)))


@contextmanager
def _client(distributed: Any, cluster: Cluster, job_count: int) -> Iterator[Any]:
    with ExitStack() as stack:
        target = cluster.scheduler or stack.enter_context(
            _local_cluster(distributed, cluster.workers, job_count)
        )
        try:
            # Not the default client: Rasa runs its own graphs with dask.
            client = distributed.Client(target, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"No dask scheduler answers at {target}: {error}") from None
        stack.callback(client.close)
        if not client.nthreads():
            logger.warning("The scheduler at %s has no workers yet. Waiting for one.", target)
        yield client


@contextmanager
def _local_cluster(distributed: Any, workers: int | None, job_count: int) -> Iterator[Any]:
    import dask
    from dask.system import CPU_COUNT

    workers = min(workers or max(1, CPU_COUNT // 2), job_count)
    threads = str(max(1, CPU_COUNT // workers))
    settings: dict[str, Any] = {
        # By default dask makes malloc return memory at once, which slows every tensor operation.
        "distributed.nanny.pre-spawn-environ": {},
        # A long call into a library can keep a healthy worker from answering.
        "distributed.scheduler.worker-ttl": None,
        "distributed.admin.tick.limit": "1 day",
        # Watching itself a hundred times a second would cost dask a tenth of a core.
        "distributed.worker.profile.enabled": False,
        "distributed.admin.tick.interval": "1s",
        "distributed.admin.system-monitor.interval": "10s",
    }
    environment = {
        "TF_NUM_INTRAOP_THREADS": threads,
        "TF_NUM_INTEROP_THREADS": threads,
        "OMP_NUM_THREADS": threads,
        "RASA_TELEMETRY_ENABLED": os.environ.get("RASA_TELEMETRY_ENABLED", "false"),
    }
    # Even with no dashboard, each process serves its health over HTTP, by default to everyone.
    private = {"host": LOOPBACK, "dashboard": False, "dashboard_address": f"{LOOPBACK}:0"}
    with dask.config.set(settings), tempfile.TemporaryDirectory() as scratch:
        worker = {
            **private,
            "nthreads": 1,
            "memory_limit": 0,
            "local_directory": scratch,
            "silence_logs": logging.ERROR,
            "env": environment,
        }
        with distributed.SpecCluster(
            scheduler={"cls": distributed.Scheduler, "options": {**private, "port": 0}},
            workers={n: {"cls": distributed.Nanny, "options": worker} for n in range(workers)},
            silence_logs=logging.ERROR,
        ) as local:
            yield local
