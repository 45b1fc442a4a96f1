"""Reading text as people save it, and writing results whole or not at all."""

from __future__ import annotations

import codecs
import ctypes
import io
import json
import os
import shutil
import sys
import uuid
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Iterator, Mapping, TextIO

from ted_policy.errors import InputError

_AT_FDCWD, _RENAME_EXCHANGE = -100, 2  # Linux's values


def decode_text(data: bytes, name: str) -> str:
    """Decode UTF-8, or UTF-16 with a byte order mark, and normalise line ends."""
    try:
        text = data.decode(_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{name}, line {line}: not UTF-8 text, and its encoding cannot be guessed safely. "
            "Save the file as UTF-8."
        ) from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Path) -> str:
    try:
        return decode_text(path.read_bytes(), str(path))
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}.") from None


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    """Yield a stream decoded as by `read_text`, for a file that may not fit in memory."""
    try:
        with path.open("rb") as file:
            yield io.TextIOWrapper(file, _encoding(file.peek(2)))
    except UnicodeError:
        raise InputError(f"{path}: not UTF-8 text. Save the file as UTF-8.") from None
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror or error}.") from None


def parse_json(text: str, name: str) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(
            f"{name}, line {error.lineno}, column {error.colno}: not valid JSON: {error.msg}."
        ) from None
    except RecursionError:
        raise InputError(f"{name}: the JSON is nested too deeply.") from None
    except ValueError as error:  # an integer of thousands of digits
        raise InputError(f"{name}: not usable JSON: {error}") from None


def read_json(path: Path) -> Any:
    return parse_json(read_text(path), str(path))


def write_file(path: Path, content: str | bytes, is_private: bool = False) -> None:
    """Replace `path` in one step, so that no reader ever sees part of it.

    A private file can be read by its owner alone, from its first byte on.
    """
    with _draft_of(path) as draft:
        draft.touch(0o600 if is_private else 0o666)
        draft.write_bytes(content.encode("utf-8") if isinstance(content, str) else content)
        os.replace(draft, path)


def create_files(texts: Mapping[Path, str], is_private: bool = False) -> None:
    """Write all of the files or none, and never over one that exists."""
    created = []
    try:
        for file, text in texts.items():
            with writing(file):
                file.parent.mkdir(parents=True, exist_ok=True)
                file.touch(exist_ok=False)
            created.append(file)
            write_file(file, text, is_private)
    except BaseException:
        for file in created:
            file.unlink()
        raise


def write_json(path: Path, document: Any) -> None:
    write_file(path, json.dumps(document, indent=1, ensure_ascii=False) + "\n")


@contextmanager
def whole_folder(path: Path) -> Iterator[Path]:
    """Yield an empty folder that replaces `path`, and all it held, if the block succeeds."""
    path = path.resolve()
    with _draft_of(path) as draft:
        draft.mkdir()
        yield draft
        if not path.exists():
            draft.rename(path)
        elif not _exchange(draft, path):
            _replace_in_two_steps(draft, path)


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn the system's refusal, or a full disk, into a message about `path`."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror or error}.") from None


def _encoding(start: bytes) -> str:
    return "utf-16" if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"


def _exchange(one: Path, other: Path) -> bool:
    """Swap two names in one step, and return whether the system could.

    Python has no call for it. With two renames, a kill between them would leave no folder under the
    name.
    """
    swap = getattr(ctypes.CDLL(None), "renameat2", None) if sys.platform == "linux" else None
    arguments = (_AT_FDCWD, bytes(one), _AT_FDCWD, bytes(other), _RENAME_EXCHANGE)
    return swap is not None and swap(*arguments) == 0


def _replace_in_two_steps(draft: Path, path: Path) -> None:
    """Move the old folder aside and the draft in, as no rename replaces a folder with content."""
    previous = draft.with_suffix(".previous")
    path.rename(previous)
    try:
        draft.rename(path)
    except BaseException:
        previous.rename(path)
        raise
    _remove(previous)


@contextmanager
def _draft_of(path: Path) -> Iterator[Path]:
    """Yield an unused name beside `path` (so on the same file system), and clear it afterwards."""
    # The name is cut short, or one that just fits the file system would not fit with the ending.
    draft = path.parent / f".{path.name[:50]}.{uuid.uuid4().hex[:8]}.partial"
    try:
        with writing(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            yield draft
    finally:
        _remove(draft)


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    elif path.exists():
        path.unlink()


def short_path(source: str) -> str:
    prefix = os.getcwd() + os.sep
    return source[len(prefix) :] if source.startswith(prefix) else source
