"""Readers of dialogue corpora. Each takes a file, folder or archive and returns a `Corpus`."""

from ted_policy.corpora.converting import convert
from ted_policy.corpora.dialogue import Corpus, Dialogue, Skipped, Span, Turn
from ted_policy.corpora.readers.babi import read_babi
from ted_policy.corpora.readers.dstc2 import read_dstc2
from ted_policy.corpora.readers.formats import read_corpus
from ted_policy.corpora.readers.m2m import read_m2m
from ted_policy.corpora.readers.multiwoz.reader import read_multiwoz
from ted_policy.corpora.readers.star.reader import read_star
from ted_policy.corpora.splits import resplit

__all__ = [
    "Corpus",
    "Dialogue",
    "Skipped",
    "Span",
    "Turn",
    "convert",
    "read_babi",
    "read_corpus",
    "read_dstc2",
    "read_m2m",
    "read_multiwoz",
    "read_star",
    "resplit",
]
