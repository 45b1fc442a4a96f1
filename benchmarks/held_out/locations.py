"""Where a bot keeps its files."""

from __future__ import annotations

from pathlib import Path


def bot_files(folder: Path) -> tuple[Path, Path]:
    """The domain and the training data. They are only read, and the bot's config is not."""
    domain = folder / "domain"
    return domain if domain.is_dir() else folder / "domain.yml", folder / "data"
