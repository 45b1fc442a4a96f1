"""Reading text as people save it, and writing results whole or not at all."""

from __future__ import annotations

import codecs
import json
import os
import shutil
import uuid
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Iterator

from ted_policy.errors import InputError


def decode_text(data: bytes, name: str) -> str:
    """Decode UTF-8, or UTF-16 with a byte order mark, and normalise line ends."""
    is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = data.decode("utf-16" if is_utf16 else "utf-8-sig")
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


def write_file(path: Path, content: str | bytes) -> None:
    """Replace `path` in one step, so that no reader ever sees part of it."""
    with _draft_of(path) as draft:
        draft.write_bytes(content.encode("utf-8") if isinstance(content, str) else content)
        os.replace(draft, path)


def write_json(path: Path, document: Any) -> None:
    write_file(path, json.dumps(document, indent=1, ensure_ascii=False) + "\n")


@contextmanager
def whole_folder(path: Path) -> Iterator[Path]:
    """Yield an empty folder that replaces `path`, and all it held, if the block succeeds."""
    path = path.resolve()
    with _draft_of(path) as draft:
        draft.mkdir()
        yield draft
        # A rename cannot replace a folder that has content, so the old one steps aside first.
        previous = draft.with_suffix(".previous")
        if path.exists():
            path.rename(previous)
        try:
            draft.rename(path)
        except BaseException:
            if previous.exists():
                previous.rename(path)
            raise
        _remove(previous)


@contextmanager
def _draft_of(path: Path) -> Iterator[Path]:
    """An unused name beside `path` (so on the same file system), cleared afterwards."""
    draft = path.parent / f".{path.name}.{uuid.uuid4().hex[:8]}.partial"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield draft
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror or error}.") from None
    finally:
        _remove(draft)


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    elif path.exists():
        path.unlink()
