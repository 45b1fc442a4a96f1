"""The policy benchmark's records as Markdown tables."""

from __future__ import annotations

from statistics import mean
from typing import Any, Iterator, Sequence

from benchmarks.harness.trained import Run, TrainedRuns
from benchmarks.policy_rows import Row
from ted_policy.support.wording import markdown_table

HEADER = ["Bot", "Measure", "Stock", "Ours", "Ratio"]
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
    yield _speed("policy", [store.policy_seconds(run) for run in runs], "s")
    for title, ours in zip(("`rasa train core`", "ours by `ted-policy train core`"), row.ours):
        seconds = [store.timing(run, "training", "command_seconds") for run in (runs[0], ours)]
        yield _speed(title, seconds, "s")


def _pass(row: Row, store: TrainedRuns) -> Iterator[list[str]]:
    yield _speed("one pass", [store.timing(r, "seconds_per_pass") for r in _pair(row)], "s")


def _prediction(row: Row, store: TrainedRuns) -> Iterator[list[str]]:
    def medians(key: str) -> list[float | None]:
        return [store.value(run, "latency", key) for run in _pair(row)]

    yield _speed("tracker to probabilities", medians("prediction_seconds"), "ms")
    yield _speed("Rasa's state replay by itself", medians("state_replay_seconds"), "ms")


def _loading(row: Row, store: TrainedRuns) -> Iterator[list[str]]:
    seconds = [store.value(run, "latency", "load_seconds") for run in _pair(row)]
    yield _speed("load and first prediction", seconds, "s")


def _memory(row: Row, store: TrainedRuns) -> Iterator[list[str]]:
    runs = [*_pair(row), *row.baseline]
    *peaks, baseline = (store.value(run, "training", "peak_megabytes") for run in runs)
    stock, ours = (peak - baseline if peak and baseline else None for peak in peaks)
    yield [
        f"above MemoizationPolicy's {baseline:.0f} MB" if baseline else "above MemoizationPolicy's",
        *(_cell(extra, "{:.0f} MB") for extra in (stock, ours)),
        _ratio(stock, ours),
    ]


def _accuracy(row: Row, store: TrainedRuns) -> Iterator[list[str]]:
    if row.bot == "redp":
        yield from _corpus_score(row, store, "stories_right", "test stories right, of 30", "{:g}")
    elif row.bot == "multiwoz":
        yield from _corpus_score(row, store, "accuracy", "accuracy", "{:.3f}")
        yield from _corpus_score(row, store, "f1_without_listen", "weighted F1", "{:.3f}")
    else:
        layout = "{0[stories_right]}/{0[stories]} stories, {0[steps_right]}/{0[steps]} actions"
        for ensemble, title in ("ensemble", "own ensemble"), ("without_memoization", "rules only"):
            for ours in row.ours:
                augmentation = 50 if ours.augmentation is None else ours.augmentation
                scores = [store.value(run, "scores", ensemble) for run in (row.stock[0], ours)]
                cells = [_cell(score, layout) for score in scores]
                yield [f"{title}, ours at augmentation {augmentation}", *cells, ""]


def _corpus_score(
    row: Row, store: TrainedRuns, key: str, title: str, layout: str
) -> Iterator[list[str]]:
    seeds = [store.value(run, "scores", "ensemble", key) for run in row.ours]
    ours = None if None in seeds else mean(seeds)
    shown = _cell(ours, layout)
    if ours is not None and len(seeds) > 1:
        shown += f" (mean of {', '.join(map(layout.format, seeds))})"
    for run in dict.fromkeys(row.stock):
        stock = store.value(run, "scores", "ensemble", key)
        yield [f"{title}; stock at {run.epochs} epochs", _cell(stock, layout), shown, ""]


def _speed(title: str, seconds: Sequence[float | None], unit: str) -> list[str]:
    factor = 1000 if unit == "ms" else 1
    cells = [_cell(value and value * factor, f"{{:.2f}} {unit}") for value in seconds]
    return [title, *cells, _ratio(*seconds)]


def _ratio(stock: float | None, ours: float | None) -> str:
    return f"{stock / ours:.1f}x" if stock and ours else ""


def _pair(row: Row) -> tuple[Run, Run]:
    return row.stock[0], row.ours[0]


def _cell(value: Any, layout: str) -> str:
    return MISSING if value is None else layout.format(value)


_TABLES = {
    "training": ("Training time", _training),
    "pass": ("Time per pass over the data", _pass),
    "prediction": ("One prediction, median", _prediction),
    "loading": ("Loading", _loading),
    "memory": ("Peak memory of `rasa train core`", _memory),
    "accuracy": ("Accuracy", _accuracy),
}
