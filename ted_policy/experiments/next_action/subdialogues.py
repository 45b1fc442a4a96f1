"""Figures 2 and 3 of Dialogue Transformers: hotel dialogues with digressions."""

from __future__ import annotations

from itertools import product
from pathlib import Path
from typing import Any, Mapping, NamedTuple, Sequence

from ted_policy.corpora.markdown.bot import convert_bot, read_redp
from ted_policy.corpora.project.contents import Project
from ted_policy.corpora.project.writing import TEST_FILE, TRAIN_FILE, write_project
from ted_policy.corpora.source import Source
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
    POLICIES,
    settings_of,
)
from ted_policy.experiments.next_action.plots import attention_map, learning_curves
from ted_policy.experiments.reports import ExperimentReport, Options, Table
from ted_policy.support.files import write_file
from ted_policy.support.sweeps import Job

SEEDS = (1, 2, 3, 4, 5)
SIZES = (0, 4, 8, 23, 39, 59, 74, 78)  # of the authors' 78 uncooperative hotel stories
PUBLISHED_SIZES = (8, 23, 39, 78)  # for the papers' own networks, which train far longer
QUICK_SIZES = (39, 78)
HISTORY = 38
GOAL = 0.98  # the accuracy for which epochs are counted
CURVES = "subdialogues-curves.png"
ATTENTION = {
    OURS: "subdialogues-attention.png",
    AS_PUBLISHED: "subdialogues-attention-as-published.png",
}
DIGRESSION = "user: chitchat"

_METHODS = {OURS: "paper", BEYOND_THE_PAPER: "beyond the paper", AS_PUBLISHED: "as published"}
_TITLES = {
    OURS: "Figure 2: the paper's method",
    BEYOND_THE_PAPER: f"{BEYOND}: with the recap and variations",
    AS_PUBLISHED: f"Figure 2: {PAPERS_NETWORKS.lower()}",
}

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

    method: str
    restaurants: bool
    policy: str
    size: int

    @property
    def training(self) -> str:
        return "hotel and restaurant" if self.restaurants else "hotel only"


Results = Mapping[Point, Sequence[Any]]
_SHOWN = [Point(method, True, "TED", SIZES[-1]) for method in ATTENTION]  # in Figure 3


def run(options: Options, only: Sequence[str] = ()) -> ExperimentReport:
    """Do the runs whose names match a pattern of `only`, or else all, and return the report."""
    data = Converted(_convert(options.corpus, options.out / "data" / "redp"), options.quick)
    seeds = SEEDS[:1] if options.quick else SEEDS
    rows = {point: [_job(data, point, seed) for seed in seeds] for point in points(options.quick)}
    by_point, results, settings = run_rows(matching(rows, only), options)

    panels: dict[str, dict[str, dict[int, list[float]]]] = {}
    for point, runs in by_point.items():
        title = point.training + f", {_METHODS[point.method]}" * (point.method != OURS)
        panel = panels.setdefault(title, {})
        curve = panel.setdefault(point.policy, {})
        curve[runs[0]["training_stories"]] = measured(runs, "stories_right")
    tested = next(iter(results.values()))["scores"]["test"]["stories"]
    plots = {CURVES: learning_curves(panels, list(POLICIES), tested)}
    shown = {point: by_point[point] for point in _SHOWN if point in by_point}
    for point, runs in shown.items():
        plots[ATTENTION[point.method]] = attention_map(runs[0]["attention"])
    for name, image in plots.items():
        write_file(options.out / name, image)
    ours, beyond, published = (_stories_right(by_point, method, tested) for method in _TITLES)
    tables = [t for t in (ours, beyond, _costs(by_point), published, _ignoring(shown)) if t.rows]
    return ExperimentReport(
        "subdialogues", options.quick, seeds, results, tables, settings, [*plots]
    )


def points(quick: bool) -> list[Point]:
    sizes = QUICK_SIZES if quick else SIZES
    domains = [True] if quick else [False, True]
    paper = product([OURS], domains, POLICIES, sizes)
    beyond = product([BEYOND_THE_PAPER], [True], ["TED"], sizes)
    published = product([AS_PUBLISHED], domains, POLICIES, sizes[-1:] if quick else PUBLISHED_SIZES)
    return [Point(*point) for point in (*paper, *beyond, *published)]


def weight_on_digressions(attention: Mapping[str, Any]) -> float | None:
    """Return the attention paid to digressions in the reply to the first message after the last."""
    states, in_digression, marked = attention["states"], False, []
    for position, state in enumerate(states):
        in_digression = state == DIGRESSION if state.startswith("user: ") else in_digression
        marked += [position] * in_digression
    if not marked or marked[-1] + 1 == len(states):
        return None
    resumed = attention["weights"][marked[-1]]  # the first state has no row
    return sum(resumed[position] for position in marked)


def epochs_to(goal: float, curves: Sequence[Sequence[float]]) -> str:
    firsts = [next((n for n, value in enumerate(c, 1) if value >= goal), 0) for c in curves]
    reached = [first for first in firsts if first]
    if not reached:
        return "never"
    some = f" ({len(reached)} of {len(curves)} runs)" if len(reached) < len(curves) else ""
    return spread(reached, 1) + some


def _convert(corpus: Path, folder: Path) -> Path:
    """Convert as `convert redp` does, but with each kind of story in a file of its own."""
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
    if point in _SHOWN:
        drawn = "attention/stories.yml"
        extras["attention"] = drawn if (data.folder / drawn).exists() else TEST_FILE
    name = f"{point.policy}{point.method}/{point.training}/{point.size}/seed {seed}"
    settings = settings_of(point.policy, "stories", HISTORY, seed, point.method, data.quick)
    return data.job(name, point.policy, settings, train, **extras)


def _stories_right(results: Results, method: str, tested: int) -> Table:
    own = {point: runs for point, runs in results.items() if point.method == method}
    sizes = sorted({point.size for point in own})
    rows: dict[tuple[str, str], dict[int, str]] = {}
    for point, runs in own.items():
        cells = rows.setdefault((point.policy, point.training), dict.fromkeys(sizes, "-"))
        cells[point.size] = spread(measured(runs, "stories_right"), 1)
    return Table(
        _TITLES[method],
        ["policy", "stories", *map(str, sizes)],
        [[*key, *cells.values()] for key, cells in rows.items()],
        f"Test stories with every action right, of {tested}, by the number of uncooperative "
        f"hotel stories kept of each {SIZES[-1]}.",
    )


def _ignoring(results: Results) -> Table:
    rows = []
    for point, runs in results.items():
        weights = [weight_on_digressions(run["attention"]) for run in runs]
        if known := [weight for weight in weights if weight is not None]:
            rows.append([_METHODS[point.method], spread(known, 2)])
    return Table(
        "Figure 3: TED's attention on chit-chat when the task resumes", ["method", "weight"], rows
    )


def _costs(results: Results) -> Table:
    return Table(
        "Training on all uncooperative stories",
        ["policy", "stories", "method", "seconds", "epochs", f"epochs to {GOAL:.0%} of test steps"],
        [
            [
                point.policy,
                point.training,
                _METHODS[point.method],
                spread([run["seconds"] for run in runs], 1),
                spread([run["epochs"] for run in runs], 1),
                epochs_to(GOAL, [run["curve"] for run in runs]),
            ]
            for point, runs in results.items()
            if point.size == SIZES[-1]
        ],
        "Beyond the paper, an epoch also holds variations of the stories.",
    )
