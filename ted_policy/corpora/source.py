"""A file, folder or archive, seen as one list of files."""

from __future__ import annotations

import io
import os
import re
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from itertools import takewhile
from pathlib import Path, PurePosixPath
from typing import IO, Any, Callable, Iterator, Union

from ted_policy.corpora import archives
from ted_policy.errors import InputError
from ted_policy.support.files import decode_text, parse_json

MAX_FILE_BYTES = 2 << 30
MAX_ARCHIVE_DEPTH = 2

SourcePath = Union[str, "os.PathLike[str]"]
_CLUTTER = ("__MACOSX", "__pycache__", "node_modules", "site-packages")


@dataclass(frozen=True)
class File:
    name: str  # as messages show it
    path: PurePosixPath  # within the source
    size: int
    read: Callable[[], bytes]

    def content(self, limit: int | None = None) -> bytes:
        limit = limit or MAX_FILE_BYTES
        if self.size > limit:
            raise InputError(f"{self.name}: is larger than the limit of {limit >> 20:,} MB.")
        try:
            return self.read()
        except OSError as error:
            raise InputError(f"{self.name}: cannot be read: {error.strerror}.") from None

    def text(self, limit: int | None = None) -> str:
        return decode_text(self.content(limit), self.name)

    def json(self) -> Any:
        return parse_json(self.text(), self.name)

    def entries(self) -> list[str]:
        """The lines of a file that lists one thing a line."""
        entries = [line.strip() for line in self.text().split("\n") if line.strip()]
        if not entries:
            raise InputError(f"{self.name}: is empty.")
        return entries


class Source:
    """Use in a `with` block: archives stay open until it ends."""

    def __init__(self, path: SourcePath, inner_archives: bool = True) -> None:
        self.root = Path(path)
        self.name = str(path)
        self._inner_archives = inner_archives
        self._open = ExitStack()
        self.files: list[File] = []
        self.is_one_file = False

    def __enter__(self) -> Source:
        try:
            if not self.root.exists():
                raise InputError(f"{self.name}: no such file or folder.")
            if self.root.is_dir():
                self.files = list(self._walk())
            else:
                self.files = list(self._expand(self.root, PurePosixPath()))
                self.is_one_file = len(self.files) == 1
            if not self.files:
                raise InputError(f"{self.name}: holds no files.")
        except OSError as error:
            self._open.close()
            raise InputError(f"{error.filename}: cannot be read: {error.strerror}.") from None
        except BaseException:
            self._open.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._open.close()

    def find(self, pattern: str) -> list[File]:
        """The files whose own name matches, in any letter case."""
        return _named(pattern, self.files)

    def companion(self, pattern: str) -> File | None:
        """A list, database or ontology. Where the source is one file, it may lie beside it."""
        found = self.find(pattern)
        if not found and self.is_one_file:
            beside = sorted([*self.root.parent.glob("*"), *self.root.parent.glob("db/*")])
            files = [_on_disk(path, PurePosixPath(path.name)) for path in beside if path.is_file()]
            found = _named(pattern, files)
        return only(found)

    def drop_common_folders(self) -> None:
        """Forget the folders that hold everything, such as an archive's "bot-master"."""
        levels = zip(*(file.path.parent.parts for file in self.files))
        depth = len(list(takewhile(lambda names: len(set(names)) == 1, levels)))
        self.files = [
            replace(file, path=PurePosixPath(*file.path.parts[depth:])) for file in self.files
        ]

    def _walk(self) -> Iterator[File]:
        def fail(error: OSError) -> None:
            raise error

        seen = set()
        for folder, folders, names in os.walk(self.root, onerror=fail, followlinks=True):
            real = os.path.realpath(folder)
            if real in seen:  # a link back
                folders.clear()
                continue
            seen.add(real)
            folders[:] = sorted(name for name in folders if not _is_clutter(name))
            within = PurePosixPath(Path(folder).relative_to(self.root).as_posix())
            for path in (Path(folder, name) for name in sorted(names) if not _is_clutter(name)):
                if path.is_file() and self._inner_archives:
                    yield from self._expand(path, within)
                elif path.is_file():
                    yield _on_disk(path, within / path.name)

    def _expand(self, path: Path, within: PurePosixPath) -> Iterator[File]:
        if not path.is_file():
            raise InputError(f"{path}: is not a regular file.")
        if _is_archive(path.name):
            stream = self._open.enter_context(path.open("rb"))
            allowance = archives.Allowance(str(path), path.stat().st_size)
            yield from self._members(stream, str(path), within, allowance, depth=1)
        else:
            yield _on_disk(path, within / path.name)

    def _members(
        self,
        stream: IO[bytes],
        name: str,
        within: PurePosixPath,
        allowance: archives.Allowance,
        depth: int,
    ) -> Iterator[File]:
        if depth > MAX_ARCHIVE_DEPTH:
            raise InputError(f"{name}: archives are nested more than {MAX_ARCHIVE_DEPTH} deep.")
        for member in archives.list_members(stream, name, allowance):
            path = PurePosixPath(member.path.lstrip("/"))
            if any(map(_is_clutter, path.parts)):
                continue
            file = File(f"{name}/{path}", within / path, member.size, member.read)
            if self._inner_archives and _is_archive(path.name):
                inner = io.BytesIO(file.content())
                yield from self._members(inner, file.name, file.path.parent, allowance, depth + 1)
            else:
                yield file


def only(files: list[File]) -> File | None:
    """The one file that has a job. Copies of it do no harm."""
    for other in files[1:]:
        if other.content() != files[0].content():
            raise InputError(
                f"{files[0].name} and {other.name} differ, and only one can be used. "
                "Give the folder or archive that holds the one you mean."
            )
    return files[0] if files else None


def _named(pattern: str, files: list[File]) -> list[File]:
    matches = partial(re.fullmatch, pattern, flags=re.IGNORECASE)
    return [file for file in files if matches(file.path.name)]


def _on_disk(path: Path, within: PurePosixPath) -> File:
    return File(str(path), within, path.stat().st_size, path.read_bytes)


def _is_archive(name: str) -> bool:
    return name.lower().endswith(archives.SUFFIXES)


def _is_clutter(name: str) -> bool:
    return name.startswith(".") or name in _CLUTTER
