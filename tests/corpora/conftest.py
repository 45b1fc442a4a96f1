import shutil

import pytest

from tests.corpora.samples import DATA


@pytest.fixture
def copy(tmp_path):
    """Copies a sample to where a test may damage it."""
    return lambda name: shutil.copytree(DATA / name, tmp_path / "source")


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"
