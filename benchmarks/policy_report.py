"""The policy benchmark's records as Markdown tables, beside their targets."""

from __future__ import annotations

from statistics import mean
from typing import Any, Iterator, Sequence

from benchmarks.policy_rows import Row
from benchmarks.policy_runs import CORPUS_KEYS, Run, TrainedRuns
from ted_policy.support.tables import markdown_table

HEADER = ["Bot", "Measure", "Stock", "Ours", "Ratio", "Target", "Met"]
MISSING = "not run"


def report(rows: Sequence[Row], store: TrainedRuns) -> str:
    tables = []
    for kind, (title, lines_of) in _TABLES.items():
        chosen = [row for row in rows if row.kind == kind]
        lines = [[row.bot, *line] for row in chosen for line in lines_of(row, store)]
        if lines:
            tables.append(f"### {title}\n\n{markdown_table(HEADER, lines)}")
    return "\n\n".join(tables)


def _training(row: Row, store: TrainedRuns) -> Iterator[list[str]]:
    runs = _pair(row)
    policy = [store.policy_seconds(run) for run in runs]
    yield _speed("policy", policy, "s", target=30 if row.bot in CORPUS_KEYS else 10)
    yield _speed(
        "whole command", [store.timing(r, "training", "command_seconds") for r in runs], "s"
    )


def _pass(row: Row, store: TrainedRuns) -> Iterator[list[str]]:
    yield _speed("one pass", [store.timing(r, "seconds_per_pass") for r in _pair(row)], "s", 10)


def _prediction(row: Row, store: TrainedRuns) -> Iterator[list[str]]:
    def medians(key: str) -> list[float | None]:
        return [store.value(run, "latency", key) for run in _pair(row)]

    yield _speed("tracker to probabilities", medians("prediction_seconds"), "ms", target=4)
    yield _speed("Rasa's state replay by itself", medians("state_replay_seconds"), "ms")


def _loading(row: Row, store: TrainedRuns) -> Iterator[list[str]]:
    seconds = [store.value(run, "latency", "load_seconds") for run in _pair(row)]
    yield _speed("load and first prediction", seconds, "s", target=10)


def _memory(row: Row, store: TrainedRuns) -> Iterator[list[str]]:
    runs = [*_pair(row), *row.baseline]
    *peaks, baseline = (store.value(run, "training", "peak_megabytes") for run in runs)
    stock, ours = (peak - baseline if peak and baseline else None for peak in peaks)
    ratio = ours / stock if stock and ours is not None else None
    yield [
        f"above MemoizationPolicy's {baseline:.0f} MB" if baseline else "above MemoizationPolicy's",
        *(_cell(extra, "{:.0f} MB") for extra in (stock, ours)),
        "" if ratio is None else f"{ratio:.2f}",
        "at most 0.5",
        "" if ratio is None else _met(ratio <= 0.5),
    ]


def _accuracy(row: Row, store: TrainedRuns) -> Iterator[list[str]]:
    if row.bot == "redp":
        yield from _corpus_score(row, store, "stories_right", "test stories right, of 30", 29)
    elif row.bot == "multiwoz":
        yield from _corpus_score(row, store, "accuracy", "accuracy", 0.75)
        yield from _corpus_score(row, store, "f1_without_listen", "weighted F1", 0.65)
    else:
        for ensemble, title in ("ensemble", "own ensemble"), ("without_memoization", "rules only"):
            for ours in row.ours:
                augmentation = 50 if ours.augmentation is None else ours.augmentation
                scores = [store.value(run, "scores", ensemble) for run in (row.stock[0], ours)]
                yield _own_tests(f"{title}, ours at augmentation {augmentation}", *scores)


def _calibration(row: Row, store: TrainedRuns) -> Iterator[list[str]]:
    titles = {"error": ("expected calibration error", 0.03), "fallbacks": ("share under 0.3", 0.01)}
    for key, (title, most) in titles.items():
        stock, ours = (store.value(run, "calibration", key) for run in _pair(row))
        cells = (_cell(value, "{:.3f}") for value in (stock, ours))
        yield [title, *cells, "", f"at most {most}", "" if ours is None else _met(ours <= most)]


def _corpus_score(
    row: Row, store: TrainedRuns, key: str, title: str, target: float
) -> Iterator[list[str]]:
    layout = "{:.3f}" if target < 1 else "{:g}"
    seeds = [store.value(run, "scores", "ensemble", key) for run in row.ours]
    ours = None if None in seeds else mean(seeds)
    shown = _cell(ours, layout)
    if ours is not None and len(seeds) > 1:
        shown += f" (mean of {', '.join(map(layout.format, seeds))})"
    for run in dict.fromkeys(row.stock):
        stock = store.value(run, "scores", "ensemble", key)
        line = [f"{title}; stock at {run.epochs} epochs", _cell(stock, layout), shown, ""]
        if run != row.stock[0]:
            yield [*line, "", ""]
            continue
        met = "" if ours is None or stock is None else _met(ours >= max(target, stock))
        yield [*line, f"{target:g}, and no worse", met]


def _own_tests(title: str, stock: dict[str, int] | None, ours: dict[str, int] | None) -> list[str]:
    layout = "{0[stories_right]}/{0[stories]} stories, {0[steps_right]}/{0[steps]} actions"
    met = _met(ours["stories_right"] >= stock["stories_right"]) if stock and ours else ""
    return [title, _cell(stock, layout), _cell(ours, layout), "", "no fewer stories", met]


def _speed(
    title: str, seconds: Sequence[float | None], unit: str, target: int | None = None
) -> list[str]:
    stock, ours = seconds
    factor = 1000 if unit == "ms" else 1
    ratio = stock / ours if stock and ours else None
    return [
        title,
        *(_cell(value and value * factor, f"{{:.2f}} {unit}") for value in seconds),
        f"{ratio:.1f}x" if ratio else "",
        f"{target}x" if target else "",
        _met(ratio >= target) if ratio and target else "",
    ]


def _pair(row: Row) -> tuple[Run, Run]:
    return row.stock[0], row.ours[0]


def _cell(value: Any, layout: str) -> str:
    return MISSING if value is None else layout.format(value)


def _met(is_met: bool) -> str:
    return "yes" if is_met else "NO"


_TABLES = {
    "training": ("Training time", _training),
    "pass": ("Time per pass over the data", _pass),
    "prediction": ("One prediction, median", _prediction),
    "loading": ("Loading", _loading),
    "memory": ("Peak memory of `rasa train core`", _memory),
    "accuracy": ("Accuracy", _accuracy),
    "calibration": ("Confidence", _calibration),
}
