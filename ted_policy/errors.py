"""Errors whose message is written for the user, and shown without a traceback."""

from __future__ import annotations

import difflib
from importlib import import_module
from types import ModuleType
from typing import Iterable


class TedPolicyError(Exception):
    """Base of the errors that a user can act on. A command exits with status 2 on one."""


class InputError(TedPolicyError):
    """A file, argument or setting cannot be used. Names the file, the place and the cause."""


class ModelError(TedPolicyError):
    """A stored model is missing, damaged or newer than this version."""


class TrainingError(TedPolicyError):
    """Training cannot go on."""


def nearest(word: str, choices: Iterable[str]) -> str:
    """The choice that `word` is most likely a misspelling of."""
    return difflib.get_close_matches(word, sorted(choices), n=1, cutoff=0.0)[0]


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise TedPolicyError(
            f"This needs the package '{module}', which comes with the '{extra}' extra. "
            f'In a checkout of ted-policy, run: pip install ".[{extra}]"'
        ) from error
