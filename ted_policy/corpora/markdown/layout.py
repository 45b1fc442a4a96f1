"""What the folders of a repository say: where each bot lies, and which stories are tests."""

from __future__ import annotations

import re
from pathlib import PurePosixPath
from typing import Iterable, Sequence

from ted_policy.corpora.dialogue import TEST, TRAIN
from ted_policy.corpora.markdown.kinds import DOMAIN, BotFile, in_data_folder
from ted_policy.corpora.splits import split_of_path

TOP = PurePosixPath()

_GENERIC_WORDS = re.compile(
    r"stories|story|conversations?|dialog(ue)?s?|cases?|nlu|core|data|e2e|end.?to.?end|\d"
)
_TEST_SYNONYM = re.compile("testing|eval|evaluation")
_TEST_WORD = re.compile(r"(?<![a-z])tests?(?![a-z])", re.I)
_PARTS_OF_A_BOT = frozenset({"config", "configs", "core", "data", "domain", "domains"})
_MODEL_MANIFESTS = frozenset({"policy_metadata.json", "fingerprint.json"})


def split_by_name(path: PurePosixPath) -> str:
    # Rasa 1.x's documentation calls its test file e2e_stories.md.
    if path.stem == "e2e_stories":
        return TEST
    # test_stories.md holds tests, but test_drive.md holds a topic.
    parts = (*path.parent.parts, path.stem)
    names = [_GENERIC_WORDS.sub("", part.lower()).strip("_- ") for part in parts]
    if not in_data_folder(path):  # where "evaluation" may be a topic too
        names = [TEST if _TEST_SYNONYM.fullmatch(name) else name for name in names]
    return split_of_path(PurePosixPath(*filter(str.isalpha, names)))


def mentions_tests(path: PurePosixPath) -> bool:
    return bool(_TEST_WORD.search(str(path)))


def stored_models(paths: Sequence[PurePosixPath]) -> set[PurePosixPath]:
    """Return the folders of trained models, which hold copies of the domain and the NLU data."""
    known = set(paths)
    with_markdown = {folder for path in paths if path.suffix == ".md" for folder in path.parents}
    return {
        path.parent
        for path in paths
        if path.name in _MODEL_MANIFESTS
        or (path.name == "training_data.json" and path.with_name("metadata.json") in known)
        or (path.name in ("training_data.json", "domain.yml") and "models" in path.parts[:-2])
    } - {TOP, *with_markdown}


class Roots:
    """The top folder of each bot: that of a domain, or else the one that holds `data`."""

    def __init__(self, files: Iterable[BotFile]) -> None:
        folders = {_lifted(item.path.parent) for item in files if item.kind == DOMAIN}
        self.with_domain = {f for f in folders if split_by_name(f / "data") != TEST}

    def of(self, path: PurePosixPath) -> PurePosixPath | None:
        for folder in path.parents:
            if folder in self.with_domain:
                return folder
        if in_data_folder(path):
            folder = PurePosixPath(*path.parts[: path.parts.index("data")])
            return _lifted(folder) if split_by_name(folder / "data") == TRAIN else None
        return None

    def within_its_bot(self, path: PurePosixPath) -> PurePosixPath:
        return path.relative_to(self.of(path) or TOP)


def _lifted(folder: PurePosixPath) -> PurePosixPath:
    while folder.name in _PARTS_OF_A_BOT:
        folder = folder.parent
    return folder
