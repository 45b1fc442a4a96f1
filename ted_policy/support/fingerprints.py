"""Digests of files and of our own code, which tie a kept result to what it was made from."""

from __future__ import annotations

import hashlib
from functools import lru_cache
from pathlib import Path

from ted_policy.errors import InputError

PACKAGE = Path(__file__).resolve().parent.parent
# Packages that cannot change what a policy learns. All other code is part of Rasa's cache key.
NOT_POLICY_CODE = {"cli", "corpora", "experiments", "seq2seq", "tools"}


def fingerprint(*paths: Path) -> str:
    """Return a digest of what files or folders hold. As a setting, it ties a result to its data."""
    digest = hashlib.sha256()
    for path in paths:
        for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
            inside = file.relative_to(path)
            if file.is_dir() or any(part.startswith(".") for part in inside.parts):
                continue
            try:
                digest.update(inside.as_posix().encode())
                digest.update(hashlib.sha256(file.read_bytes()).digest())
            except OSError as error:
                raise InputError(f"{file}: cannot be read: {error.strerror}.") from None
    return digest.hexdigest()[:16]


@lru_cache(maxsize=None)
def code_fingerprint(package: Path = PACKAGE) -> str:
    """Return a digest of all in the package that can change what a policy learns."""
    files = sorted([*package.rglob("*.py"), *package.rglob("*.npz")])
    return fingerprint(
        *(f for f in files if f.relative_to(package).parts[0] not in NOT_POLICY_CODE)
    )
