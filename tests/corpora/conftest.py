import shutil

import pytest

from ted_policy.corpora import convert
from tests.corpora.samples import DATA, STORY


@pytest.fixture
def copy(tmp_path):
    """Copies a sample to where a test may damage it."""
    return lambda name: shutil.copytree(DATA / name, tmp_path / "source")


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def repository(tmp_path, out):
    """Converts a folder of files, given by their paths."""

    def convert_files(files, mode=None, **options):
        source = tmp_path / "bot"
        for name, content in files.items():
            (source / name).parent.mkdir(parents=True, exist_ok=True)
            (source / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return convert("markdown", source, out, mode, force=True, **options)

    return convert_files


@pytest.fixture
def bot(repository):
    """Converts a bot of one folder, with `nlu_md` for nlu.md."""

    def convert_files(stories=STORY, mode=None, **others):
        files = {".".join(name.rsplit("_", 1)): text for name, text in others.items()}
        return repository({"stories.md": stories, **files}, mode)

    return convert_files
