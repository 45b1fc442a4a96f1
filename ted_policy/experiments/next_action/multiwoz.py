"""Table I and Figure 4 of Dialogue Transformers: next actions on MultiWOZ."""

from __future__ import annotations

from itertools import product, zip_longest
from typing import Any, Mapping, NamedTuple, Sequence

from ted_policy.corpora import convert
from ted_policy.corpora.dialogue import E2E, MODULAR
from ted_policy.corpora.project.writing import TRAIN_FILE
from ted_policy.experiments.next_action.jobs import (
    BEYOND,
    PAPERS_NETWORKS,
    Converted,
    matching,
    measured,
    run_rows,
    spread,
)
from ted_policy.experiments.next_action.pinned import (
    AS_PUBLISHED,
    BEYOND_THE_PAPER,
    OURS,
    settings_of,
)
from ted_policy.experiments.reports import ExperimentReport, Options, Table
from ted_policy.support.sweeps import Job

SEEDS = (1, 2, 3)
HISTORIES = (10, 2)
EXAMPLE = "SNG0253"
MODES = {MODULAR: "modular", E2E: "end-to-end"}
BASELINES = {
    MODULAR: ("back-off table", "logistic regression"),
    E2E: ("commonest reply", "linear SVM"),
}

# Accuracy / F1 in the paper, and in the authors' logs on their 740/185 split.
PUBLISHED = {
    (MODULAR, "TED", 10): (".73 / .63", ".713 / .631"),
    (MODULAR, "TED", 2): (".69 / .55", ".717 / .633"),
    (MODULAR, "LSTM", 10): (".68 / .60", "-"),
    (MODULAR, "LSTM", 2): (".61 / .54", "-"),
    (E2E, "TED", 10): (".64 / .28", ".648 / .290"),
    (E2E, "TED", 2): (".62 / .24", ".659 / .306"),
    (E2E, "LSTM", 10): (".51 / .23", "-"),
    (E2E, "LSTM", 2): (".57 / .24", "-"),
}


class Row(NamedTuple):
    mode: str
    model: str
    history: int = 0  # none for a simple baseline
    method: str = OURS


def run(options: Options, only: Sequence[str] = ()) -> ExperimentReport:
    """Do the runs whose names match a pattern of `only`, or else all, and return the report."""
    data = {mode: project(options, mode) for mode in MODES}
    seeds = SEEDS[:1] if options.quick else SEEDS
    histories = HISTORIES[:1] if options.quick else HISTORIES
    rows = []
    for mode in MODES:
        rows += [Row(mode, *rest) for rest in product(("TED", "LSTM"), histories)]
        rows += [Row(mode, name) for name in BASELINES[mode]]
        rows += [Row(mode, "TED", history, BEYOND_THE_PAPER) for history in histories]
        rows += [Row(mode, m, h, AS_PUBLISHED) for m, h in product(("TED", "LSTM"), histories)]
    jobs = {row: _jobs(data[row.mode], row, seeds) for row in rows}
    by_row, results, settings = run_rows(matching(jobs, only), options)
    shown = [by_row.get(Row(mode, "TED", HISTORIES[0])) for mode in (E2E, MODULAR)]
    examples = [runs[0]["example"] for runs in shown if runs]
    tables = [
        _table_one(by_row, OURS, "Table I: the paper's method, and simple baselines"),
        _beyond(by_row),
        *([_figure_four(*examples)] if len(examples) == len(MODES) else []),
        _table_one(by_row, AS_PUBLISHED, f"Table I: {PAPERS_NETWORKS.lower()}"),
    ]
    tables = [table for table in tables if table.rows]
    return ExperimentReport("multiwoz", options.quick, seeds, results, tables, settings)


def project(options: Options, mode: str) -> Converted:
    """Return MultiWOZ as a project in this mode, converting it if need be.

    The source is two converted projects, the authors' Markdown stories, or a release of the corpus.
    """
    given, folder = options.corpus / mode, options.out / "data" / f"multiwoz-{mode}"
    if (given / TRAIN_FILE).exists():
        return Converted(given, options.quick)
    if any(given.glob("*.md")):
        convert("markdown", given, folder, mode, force=True)
    else:
        convert("multiwoz", options.corpus, folder, mode, force=True)
    return Converted(folder, options.quick)


def _jobs(data: Converted, row: Row, seeds: Sequence[int]) -> list[Job]:
    name = f"{row.mode}/{row.model}{row.method}"
    if not row.history:
        return [data.job(name, row.model, {})]
    return [
        data.job(
            f"{name}/history {row.history}/seed {seed}",
            row.model,
            settings_of(row.model, "corpus", row.history, seed, row.method, data.quick),
            example=EXAMPLE,
        )
        # Like the authors' logs, as a run takes 100 epochs.
        for seed in (seeds[:1] if row.method == AS_PUBLISHED else seeds)
    ]


_HEADER = ("mode", "model", "history", "accuracy", "F1")


def _cells(row: Row, runs: Sequence[Any]) -> list[object]:
    figures = [spread(measured(runs, measure)) for measure in ("accuracy", "f1_without_listen")]
    return [MODES[row.mode], row.model, row.history or "-", *figures]


def _table_one(results: Mapping[Row, Sequence[Any]], method: str, title: str) -> Table:
    first = next(iter(results.values()))[0]
    return Table(
        title,
        [*_HEADER, "paper (7,249/1,812)", "authors' logs (740/185)"],
        [
            [*_cells(row, runs), *PUBLISHED.get((row.mode, row.model, row.history), ("-", "-"))]
            for row, runs in results.items()
            if row.method == method
        ],
        f"Ours are from {first['training_stories']:,} training and "
        f"{first['scores']['test']['stories']:,} test dialogues. Published figures are "
        "accuracy / F1, and compare with ours only on the same split.",
    )


def _beyond(results: Mapping[Row, Sequence[Any]]) -> Table:
    rows = [_cells(row, runs) for row, runs in results.items() if row.method == BEYOND_THE_PAPER]
    return Table(f"{BEYOND}: with the recap", _HEADER, rows)


def _figure_four(texts: Mapping[str, Any], acts: Mapping[str, Any]) -> Table:
    def cells(turn: Mapping[str, Any] | None) -> list[str]:
        if not turn:
            return [""] * 3
        return [turn["user"], ", ".join(turn["expected"]), ", ".join(turn["predicted"])]

    rows = []
    for number, turns in enumerate(zip_longest(texts["turns"], acts["turns"]), 1):
        for line in zip(("user", "wizard", "TED"), *map(cells, turns)):
            rows.append([number, *line])
    return Table(
        f"Figure 4: {' and '.join(dict.fromkeys([texts['name'], acts['name']]))}",
        ["turn", "who", MODES[E2E], MODES[MODULAR]],
        rows,
        f"History {HISTORIES[0]}, first seed. Each action is predicted from the true history.",
    )
