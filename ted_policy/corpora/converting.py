"""Converting a corpus or an old bot on disk into a Rasa project on disk."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ted_policy.corpora.dialogue import E2E, MODULAR, OperatorCorpus
from ted_policy.corpora.markdown.bot import read_markdown_bot, read_redp
from ted_policy.corpora.project.contents import Project
from ted_policy.corpora.project.from_corpus import corpus_project
from ted_policy.corpora.project.writing import story_files, write_project
from ted_policy.corpora.readers.formats import READERS, read_corpus
from ted_policy.corpora.source import SourcePath
from ted_policy.corpora.splits import choose_splits, moved_skipped, resplit
from ted_policy.errors import InputError

_BOT_READERS = {"redp": read_redp, "markdown": read_markdown_bot}
FORMATS = (*_BOT_READERS, *READERS)


def convert(
    format: str,
    source: SourcePath,
    out: SourcePath,
    mode: str | None = None,
    *,
    force: bool = False,
    train_split: str | None = None,
    test_fraction: float | None = None,
    seed: int = 0,
    **options: Any,
) -> dict[str, Any]:
    """Write the project and return its summary. `options` go to the format's reader."""
    if format not in FORMATS:
        raise InputError(f"There is no format '{format}'. There are: {', '.join(FORMATS)}.")
    if mode not in (None, MODULAR, E2E):
        raise InputError(f"The mode is '{MODULAR}' or '{E2E}', not {mode!r}.")
    inputs = [source, *(options.get(name) for name in ("db", "schemas", "happy_ids"))]
    _check_out(Path(out), [Path(path) for path in inputs if path is not None], force)
    if format in _BOT_READERS:
        project = _BOT_READERS[format](source, mode, **options)
        old = [(story.name, story.split) for story in project.stories]
        splits = choose_splits(str(source), old, train_split, test_fraction, seed)
        for story, split in zip(project.stories, splits):
            story.split = split
        project.skipped = moved_skipped(project.skipped, train_split, test_fraction)
    else:
        corpus = read_corpus(format, source, **options)
        if mode and mode not in corpus.modes:
            is_named = isinstance(corpus, OperatorCorpus)
            has = "no intents" if is_named else "text only, and no dialogue acts"
            raise InputError(
                f"{source}: cannot serve --mode {mode}: it has {has}. Use --mode {E2E}."
            )
        corpus = resplit(corpus, train_split, test_fraction, seed)
        project = corpus_project(corpus, mode or corpus.modes[0])
    write_project(project, Path(out))
    return _summary(project)


def _check_out(out: Path, inputs: list[Path], force: bool) -> None:
    try:
        target = out.resolve()
        if target.exists() and not target.is_dir():
            raise InputError(f"{out}: is a file, but --out names a folder.")
        kept = [("the source", path) for path in inputs] + [("the current folder", Path.cwd())]
        for what, path in kept:
            if target in (path.resolve(), *path.resolve().parents):
                raise InputError(f"{out}: writing here would replace {what}. Choose another --out.")
        if target.exists() and any(target.iterdir()) and not force:
            raise InputError(f"{out}: is not empty. Add --force to replace all that it holds.")
    except (OSError, RuntimeError) as error:
        raise InputError(f"{out}: cannot be used: {error}.") from None


def _summary(project: Project) -> dict[str, Any]:
    return {
        "format": project.format,
        "mode": project.mode,
        "splits": project.counts(),
        "story_files": story_files(project),
        "skipped": [item._asdict() for item in project.skipped],
        "substitutions": dict(sorted(project.substitutions.items())),
        "notes": dict(project.notes),
        "files": [{"path": path, **use._asdict()} for path, use in sorted(project.files.items())],
        "warnings": project.warnings,
    }
