"""Kept results must follow the measured code, and the benchmarks must not depend on it."""

import re

from benchmarks.unseen import outcomes, report, runs

JOB = """
import ted_policy

def measure(out, number):
    with open(out / "calls", "a") as calls:
        calls.write("x")
    return {"title": "job", "value": ted_policy.VALUE * number}
"""


def test_a_job_runs_once_for_each_version_of_the_code(tmp_path, monkeypatch):
    (tmp_path / "job.py").write_text(JOB)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    (tmp_path / "code" / "ted_policy").mkdir(parents=True)

    def measured(source, numbers):
        (tmp_path / "code" / "ted_policy" / "__init__.py").write_text(source)
        jobs = [runs.Job("job", {"number": number}, []) for number in numbers]
        values = [result["value"] for result in runs.measure(jobs, tmp_path / "code", tmp_path)]
        return values, len((tmp_path / "calls").read_text())

    assert measured("VALUE = 2", [1]) == ([2], 1)
    assert measured("VALUE = 2  # a comment", [1, 3]) == ([2, 6], 2)
    assert measured("VALUE = 50", [1]) == ([50], 3)


def test_the_benchmarks_import_nothing_of_the_package():
    imports = re.compile(r"^\s*(?:from|import) ((?:ted_policy|benchmarks)\S*)", re.MULTILINE)
    folders = ("unseen", "scripted", "held_out")
    files = [file for name in folders for file in (runs.ROOT / "benchmarks" / name).rglob("*.py")]
    imported = {name for file in files for name in imports.findall(file.read_text("utf-8"))}
    assert {".".join(name.split(".")[:2]) for name in imported} == {
        f"benchmarks.{name}" for name in folders
    }


def test_the_table_adds_runs_up_and_puts_versions_side_by_side():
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
