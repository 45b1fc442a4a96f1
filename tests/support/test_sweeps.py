import os
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from ted_policy.errors import InputError, TedPolicyError, TrainingError
from ted_policy.support import sweeps
from ted_policy.support.fingerprints import fingerprint
from ted_policy.support.sweeps import Cluster, Job, run_jobs
from tests.conftest import ROOT
from tests.dask_cluster import scheduler_in_this_process

pytestmark = pytest.mark.slow

distributed = pytest.importorskip("distributed")
psutil = pytest.importorskip("psutil")


def square(number, log):
    with log.open("a") as file:
        print(number, file=file)
    if number < 0:
        raise InputError("negative")
    return (number, number**2)


def squares(numbers, log):
    return [Job(f"square {n}", square, {"number": n}, {"log": log}) for n in numbers]


def wait_for_gate(number, folder):
    (folder / f"started-{os.getpid()}-{number}").touch()
    wait_until((folder / "gate").exists)
    return {"number": number, "pid": os.getpid()}


def die_if(fatal):
    if fatal:
        os._exit(1)
    return "alive"


def listening_addresses():
    processes = [psutil.Process(), psutil.Process().parent()]
    sockets = [s for process in processes for s in process.net_connections()]
    return sorted({s.laddr.ip for s in sockets if s.status == psutil.CONN_LISTEN})


def wait_until(condition):
    for _ in range(2400):
        if condition():
            return
        time.sleep(0.05)
    raise TimeoutError(condition)


@pytest.fixture(scope="module")
def in_process():
    with scheduler_in_this_process() as address:
        yield Cluster(address)


def test_the_default_cluster_listens_on_loopback_only(tmp_path):
    assert run_jobs([Job("addresses", listening_addresses, {})], tmp_path) == [["127.0.0.1"]]


def test_only_missing_and_damaged_runs_are_repeated(tmp_path, in_process):
    log, runs = tmp_path / "log", tmp_path / "runs"
    assert run_jobs(squares([2, 3, 2], log), runs, in_process) == [[2, 4], [3, 9], [2, 4]]
    assert sorted(log.read_text().split()) == ["2", "3"]

    jobs, heard = squares([4, 3, 2], tmp_path / "moved"), []
    (runs / f"{jobs[1].key}.json").write_text('{"resu')
    results = run_jobs(jobs, runs, in_process, lambda job, result: heard.append(result))
    assert results == [[4, 16], [3, 9], [2, 4]]
    assert sorted((tmp_path / "moved").read_text().split()) == ["3", "4"]
    assert sorted(heard) == sorted(results)


def test_a_failure_keeps_the_other_runs(tmp_path, in_process, monkeypatch):
    jobs = squares([-1, 5], tmp_path / "log")
    with pytest.raises(TrainingError, match=r"1 of 2 runs failed.*square -1: negative"):
        run_jobs(jobs, tmp_path, in_process)
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert run_jobs(jobs[1:], tmp_path) == [[5, 25]]
    with pytest.raises(TedPolicyError, match=r"\.\[experiments\]"):
        run_jobs(jobs, tmp_path)


def test_a_killed_worker_loses_no_run(tmp_path):
    jobs = [Job("gate", wait_for_gate, {"number": n}, {"folder": tmp_path}) for n in range(4)]
    contact = tmp_path / "scheduler.json"
    common = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    common += ["--scheduler-file", str(contact)]
    processes = []

    def start(role, *flags):
        command = [sys.executable, "-m", f"distributed.cli.dask_{role}", *common, *flags]
        processes.append(subprocess.Popen(command, cwd=ROOT))
        return processes[-1]

    try:
        start("scheduler", "--port", "0")
        flags = ["--no-nanny", "--nthreads", "1", "--local-directory", str(tmp_path)]
        victim, survivor = start("worker", *flags), start("worker", *flags)
        with distributed.Client(scheduler_file=str(contact), set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
            cluster = Cluster(client.scheduler.address)
        with ThreadPoolExecutor() as pool:
            sweep = pool.submit(run_jobs, jobs, tmp_path / "runs", cluster)
            wait_until(lambda: list(tmp_path.glob(f"started-{victim.pid}-*")))
            victim.kill()
            victim.wait()
            (tmp_path / "gate").touch()
            assert sweep.result() == [{"number": n, "pid": survivor.pid} for n in range(4)]
    finally:
        for process in processes:
            process.kill()
            process.wait()
    assert {path.stem for path in (tmp_path / "runs").iterdir()} == {job.key for job in jobs}


def test_a_job_that_kills_its_worker_fails_alone(tmp_path):
    jobs = [Job(f"job {n}", die_if, {"fatal": n == 0}) for n in range(4)]
    private = {"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"}
    # With two threads, another job is on the worker when it dies.
    worker = {**private, "nthreads": 2, "memory_limit": 0, "local_directory": str(tmp_path)}
    with distributed.SpecCluster(
        scheduler={
            "cls": distributed.Scheduler,
            "options": {**private, "port": 0, "allowed_failures": 0},
        },
        workers={0: {"cls": distributed.Nanny, "options": worker}},
    ) as cluster, pytest.raises(TrainingError, match=r"1 of 4 runs failed.*job 0: its worker died"):
        run_jobs(jobs, tmp_path / "runs", Cluster(cluster.scheduler_address))
    assert run_jobs(jobs[1:], tmp_path / "runs") == ["alive"] * 3


def test_bad_places_get_clear_errors(tmp_path, monkeypatch):
    jobs = squares([1], tmp_path / "log")
    monkeypatch.setattr(sweeps, "CONNECT_SECONDS", 0.2)
    with socket.socket() as deaf, pytest.raises(InputError, match="No dask scheduler answers"):
        deaf.bind(("127.0.0.1", 0))
        run_jobs(jobs, tmp_path, Cluster(f"tcp://127.0.0.1:{deaf.getsockname()[1]}"))
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="cannot be written"):
        run_jobs(jobs, tmp_path / "file")
    with pytest.raises(InputError, match="at least 1"):
        Cluster(workers=0)


def test_keys_follow_settings_and_data(tmp_path):
    key = Job("a/b", square, {"x": 1, "y": 2}).key
    assert key == Job("a/b", square, {"y": 2, "x": 1}, {"log": "elsewhere"}).key
    assert key != Job("a/b", square, {"x": 1, "y": 3}).key
    for folder, text in {"a": "one", "b": "one", "c": "two"}.items():
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "data").write_text(text)
    assert fingerprint(tmp_path / "a") == fingerprint(tmp_path / "b") != fingerprint(tmp_path / "c")
