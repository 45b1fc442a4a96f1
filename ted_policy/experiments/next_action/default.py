"""The default policy beside a linear baseline on M2M, MultiWOZ and dialog bAbI."""

from __future__ import annotations

from dataclasses import replace
from typing import Sequence

from ted_policy.corpora.dialogue import E2E, MODULAR
from ted_policy.experiments.next_action import contests, corpora, multiwoz
from ted_policy.experiments.next_action.jobs import Converted, measured, run_rows, spread
from ted_policy.experiments.reports import ExperimentReport, Options, Table

MULTIWOZ = "multiwoz/ted-paper-split"
# A row -> its corpus, and how many dialogues train; by default, all.
ROWS = {
    "sim-R-25": ("sim-R", 25),
    "sim-R": ("sim-R", None),
    "sim-M-25": ("sim-M", 25),
    "sim-M": ("sim-M", None),
    "multiwoz-modular": (MODULAR, None),
    "multiwoz-e2e": (E2E, None),
    "babi5": ("babi5", None),
    "babi6": ("babi6", None),
}
_BASELINES = {MODULAR: "logistic regression", E2E: "linear SVM"}
_MEASURES = {"accuracy": "accuracy", "F1": "f1_without_listen", "replies": "reply_accuracy"}


def run(
    options: Options,
    only: Sequence[str] = (),
    draws: int = contests.DRAWS,
    model: str | None = None,
) -> ExperimentReport:
    """Run the contests, and return the report.

    `only` names rows, and `model` is "policy" or "baseline".
    """
    rows = {name: ROWS[name] for name in contests.chosen(only, ROWS, "row")}
    numbers = contests.draw_numbers(draws, options.quick)
    projects = {name: _project(options, name) for name in dict(rows.values())}
    jobs = {}
    for row, (name, size) in rows.items():
        data, mode = projects[name]
        for who in contests.contestants(_BASELINES[mode], model):
            jobs[row, who] = [
                contests.entry(row, data, who, size, draw, corpora.held_out_files(data))
                for draw in (numbers if size or who == contests.POLICY else numbers[:1])
            ]
    by_row, results, settings = run_rows(jobs, options)
    lines = [
        [row, split, who]
        + [spread(measured(runs, measure, split)) for measure in _MEASURES.values()]
        + contests.confidence_cells(who, [run["steps"][split] for run in runs])
        for (row, who), runs in by_row.items()
        for split in runs[0]["scores"]
    ]
    note = (
        "Accuracy is over all steps, listening too. 'replies' leaves those out, and end to end it "
        "is the per-turn accuracy. A fallback is wrong. Confidence is taken before any floor."
    )
    header = ["row", "split", "model", *_MEASURES, *contests.CONFIDENCE_HEADER]
    table = Table("The default policy and a linear baseline", header, lines, note)
    results = contests.without_steps(results)
    return ExperimentReport("default", options.quick, numbers, results, [table], settings)


def _project(options: Options, name: str) -> tuple[Converted, str]:
    if name in corpora.TASKS:
        return corpora.project(options, name)
    return multiwoz.project(replace(options, corpus=options.corpus / MULTIWOZ), name), name
