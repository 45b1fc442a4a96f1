"""What a release stored opens, and answers as it did then."""

import json

import pytest

from ted_policy.storage import FORMAT_VERSION
from tests.release.fixtures import STORED, answers, network_scores, parts


@pytest.mark.parametrize(
    "version, part", [(n, part) for n in range(1, FORMAT_VERSION + 1) for part in parts(n)]
)
def test_a_stored_model_answers_as_it_did(version, part, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folder = STORED / f"version-{version}"
    expected = json.loads((folder / "expected.json").read_text())[part]
    given = answers(folder, part)
    if part == "policies" and version < 3:  # they fell back here, and now ask for the size again
        asked = [key for key in expected if "/affirm" in key and "Unlikely" not in key]
        expected.update({key: "utter_ask_size" if "action" in key else 1.0 for key in asked})
    if part == "policies":  # the guard's confidences change with each fit, but not its choices
        given, expected = map(without_ranked_confidences, (given, expected))
    assert given == pytest.approx(expected, abs=1e-3)


def without_ranked_confidences(answers):
    """Keep only whether a policy that predicts actions would fall back."""
    return {
        key: value > 0.3 if key.endswith("confidence") and "Unlikely" not in key else value
        for key, value in answers.items()
    }


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_stored_network_gives_the_scores_that_it_gave(version):
    folder = STORED / f"version-{version}"
    expected = json.loads((folder / "scores.json").read_text())
    given = network_scores(folder)
    assert given.keys() == expected.keys()
    for key, scores in expected.items():
        assert given[key] == pytest.approx(scores, abs=1e-2), key
