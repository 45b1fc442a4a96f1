"""The readers by the name of their format."""

from __future__ import annotations

from typing import Any, Callable

from ted_policy.corpora.dialogue import Corpus
from ted_policy.corpora.readers.babi import read_babi
from ted_policy.corpora.readers.dstc2 import read_dstc2
from ted_policy.corpora.readers.m2m import read_m2m
from ted_policy.corpora.readers.multiwoz.reader import read_multiwoz
from ted_policy.corpora.readers.star.reader import read_star
from ted_policy.corpora.source import SourcePath
from ted_policy.errors import InputError

READERS: dict[str, Callable[..., Corpus]] = {
    "multiwoz": read_multiwoz,
    "dstc2": read_dstc2,
    "babi": read_babi,
    "m2m": read_m2m,
    "star": read_star,
}


def read_corpus(format: str, source: SourcePath, **options: Any) -> Corpus:
    """Read `source` with the reader of that name, which takes the `options`."""
    if format not in READERS:
        raise InputError(f"There is no reader for '{format}'. There are: {', '.join(READERS)}.")
    return READERS[format](source, **options)
