"""What a release stored opens, and answers as it did then."""

import json

import pytest

from ted_policy.storage import FORMAT_VERSION
from tests.release.fixtures import STORED, answers, parts


@pytest.mark.parametrize(
    "version, part", [(n, part) for n in range(1, FORMAT_VERSION + 1) for part in parts(n)]
)
def test_a_stored_model_answers_as_it_did(version, part, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folder = STORED / f"version-{version}"
    expected = json.loads((folder / "expected.json").read_text())[part]
    assert answers(folder, part) == pytest.approx(expected, abs=1e-3)
