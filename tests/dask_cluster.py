from contextlib import contextmanager

import pytest


@contextmanager
def scheduler_in_this_process():
    """The address of a real scheduler whose one worker is a thread, and so imports nothing anew."""
    distributed = pytest.importorskip("distributed")
    private = {"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"}
    worker = {**private, "nthreads": 1, "memory_limit": 0}
    with distributed.SpecCluster(
        scheduler={"cls": distributed.Scheduler, "options": {**private, "port": 0}},
        workers={0: {"cls": distributed.Worker, "options": worker}},
    ) as cluster:
        yield cluster.scheduler_address
