"""A process that dies at any change to the file system leaves a whole result, old or new."""

import json
import shutil
import signal
import subprocess
import sys

import numpy as np
import pytest

from ted_policy.corpora import convert
from ted_policy.storage import load_model, save_model
from ted_policy.support import files
from ted_policy.support.files import whole_folder
from tests.conftest import ROOT
from tests.corpora.samples import contents

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="other systems swap in two steps")

# For each N, forks a process that runs `work` in the folder N, and dies at its Nth change.
KILLER = """
import itertools, os, shutil, signal, sys
setup, work, start, folders = sys.argv[1:]
exec(setup)
for stop in itertools.count(1):
    shutil.copytree(start, f"{folders}/{stop}")
    if not os.fork():
        os.chdir(f"{folders}/{stop}")
        changes = itertools.count(1)
        def watch(event, arguments):
            writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
            if writes or event in ("os.mkdir", "os.rename", "os.remove", "os.rmdir"):
                if next(changes) == stop:
                    os.kill(os.getpid(), signal.SIGKILL)
        sys.addaudithook(watch)
        exec(work)
        os._exit(0)
    status = os.wait()[1]
    print(status, flush=True)
    if status != signal.SIGKILL:
        break
"""


def killed_everywhere(setup, work, start, folders):
    """What `work` left of the folder `start` at each moment. The last one ran to its end."""
    command = [sys.executable, "-c", KILLER, setup, work, str(start), str(folders)]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    statuses = list(map(int, done.stdout.split()))
    assert (statuses[0], statuses[-1]) == (signal.SIGKILL, 0), done.stderr
    return [folders / str(stop + 1) for stop in range(len(statuses))]


def test_a_conversion(tmp_path):
    convert("babi", ROOT / "data/babi", tmp_path / "start/project")
    convert("m2m", ROOT / "data/m2m", tmp_path / "new")
    versions = [contents(tmp_path / "start/project"), contents(tmp_path / "new")]
    work = f"convert('m2m', {str(ROOT / 'data/m2m')!r}, 'project', force=True)"
    setup = "from ted_policy.corpora import convert"
    left = killed_everywhere(setup, work, tmp_path / "start", tmp_path)
    found = [versions.index(contents(folder / "project")) for folder in left]
    assert found == sorted(found) and set(found) == {0, 1}


SAVING = """
import numpy, pathlib
from ted_policy.storage import save_model
def save(number):
    save_model(pathlib.Path("."), "toy", {"number": number}, {"weights": numpy.array(number)})
"""


def number_in(folder):
    stored = load_model(folder, "toy")
    assert stored.document["number"] == stored.arrays["weights"]
    return stored.document["number"]


def test_a_model_saved_over_another_and_over_a_killed_save(tmp_path):
    save_model(tmp_path / "start", "toy", {"number": 0}, {"weights": np.array(0)})
    left = killed_everywhere(SAVING, "save(1)", tmp_path / "start", tmp_path / "first")
    found = list(map(number_in, left))
    assert found == sorted(found) and set(found) == {0, 1}
    assert len(contents(left[-1])) == 3

    unsettled = left[found.index(1)]
    again = killed_everywhere(SAVING, "save(2)", unsettled, tmp_path / "second")
    assert set(map(number_in, again)) == {1, 2}


SWEEPING = """
import concurrent.futures, pathlib
from ted_policy.support import sweeps
def finished(jobs, folder, cluster):  # in this process, which alone writes the results
    for job in jobs:
        future = concurrent.futures.Future()
        future.set_result(job.function(**job.settings))
        yield job, future
sweeps._finished = finished
def sweep(count):
    jobs = [sweeps.Job("run", dict, {"number": number}) for number in range(count)]
    return sweeps.run_jobs(jobs, pathlib.Path("."))
"""


def test_a_sweep(tmp_path):
    (tmp_path / "start").mkdir()
    start = killed_everywhere(SWEEPING, "sweep(2)", tmp_path / "start", tmp_path / "first")[-1]
    counts = []
    for folder in killed_everywhere(SWEEPING, "sweep(4)", start, tmp_path / "second"):
        kept = [json.loads(path.read_text()) for path in folder.glob("*.json")]
        assert all(run["result"] == run["settings"] for run in kept)
        counts.append(len(kept))
    assert set(counts) == {2, 3, 4}


def test_a_folder_is_replaced_where_the_system_cannot_swap(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "_exchange", lambda one, other: False)
    shutil.copytree(ROOT / "data/babi", tmp_path / "out")
    with whole_folder(tmp_path / "out") as draft:
        (draft / "new").write_text("new")
    assert [path.name for path in tmp_path.rglob("*")] == ["out", "new"]
