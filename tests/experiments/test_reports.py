import json

import pytest

from ted_policy.experiments.reports import ExperimentReport, Table

distributed = pytest.importorskip("distributed")


def test_a_report_records_seeds_and_versions(tmp_path):
    table = Table("Scores", ["model", "score"], [["a|b", 0.5]], "A note.")
    ExperimentReport("trial", False, [1, 2], {"a": 0.5}, [table], plots=["curve.png"]).write(
        tmp_path
    )
    document = json.loads((tmp_path / "trial.json").read_text())
    assert (document["seeds"], document["results"]) == ([1, 2], {"a": 0.5})
    assert document["versions"]["distributed"] == distributed.__version__
    markdown = (tmp_path / "trial.md").read_text()
    assert "| a\\|b | 0.5 |" in markdown and "(curve.png)" in markdown and "Seeds: 1, 2" in markdown
