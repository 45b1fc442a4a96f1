from concurrent.futures import Future

import pytest

from ted_policy.support import sweeps


@pytest.fixture
def ran(monkeypatch):
    """The names of the jobs done. They run in this process: test_sweeps.py covers dask."""
    names = []

    def finished(jobs, folder, cluster):
        for job in jobs:
            names.append(job.name)
            future = Future()
            future.set_result(sweeps._Call(job)())
            yield job, future

    monkeypatch.setattr(sweeps, "_finished", finished)
    return names
