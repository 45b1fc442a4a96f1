"""Finding a bot's files where Rasa's commands look for them."""

from __future__ import annotations

import argparse
from pathlib import Path

from ted_policy.errors import InputError, ModelError


def add_model_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-m",
        "--model",
        type=Path,
        default=Path("models"),
        help="a model archive, or a folder whose newest archive is used (default: models)",
    )


def find_archive(path: Path) -> Path:
    if path.is_file():
        return path
    archives = [file for file in path.glob("*.tar.gz") if file.is_file()]
    if not archives:
        cause = "holds no model archive" if path.is_dir() else "no such file or folder"
        raise ModelError(f"{path}: {cause}. Train a model with `rasa train`, or name one.")
    return max(archives, key=lambda file: file.stat().st_mtime)


def find_domain(path: Path | None) -> Path:
    usual = [Path(name) for name in ("domain.yml", "domain.yaml", "domain")]
    return existing(path or next((name for name in usual if name.exists()), usual[0]), "-d")


def existing(path: Path, flag: str) -> Path:
    if not path.exists():
        raise InputError(
            f"{path}: no such file or folder. Run this in the bot's folder, or use {flag}."
        )
    return path
