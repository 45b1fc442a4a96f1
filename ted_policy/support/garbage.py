"""Keeps Python's garbage collector from taking a fifth of a command's time."""

from __future__ import annotations

import gc
from contextlib import contextmanager
from typing import Iterator

NEW_OBJECTS_A_COLLECTION = 200_000


@contextmanager
def seldom_collecting(every: int = NEW_OBJECTS_A_COLLECTION) -> Iterator[None]:
    """Look for reference cycles far less often than Python does by default.

    Importing TensorFlow and reading a bot make millions of objects and little garbage, and each
    full collection walks through them all. `every` counts new objects, and 0 means never.
    """
    before = gc.get_threshold()
    gc.set_threshold(every, *before[1:])
    try:
        yield
    finally:
        gc.set_threshold(*before)
