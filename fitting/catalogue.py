"""The bots that the guard is fitted on, and the folds in which they are left out."""

from __future__ import annotations

import zlib
from pathlib import Path
from typing import NamedTuple

from benchmarks.scripted.bots import BOTS as SCRIPTED

HERE = Path(__file__).resolve().parent
SHARED = HERE.parents[1] / "shared"
FOLDS = 5
GENERATED_BOTS = 40

# Every fifth public bot. No design or threshold was chosen on these, and the fit never sees them.
UNSEEN = ("clinic", "gus", "linc-restaurant", "omdena", "tfg")
# One is a corpus and the other has only texts, so the ranker decides nothing in either.
NOT_RANKED = ("multiwoz", "e2ebot")


class Source(NamedTuple):
    """A bot, and its labelled conversations."""

    name: str
    group: str
    folder: Path | None  # None for a scripted or a generated bot
    conversations: tuple[Path, ...] = ()

    @property
    def fold(self) -> int | None:
        """Which fit leaves it out. It is None for a bot that every fit leaves out."""
        return None if self.name in UNSEEN else zlib.crc32(self.name.encode()) % FOLDS


def sources(shared: Path = SHARED) -> list[Source]:
    found = [Source(f"scripted-{name}", "scripted", None) for name in SCRIPTED]
    found += [Source(f"generated-{seed}", "generated", None) for seed in range(GENERATED_BOTS)]
    for group, parent in (("cases", shared / "cases" / "live"), ("small", HERE / "bots")):
        found += [Source(f.name, group, f, (f / "conversations.txt",)) for f in _folders(parent)]
    for folder in _folders(shared / "public-bots"):
        places = HERE / "conversations", shared / "cases" / "public"
        files = tuple(filter(Path.exists, (place / f"{folder.name}.txt" for place in places)))
        found.append(Source(folder.name, "public", folder, files))
    others = [folder for folder in _folders(shared / "bots") if folder.name not in NOT_RANKED]
    return found + [Source(folder.name, "public", folder) for folder in others]


def _folders(parent: Path) -> list[Path]:
    return sorted(filter(Path.is_dir, parent.iterdir()))
