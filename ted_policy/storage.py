"""Stored models: a JSON document and named arrays, versioned and checked. No pickle."""

from __future__ import annotations

import hashlib
import io
import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Mapping

import numpy as np

from ted_policy.errors import ModelError
from ted_policy.support.files import write_file, writing

FORMAT_VERSION = 3

MANIFEST = "manifest.json"
DOCUMENT = "model.json"
ARRAYS = "arrays.npz"


@dataclass(frozen=True)
class StoredModel:
    document: dict[str, Any]
    arrays: dict[str, np.ndarray]


def save_model(
    folder: Path, kind: str, document: Mapping[str, Any], arrays: Mapping[str, np.ndarray]
) -> None:
    """Write a model into `folder`. Killed at any moment, it leaves the old model or the new.

    The new files wait beside the old ones until the manifest, replaced in one step, vouches
    for them. The folder is not swapped whole, as it may hold checkpoints or a user's files.
    """
    packed = io.BytesIO()
    np.savez(packed, **arrays)
    contents = {DOCUMENT: json.dumps(document).encode(), ARRAYS: packed.getvalue()}
    with suppress(ModelError):  # an earlier save may have been cut off after its manifest
        _settle(folder, _read_checksums(folder / MANIFEST, kind))
    for name, content in contents.items():
        write_file(_waiting(folder / name), content)
    checksums = {name: _checksum(content) for name, content in contents.items()}
    manifest = {"format_version": FORMAT_VERSION, "kind": kind, "sha256": checksums}
    write_file(folder / MANIFEST, json.dumps(manifest, indent=1))
    _settle(folder, checksums)


def load_model(folder: Path, kind: str) -> StoredModel:
    """Read what `save_model` wrote, or raise `ModelError`."""
    checksums = _read_checksums(folder / MANIFEST, kind)
    contents = {}
    for name in (DOCUMENT, ARRAYS):
        path, checksum = folder / name, checksums.get(name)
        contents[name] = _read(_waiting(path) if _is_waiting(path, checksum) else path)
        if _checksum(contents[name]) != checksum:
            raise _damaged(path, f"its checksum differs from the one in {MANIFEST}")
    with np.load(io.BytesIO(contents[ARRAYS]), allow_pickle=False) as arrays:
        return StoredModel(json.loads(contents[DOCUMENT]), dict(arrays))


def _waiting(path: Path) -> Path:
    return path.with_name(f"{path.name}.next")


def _is_waiting(path: Path, checksum: str | None) -> bool:
    return _waiting(path).is_file() and _checksum(_read(_waiting(path))) == checksum


def _settle(folder: Path, checksums: Mapping[str, str]) -> None:
    for name in (DOCUMENT, ARRAYS):
        if _is_waiting(folder / name, checksums.get(name)):
            with writing(folder / name):
                _waiting(folder / name).replace(folder / name)


def _read_checksums(path: Path, kind: str) -> dict[str, str]:
    try:
        manifest = json.loads(_read(path))
        version = manifest["format_version"]
        if version > FORMAT_VERSION:
            raise ModelError(
                f"{path}: the model has format version {version}, and this ted-policy reads "
                f"versions up to {FORMAT_VERSION}. Upgrade ted-policy, or train again."
            )
        if version not in range(1, FORMAT_VERSION + 1):
            raise _damaged(path, f"there is no format version {version}")
        if manifest["kind"] != kind:
            raise ModelError(f"{path}: this is a {manifest['kind']} model, not a {kind} model.")
        return dict(manifest["sha256"])
    except (ValueError, KeyError, TypeError, RecursionError):
        raise _damaged(path, "it is not a model's manifest") from None


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise ModelError(
            f"{path}: this part of the model cannot be read: {error.strerror}."
        ) from None


def _damaged(path: Path, cause: str) -> ModelError:
    return ModelError(f"{path}: the model is damaged: {cause}. Restore it, or train again.")


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def lacking_folder(name: str) -> str:
    """Return the words for an archive that has lost the folder of one of its components."""
    return (
        f"the model is damaged: it lacks the folder components/{name}. Restore it, or train again."
    )
