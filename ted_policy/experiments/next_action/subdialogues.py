"""Figures 2 and 3 of Dialogue Transformers: hotel dialogues with digressions."""

from __future__ import annotations

from itertools import product
from pathlib import Path
from typing import Any, Mapping, NamedTuple, Sequence

from ted_policy.corpora.markdown.bot import convert_bot
from ted_policy.corpora.markdown.redp import read_redp
from ted_policy.corpora.project.contents import Project
from ted_policy.corpora.project.writing import write_project
from ted_policy.corpora.source import Source
from ted_policy.experiments.next_action.jobs import (
    BEYOND,
    TEST_FILE,
    TRAIN_FILE,
    Converted,
    measured,
    run_rows,
    spread,
)
from ted_policy.experiments.next_action.pinned import POLICIES, settings_of
from ted_policy.experiments.next_action.plots import attention_map, learning_curves
from ted_policy.experiments.reports import ExperimentReport, Options, Table
from ted_policy.support.files import write_file
from ted_policy.support.sweeps import Job

SEEDS = (1, 2, 3, 4, 5)
SIZES = (0, 4, 8, 23, 39, 59, 74, 78)  # of the authors' 78 uncooperative hotel stories
QUICK_SIZES = (39, 78)
HISTORY = 38
GOAL = 0.98  # the accuracy for which epochs are counted
CURVES, ATTENTION = "subdialogues-curves.png", "subdialogues-attention.png"

_SPLITS = {
    "simulated_hotel_train.md": "train",
    "hotel_happy.md": "cooperative",
    "restaurant_happy.md": "restaurant",
    "simulated_restaurant_train.md": "restaurant",
    "simulated_hotel_test.md": "test",
    "attn_plot.md": "attention",
}


class Point(NamedTuple):
    """One point of a learning curve."""

    beyond: bool
    restaurants: bool
    policy: str
    size: int

    @property
    def training(self) -> str:
        return "hotel and restaurant" if self.restaurants else "hotel only"


Results = Mapping[Point, Sequence[Any]]
_SHOWN = Point(beyond=False, restaurants=True, policy="TED", size=SIZES[-1])  # in Figure 3


def run(options: Options) -> ExperimentReport:
    data = Converted(_convert(options.corpus, options.out / "data" / "redp"), options.quick)
    seeds = SEEDS[:1] if options.quick else SEEDS
    rows = {point: [_job(data, point, seed) for seed in seeds] for point in points(options.quick)}
    by_point, results, settings = run_rows(rows, options)

    panels: dict[str, dict[str, dict[int, list[float]]]] = {}
    for point, runs in by_point.items():
        panel = panels.setdefault(point.training + ", beyond the paper" * point.beyond, {})
        curve = panel.setdefault(point.policy, {})
        curve[runs[0]["training_stories"]] = measured(runs, "stories_right")
    shown = by_point[_SHOWN][0]
    tested = shown["scores"]["test"]["stories"]
    write_file(options.out / CURVES, learning_curves(panels, list(POLICIES), tested))
    write_file(options.out / ATTENTION, attention_map(shown["attention"]))
    tables = [_stories_right(by_point, beyond, tested) for beyond in (False, True)]
    tables.append(_costs(by_point))
    plots = [CURVES, ATTENTION]
    return ExperimentReport("subdialogues", options.quick, seeds, results, tables, settings, plots)


def points(quick: bool) -> list[Point]:
    sizes = QUICK_SIZES if quick else SIZES
    paper = product([False], [True] if quick else [False, True], POLICIES, sizes)
    beyond = product([True], [True], ["TED"], sizes)
    return [Point(*point) for point in (*paper, *beyond)]


def epochs_to(goal: float, curves: Sequence[Sequence[float]]) -> str:
    firsts = [next((n for n, value in enumerate(c, 1) if value >= goal), 0) for c in curves]
    reached = [first for first in firsts if first]
    if not reached:
        return "never"
    some = f" ({len(reached)} of {len(curves)} runs)" if len(reached) < len(curves) else ""
    return spread(reached, 1) + some


def _convert(corpus: Path, folder: Path) -> Path:
    """As `convert redp` does, but with each kind of story in a file of its own."""
    read_redp(corpus, None)  # says what is missing
    with Source(corpus, inner_archives=False) as tree:
        project = convert_bot(tree, Project("redp", ""), lambda path: _SPLITS.get(path.name))
    write_project(project, folder)
    return folder


def _job(data: Converted, point: Point, seed: int) -> Job:
    train = {TRAIN_FILE: point.size / SIZES[-1], "cooperative/stories.yml": 1.0}
    if point.restaurants:
        train["restaurant/stories.yml"] = 1.0
    extras: dict[str, Any] = {"curve": point.size == SIZES[-1]}
    if point == _SHOWN:
        drawn = "attention/stories.yml"
        extras["attention"] = drawn if (data.folder / drawn).exists() else TEST_FILE
    name = f"{point.policy}{' beyond' * point.beyond}/{point.training}/{point.size}/seed {seed}"
    settings = settings_of(point.policy, "stories", HISTORY, seed, point.beyond, data.quick)
    return data.job(name, point.policy, settings, train, **extras)


def _stories_right(results: Results, beyond: bool, tested: int) -> Table:
    rows: dict[tuple[str, str], list[str]] = {}
    for point, runs in results.items():
        if point.beyond == beyond:
            cell = spread(measured(runs, "stories_right"), 1)
            rows.setdefault((point.policy, point.training), []).append(cell)
    return Table(
        f"{BEYOND}: with the recap and variations" if beyond else "Figure 2: the paper's method",
        ["policy", "stories", *map(str, sorted({point.size for point in results}))],
        [[*key, *cells] for key, cells in rows.items()],
        f"Test stories with every action right, of {tested}, by the number of uncooperative "
        f"hotel stories kept of each {SIZES[-1]}.",
    )


def _costs(results: Results) -> Table:
    return Table(
        "Training on all uncooperative stories",
        ["policy", "stories", "method", "seconds", "epochs", f"epochs to {GOAL:.0%} of test steps"],
        [
            [
                point.policy,
                point.training,
                "beyond the paper" if point.beyond else "paper",
                spread([run["seconds"] for run in runs], 1),
                spread([run["epochs"] for run in runs], 1),
                epochs_to(GOAL, [run["curve"] for run in runs]),
            ]
            for point, runs in results.items()
            if point.size == SIZES[-1]
        ],
        "Beyond the paper, an epoch also holds variations of the stories.",
    )
