"""One run of `rasa train`, in a process of its own. Importing this readies such a process."""

from __future__ import annotations

import gc
import os
import sys
import tempfile
import threading
from pathlib import Path

from tqdm import tqdm

from ted_policy.evaluation.rasa_logs import quiet_rasa

quiet_rasa()

from rasa import model_training  # noqa: E402
from rasa.engine.recipes import default_components  # noqa: E402, F401
from rasa.shared.exceptions import RasaException  # noqa: E402

import ted_policy.policies.transformer  # noqa: E402, F401

gc.freeze()  # a fork then shares these pages, and its collections pass over them


def train(folder: Path, domain: Path, data: Path, with_nlu: bool, augmentation: int | None) -> None:
    """Leaves `model.tar.gz` in `folder`, or else the reason in `error.txt`."""
    os.environ.update(RASA_MAX_CACHE_SIZE="0", RASA_CACHE_DIRECTORY=str(folder / "cache"))
    with (folder / "output.log").open("wb") as log:
        for stream in (1, 2):
            os.dup2(log.fileno(), stream)
    tempfile.tempdir = str(folder)  # so that nothing is left behind when it is killed
    os.nice(5)  # the report on the next save comes first
    tqdm.set_lock(threading.RLock())  # its own is a semaphore, which a killed process would leak
    sys.dont_write_bytecode = True
    paths = str(domain), str(folder / "config.yml"), str(data), str(folder)
    more = {} if augmentation is None else {"augmentation_factor": augmentation}
    try:
        if with_nlu:
            model_training.train(*paths, fixed_model_name="model", core_additional_arguments=more)
        else:
            model_training.train_core(*paths, "model", more)
    except Exception as error:
        cause = error if isinstance(error, RasaException) else error.__cause__ or error
        (folder / "error.txt").write_text(str(cause).strip() or repr(cause), "utf-8")
