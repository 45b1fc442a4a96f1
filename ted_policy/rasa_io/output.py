"""Keeps Rasa's logs, warnings and progress bars out of a command's results."""

from __future__ import annotations

import io
import logging
import os
import sys
import warnings
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Iterator

_TRACKER_LOG = "rasa.shared.core.trackers"


def quiet_rasa() -> None:
    """Turn off the warnings and debug logs of Rasa and its dependencies.

    Call this once logging is set up, and before Rasa is imported if possible.
    """
    # Rasa and its dependencies raise dozens of warnings about each other on import.
    logging.captureWarnings(True)
    logging.getLogger("py.warnings").setLevel(logging.ERROR)

    from rasa.utils.log_utils import configure_structlog

    # Left alone, its rule policy prints every state that it sees to standard output.
    configure_structlog(logging.WARNING)


def show_rasa_at(level: int) -> None:
    """After `quiet_rasa`, show Rasa's logs from this level on, and its warnings to builders."""
    logging.getLogger("rasa").setLevel(level)
    raised = logging.getLogger("py.warnings")
    raised.setLevel(logging.WARNING)
    raised.addFilter(lambda record: "UserWarning" in record.getMessage())
    if level > logging.INFO or not sys.stderr.isatty():
        os.environ["LOG_LEVEL"] = "ERROR"  # by which Rasa decides to draw no progress bars


@contextmanager
def muted_rasa() -> Iterator[list[warnings.WarningMessage]]:
    """Silence Rasa while it reads stories, and collect the warnings that it has for users.

    Its tracker logs each slot that a domain lacks. Our commands name such a slot once instead.
    """
    log = logging.getLogger(_TRACKER_LOG)
    was_disabled, log.disabled = log.disabled, True
    out, err = redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO())
    try:
        with warnings.catch_warnings(record=True) as caught, out, err:
            warnings.simplefilter("ignore")
            warnings.simplefilter("always", UserWarning)
            yield caught
    finally:
        log.disabled = was_disabled
