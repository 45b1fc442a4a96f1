"""Which dialogues train and which test."""

from __future__ import annotations

import hashlib
import re
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Sequence

from ted_policy.corpora.dialogue import DEV, TEST, TRAIN, Corpus, Skipped
from ted_policy.errors import InputError

_SPLIT_WORDS = {
    **dict.fromkeys(("train", "trn", "training"), TRAIN),
    **dict.fromkeys(("dev", "val", "valid", "validation"), DEV),
    **dict.fromkeys(("test", "tests", "tst"), TEST),
}


def split_of_path(path: PurePosixPath) -> str:
    """Return the split named in a file's name, or else its nearest folder. The default is train."""
    for part in reversed(path.parts):
        for word in reversed(re.findall(r"[a-z]+", part.lower())):
            if word in _SPLIT_WORDS:
                return _SPLIT_WORDS[word]
    return TRAIN


def resplit(
    corpus: Corpus,
    train_split: str | None = None,
    test_fraction: float | None = None,
    seed: int = 0,
) -> Corpus:
    """Return a copy of the corpus in which `train_split` trains, or with a new seeded split."""
    old = [(dialogue.id, dialogue.split) for dialogue in corpus.dialogues]
    new = choose_splits(corpus.source, old, train_split, test_fraction, seed)
    return replace(
        corpus,
        dialogues=[replace(item, split=split) for item, split in zip(corpus.dialogues, new)],
        skipped=moved_skipped(corpus.skipped, train_split, test_fraction),
    )


def moved_skipped(
    skipped: list[Skipped], train_split: str | None, test_fraction: float | None
) -> list[Skipped]:
    """Return the skipped dialogues, with their splits as they are after `resplit`.

    A new split is drawn among the usable dialogues alone, so the skipped ones count as training.
    """
    moved = _SPLIT_WORDS.get(train_split or "", train_split)
    return [
        item._replace(split=TRAIN) if test_fraction or item.split == moved else item
        for item in skipped
    ]


def choose_splits(
    source: str,
    dialogues: Sequence[tuple[str, str]],
    train_split: str | None,
    test_fraction: float | None,
    seed: int,
) -> list[str]:
    """Return the new split of each dialogue, given as (id, old split)."""
    splits = [split for _, split in dialogues]
    present = ", ".join(sorted(set(splits)))
    if train_split is not None and test_fraction is not None:
        raise InputError("Give --train-split or --test-fraction, not both.")
    if test_fraction is not None:
        return _seeded_split(source, [name for name, _ in dialogues], test_fraction, seed)
    if train_split is not None:
        chosen = _SPLIT_WORDS.get(train_split, train_split)
        if chosen not in splits:
            raise InputError(f"{source}: has no split '{train_split}'. It has: {present}.")
        splits = [TRAIN if split == chosen else split for split in splits]
    if TRAIN not in splits:
        raise InputError(
            f"{source}: has no training split, only: {present}. Say which one trains, as in "
            f"--train-split {min(splits)}, or make a seeded split, as in --test-fraction 0.2."
        )
    return splits


def _seeded_split(source: str, ids: list[str], fraction: float, seed: int) -> list[str]:
    if not 0 < fraction < 1:
        raise InputError(f"--test-fraction must lie between 0 and 1, but is {fraction}.")
    if len(ids) < 2:
        raise InputError(f"{source}: one dialogue cannot be split into training and test.")

    # Ordering by a hash gives the same split on every Python version.
    def rank(index: int) -> bytes:
        return hashlib.sha256(f"{seed} {ids[index]!a}".encode()).digest()

    count = min(max(round(fraction * len(ids)), 1), len(ids) - 1)
    tested = set(sorted(range(len(ids)), key=rank)[:count])
    return [TEST if index in tested else TRAIN for index in range(len(ids))]
