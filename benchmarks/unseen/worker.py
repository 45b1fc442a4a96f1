"""The process that does the jobs on its standard input: `worker CODE OUT`."""

from __future__ import annotations

import contextlib
import io
import json
import logging
import sys
import time
import warnings
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import structlog

from benchmarks.unseen.runs import PACKAGE, write_whole


def main(code: Path, out: Path) -> None:
    sys.path.insert(0, str(code))
    found = Path(find_spec(PACKAGE).origin).parent
    if found != code / PACKAGE:
        sys.exit(f"{PACKAGE} would be imported from {found}, not from {code}.")
    logging.disable(logging.CRITICAL)
    structlog.configure(wrapper_class=structlog.make_filtering_bound_logger(logging.CRITICAL))
    warnings.simplefilter("ignore")

    jobs = json.load(sys.stdin)
    for number, (file, (module, arguments)) in enumerate(jobs.items(), 1):
        with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
            measure = import_module(module).measure
            started = time.perf_counter()
            result = measure(out=out, **arguments)
        result["seconds"] = time.perf_counter() - started
        write_whole(Path(file), json.dumps(result, default=str).encode())
        progress = f"{code.name} {number}/{len(jobs)}: {result['title']}, {result['seconds']:.0f} s"
        print(progress, file=sys.stderr, flush=True)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
