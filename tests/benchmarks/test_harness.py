"""Kept results must follow the measured code."""

from importlib import import_module

from benchmarks.harness import outcomes, report, runs

JOB = """
calls = []

def measure(out, number):
    calls.append(number)
    return {"title": "job", "value": 2 * number}
"""


def test_a_job_runs_once_for_each_version_of_the_code(tmp_path, monkeypatch):
    (tmp_path / "job.py").write_text(JOB)
    monkeypatch.syspath_prepend(tmp_path)

    def measured(code, numbers):
        monkeypatch.setattr(runs, "code_fingerprint", lambda: code)
        jobs = [runs.Job("job", {"number": number}, []) for number in numbers]
        return [result["value"] for result in runs.measure(jobs, tmp_path)]

    assert (measured("a", [1]), measured("a", [1, 3]), measured("b", [1])) == ([2], [2, 6], [2])
    assert import_module("job").calls == [1, 3, 1]


def test_the_table_adds_runs_up_and_puts_policies_side_by_side():
    def run(bot, right, silent):
        counts = {outcomes.RIGHT: right, outcomes.SILENCE: silent}
        return {"bot": bot, "counts": counts, "seconds": 2, "training_seconds": 1}

    results = {
        "old": [run("a", 1, 1), run("a", 0, 2), run("b", 4, 0)],
        "new": [run("a", 2, 0), run("a", 1, 1), run("b", 4, 0)],
    }
    lines = report.table(results, ["bot"], "turns", {}).splitlines()[2:]
    assert [line.replace("|", "").split()[:4] for line in lines] == [
        ["a", "old", "4", "25.0%"],
        ["a", "new", "4", "75.0%"],
        ["b", "old", "4", "100.0%"],
        ["b", "new", "4", "100.0%"],
        ["all", "old", "8", "62.5%"],
        ["all", "new", "8", "87.5%"],
    ]
