"""A file, folder or archive, seen as one list of files."""

from __future__ import annotations

import io
import os
import posixpath
import re
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from itertools import takewhile
from pathlib import Path, PurePosixPath
from typing import IO, Any, Callable, Iterator, Sequence, Union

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
        """Return the file's non-blank lines, stripped, or raise InputError if there are none."""
        entries = [line.strip() for line in self.text().split("\n") if line.strip()]
        if not entries:
            raise InputError(f"{self.name}: is empty.")
        return entries


class Source:
    """The files of a path or archive.

    Use it in a `with` block: archives stay open until it ends.
    """

    def __init__(self, path: SourcePath, inner_archives: bool = True, sealed: str = "") -> None:
        """Set up a source at `path`. Archives in a folder named `sealed` are listed, not opened."""
        self.root = Path(path)
        self.name = str(path)
        self._inner_archives, self._sealed = inner_archives, sealed.lower()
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
        """Return the files whose own name matches the regular expression, in any letter case."""
        return _named(pattern, self.files)

    def companion(self, pattern: str) -> File | None:
        """Return the matching file, such as an ontology, from the source or beside it, or None."""
        return only(self.find(pattern)) or self.beside(pattern)

    def beside(self, pattern: str) -> File | None:
        """Return the matching file next to a one-file source or in a `db` folder there, or None."""
        if not self.is_one_file:
            return None
        paths = sorted([*self.root.parent.glob("*"), *self.root.parent.glob("db/*")])
        files = [_on_disk(path, PurePosixPath(path.name)) for path in paths if path.is_file()]
        return only(_named(pattern, files))

    def nearest(self, path: str, start: PurePosixPath) -> File | None:
        """Return the file that the file `start` refers to as `path`, or None if none has its name.

        `path` may be relative to any folder above `start`.
        """
        wanted = PurePosixPath(path.replace("\\", "/"))
        found = self.find(re.escape(wanted.name))
        for folder in start.parents:
            for file in found:
                if str(file.path) == posixpath.normpath(folder / wanted):
                    return file

        # It was written on another machine, or before the files were moved.
        def fit(file: File) -> tuple[int, int]:
            ending = _shared(file.path.parts[::-1], wanted.parts[::-1])
            return ending, _shared(file.path.parts, start.parts)

        best = max(map(fit, found), default=None)
        return only([file for file in found if fit(file) == best])

    def drop_common_folders(self, but: str) -> None:
        """Forget the folders that hold everything, such as an archive's "bot-master"."""
        common = self.files[0].path.parent.parts
        depth = min(_shared(common, file.path.parent.parts) for file in self.files)
        depth -= common[:depth][-1:] == (but,)
        self.files = [
            replace(file, path=PurePosixPath(*file.path.parts[depth:])) for file in self.files
        ]

    def _opens_archives(self, folder: PurePosixPath) -> bool:
        return self._inner_archives and self._sealed not in map(str.lower, folder.parts)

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
                if path.is_file() and self._opens_archives(within):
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
            if self._opens_archives(file.path.parent) and _is_archive(path.name):
                inner = io.BytesIO(file.content())
                yield from self._members(inner, file.name, file.path.parent, allowance, depth + 1)
            else:
                yield file


def only(
    files: list[File], advice: str = "Give the folder or archive that holds the one you mean."
) -> File | None:
    """Return the first of identical files, or None if there are none. Raise if they differ."""
    for other in files[1:]:
        if other.content() != files[0].content():
            raise InputError(
                f"{files[0].name} and {other.name} differ, and only one can be used. {advice}"
            )
    return files[0] if files else None


def _shared(one: Sequence[str], other: Sequence[str]) -> int:
    """Return the length of the prefix that the two sequences share."""
    return len(list(takewhile(bool, map(str.__eq__, one, other))))


def _named(pattern: str, files: list[File]) -> list[File]:
    matches = partial(re.fullmatch, pattern, flags=re.IGNORECASE)
    return [file for file in files if matches(file.path.name)]


def _on_disk(path: Path, within: PurePosixPath) -> File:
    return File(str(path), within, path.stat().st_size, path.read_bytes)


def _is_archive(name: str) -> bool:
    return name.lower().endswith(archives.SUFFIXES)


def _is_clutter(name: str) -> bool:
    return name.startswith(".") or name in _CLUTTER
