"""The importer's limit on a file's size, and its error for any limit."""

from __future__ import annotations

import os

from rasa.shared.exceptions import RasaException

from ted_policy.errors import InputError

MAX_MEGABYTES = 200


class LimitError(InputError, RasaException):
    """Also one of Rasa's errors, so that `rasa train` shows it without a traceback."""


def check_size(path: str) -> None:
    if os.path.getsize(path) > MAX_MEGABYTES * 1_000_000:
        raise LimitError(f"{path}: larger than {MAX_MEGABYTES} MB. Split the file.")
