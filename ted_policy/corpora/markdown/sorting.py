"""Choosing the files of one old bot, with a reason for each file that is left out."""

from __future__ import annotations

import re
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import PurePath, PurePosixPath
from typing import Callable, Iterable, Sequence

from ted_policy.corpora.dialogue import MODULAR, TEST, TRAIN
from ted_policy.corpora.markdown import kinds
from ted_policy.corpora.markdown.kinds import DOMAIN, NLU, STORIES, BotFile, in_data_folder
from ted_policy.corpora.markdown.stories import quotes_the_user
from ted_policy.corpora.project.contents import NOT_BOT_DATA, Project
from ted_policy.corpora.source import File, Source
from ted_policy.corpora.splits import split_of_path
from ted_policy.errors import InputError

_NEITHER = "neither stories nor NLU data"
_REASONS = {
    kinds.REPORT: "a test report",
    kinds.DOCUMENT: _NEITHER,
    kinds.NEW_DATA: "YAML data of Rasa 2 or later, which can be copied as it is",
    kinds.OTHER: NOT_BOT_DATA,
}

TOP = PurePosixPath()

_GENERIC_WORDS = re.compile(
    r"stories|story|conversations?|dialog(ue)?s?|cases?|nlu|core|data|e2e|end.?to.?end|\d"
)
_TEST_SYNONYM = re.compile("testing|eval|evaluation")
_TEST_WORD = re.compile(r"(?<![a-z])tests?(?![a-z])", re.I)
_PARTS_OF_A_BOT = frozenset({"config", "configs", "core", "data", "domain", "domains"})
_MODEL_MANIFESTS = frozenset({"policy_metadata.json", "fingerprint.json"})


@dataclass(frozen=True)
class Choices:
    """What the user says of the files. A pattern names files or folders, with `*` for any text."""

    bot: str | None = None
    as_training: Sequence[str] = ()
    as_tests: Sequence[str] = ()
    leave_out: Sequence[str] = ()


class Sorter:
    def __init__(self, tree: Source, project: Project, choices: Choices) -> None:
        self._tree, self._project, self._choices = tree, project, choices
        self._files: list[BotFile] = []
        self._said = {
            **dict.fromkeys(self._matching("--as-training", choices.as_training), TRAIN),
            **dict.fromkeys(self._matching("--as-tests", choices.as_tests), TEST),
        }

    def files(self) -> list[BotFile]:
        """Return the bot's files in the order of their paths, each with its kind and split."""
        self._identify()
        roots = Roots(self._files)
        for item in self._files:
            item.split = self._said.get(item.path) or split_by_name(roots.within_its_bot(item.path))
        root = self._keep_one_bot(roots)
        self._drop_notes()
        self._find_further_tests(roots)
        self._drop(lambda item: item.kind == NLU and item.split != TRAIN, "NLU test data")
        if any(item.kind == DOMAIN and roots.of(item.path) == root for item in self._files):
            self._drop(
                lambda item: item.kind == DOMAIN and roots.of(item.path) != root,
                "a domain outside the bot's folder",
            )
        return self._files

    def _identify(self) -> None:
        unwanted = self._matching("--leave-out", self._choices.leave_out)
        if self._choices.bot is not None:
            inside = self._matching("--bot", [self._choices.bot])
        models = stored_models([file.path for file in self._tree.files])
        in_models = {f.path for f in self._tree.files if models.intersection(f.path.parents)}
        domains = {file.path for file in self._tree.find(kinds.DOMAIN_NAME)}
        if domains <= in_models:  # a copy is better than none
            in_models -= domains
        for file in sorted(self._tree.files, key=lambda file: file.path):
            is_said = file.path in self._said
            if file.path in unwanted:
                self._project.leave_out(file, "named by --leave-out")
            elif not is_said and self._choices.bot is not None and file.path not in inside:
                self._project.leave_out(file, "outside the folder of --bot")
            elif not is_said and file.path in in_models:
                self._project.leave_out(file, "part of a trained model")
            else:
                self._add(kinds.identify(file, self._tree.is_one_file or self._is_named(file)))

    def _is_named(self, file: File) -> bool:
        """Return whether --as-training or --as-tests gives this file by its own name.

        A pattern that covers a whole folder does not make data of its README or reports.
        """
        patterns = (*self._choices.as_training, *self._choices.as_tests)
        return file.path in self._said and file.path.name in (PurePath(p).name for p in patterns)

    def _add(self, item: BotFile) -> None:
        if item.kind not in _REASONS:
            self._files.append(item)
            return
        self._project.leave_out(item.file, item.fault or _REASONS[item.kind])
        if item.kind == kinds.NEW_DATA or (item.fault and in_data_folder(item.path)):
            self._project.warn(f"{item.path} is left out: {item.fault or _REASONS[item.kind]}")

    def _keep_one_bot(self, roots: Roots) -> PurePosixPath | None:
        def owners(*wanted: str) -> set[PurePosixPath]:
            found = (
                roots.of(item.path)
                for item in self._files
                if item.kind in wanted and item.split == TRAIN and item.path not in self._said
            )
            return {root for root in found if root is not None}

        bots = owners(STORIES)
        if not bots:
            return None
        root = self._main_bot(bots, roots)
        others = bots | (owners(NLU) & roots.with_domain).difference(root.parents)
        others.discard(root)
        for other in sorted(others):
            self._drop(
                lambda item: roots.of(item.path) == other,  # noqa: B023
                f"part of the bot in {other}",
            )
            if other.name not in (MODULAR, "e2e"):
                self._project.warn(f"{other} holds another bot, which is left out")
        if len(bots) > 1:
            self._drop(lambda item: root not in item.path.parents, f"outside the bot in {root}")
        return root

    def _main_bot(self, bots: set[PurePosixPath], roots: Roots) -> PurePosixPath:
        mode = self._project.mode or MODULAR
        around = [r for r in bots & roots.with_domain if all(r in o.parents for o in bots - {r})]
        for found in (list(bots), around, [root for root in bots if root.name == mode]):
            if len(found) == 1:
                return found[0]
        names = sorted(map(str, bots))
        raise InputError(
            f"{self._tree.name}: holds {len(names)} bots: {', '.join(names)}. "
            f"Say which one to convert, as in --bot {names[-1]}."
        )

    def _drop_notes(self) -> None:
        """Leave out story files that are only lists of sentences, if the bot has real stories."""
        if any(item.names_actions for item in self._files):
            self._drop(
                lambda item: (
                    item.kind == STORIES
                    and not (item.names_actions or kinds.has_plain_names(item.sections))
                ),
                _NEITHER,
            )

    def _find_further_tests(self, roots: Roots) -> None:
        """Mark further files as tests by their place and content.

        A name such as test_booking.md does not settle whether a file holds tests.
        """
        paths = {item.path: roots.within_its_bot(item.path) for item in self._files}
        training = [i for i in self._files if i.kind == STORIES and i.split == TRAIN]
        # Old Rasa could test on `* intent: text`, but not train on it.
        trainable = [item for item in training if not quotes_the_user(item.sections)]
        has_data_folder = any(in_data_folder(paths[item.path]) for item in trainable)
        for item in self._files:
            if item.kind not in (STORIES, NLU) or item.split != TRAIN or item.path in self._said:
                continue
            path = paths[item.path]
            is_set_apart = mentions_tests(path) and has_data_folder and not in_data_folder(path)
            is_quoted = item.kind == STORIES and trainable and quotes_the_user(item.sections)
            if is_set_apart or is_quoted:
                item.split = TEST
            elif mentions_tests(path):
                self._project.warn(f"{item.path} trains. If it holds tests, name it in --as-tests")

    def _drop(self, is_unwanted: Callable[[BotFile], bool], reason: str) -> None:
        kept = []
        for item in self._files:
            is_said = item.path in self._said and item.kind in (STORIES, NLU, kinds.RESPONSES)
            if is_unwanted(item) and not (is_said and (item.kind, item.split) != (NLU, TEST)):
                self._project.leave_out(item.file, reason)
            else:
                kept.append(item)
        self._files = kept

    def _matching(self, flag: str, patterns: Sequence[str]) -> set[PurePosixPath]:
        paths = set()
        for pattern in patterns:
            found = {file.path for file in self._tree.files if _matches(file, pattern)}
            if not found:
                raise InputError(f"{self._tree.name}: holds nothing that fits {flag} {pattern}.")
            paths |= found
        return paths


def _matches(file: File, pattern: str) -> bool:
    """Return whether `pattern` matches the file or a folder that holds it.

    It may be a path within the source, a path as the shell completes it, or a file's name alone.
    """
    pattern = str(PurePosixPath(pattern.replace("\\", "/")))
    whole = PurePosixPath(file.name)
    names = [file.path.name, *map(str, (file.path, *file.path.parents, whole))]
    names += map(str, list(whole.parents)[: len(file.path.parts) - 1])
    return any(name == pattern or fnmatchcase(name, pattern) for name in names)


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
