"""Parsed documents kept as JSON in Rasa's cache folder, under a hash of the file's content."""

from __future__ import annotations

import hashlib
import json
import os
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import rasa
import ruamel.yaml

from ted_policy.errors import InputError
from ted_policy.importing.parsing import parse_plain
from ted_policy.support import yaml_limits
from ted_policy.support.files import write_file

# Shorter files are parsed in a few hundredths of a second, and leave nothing on disk.
MIN_CHARACTERS = 30_000
MAX_BYTES = 100_000_000


def parse_cached(text: str, path: str) -> dict[str, Any]:
    """`parse_plain`, remembered. A cache that is damaged or cannot be written is passed over."""
    folder = _folder()
    if folder is None or len(text) < MIN_CHARACTERS:
        return parse_plain(text, path)
    entry = folder / hashlib.sha256(_reader_identity() + text.encode()).hexdigest()
    with suppress(OSError):
        checksum, _, content = entry.read_bytes().partition(b"\n")
        if checksum == _checksum(entry, content):
            with suppress(OSError):
                os.utime(entry)
            return json.loads(content)
    document = parse_plain(text, path)
    content = json.dumps(document, separators=(",", ":")).encode()
    with suppress(InputError, OSError):
        write_file(entry, _checksum(entry, content) + b"\n" + content)
        _drop_least_recently_used(folder)
    return document


def _folder() -> Path | None:
    """Follows the two variables that move Rasa's training cache and turn it off."""
    with suppress(ValueError):
        if float(os.environ.get("RASA_MAX_CACHE_SIZE", "1")) == 0:
            return None
    return Path(os.environ.get("RASA_CACHE_DIRECTORY", ".rasa/cache")) / "ted-policy-yaml"


@lru_cache(maxsize=None)
def _reader_identity() -> bytes:
    """Changes whenever the same text might be read differently."""
    files = [*sorted(Path(__file__).parent.glob("*.py")), Path(yaml_limits.__file__)]
    sources = b"".join(path.read_bytes() for path in files)
    return f"{rasa.__version__} {ruamel.yaml.__version__}".encode() + sources


def _checksum(entry: Path, content: bytes) -> bytes:
    return hashlib.sha256(entry.name.encode() + content).hexdigest().encode()


def _drop_least_recently_used(folder: Path) -> None:
    total = 0
    for entry in sorted(folder.iterdir(), key=os.path.getmtime, reverse=True):
        total += entry.stat().st_size
        if total > MAX_BYTES:
            entry.unlink()
