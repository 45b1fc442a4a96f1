"""The rows of the policy benchmark: which runs each needs, and what it measures on them."""

from __future__ import annotations

import re
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Sequence

from benchmarks.harness.trained import (
    CORPUS_KEYS,
    MEMOIZATION,
    OURS,
    STOCK,
    ByOurCommand,
    Run,
    TrainedRuns,
)
from ted_policy.support.files import read_text
from ted_policy.tools.evaluate.scoring import score

BOTS = ("redp", "multiwoz", "sara", "financial-demo", "helpdesk-assistant")
KINDS = ("training", "pass", "prediction", "loading", "memory", "accuracy")
TIMED_KINDS = KINDS[:4]


@dataclass(frozen=True)
class Row:
    bot: str
    kind: str
    stock: Sequence[Run]  # the first is the peer in the timed rows
    ours: Sequence[Run]
    baseline: Sequence[Run] = ()

    def measure(self, store: TrainedRuns) -> None:
        """Stock, then ours, back to back."""
        for run in (*self.stock, *self.ours, *self.baseline):
            store.train(run, timed=self.kind in ("training", "pass"))
            if self.kind in _MEASUREMENTS:
                store.measure(run, *_MEASUREMENTS[self.kind])


def all_rows(stock_epochs: int | None = None) -> list[Row]:
    def stock(bot: str, epochs: int = 100) -> Run:
        return Run(bot, STOCK, stock_epochs or (epochs if bot in CORPUS_KEYS else None), seed=0)

    rows = []
    for bot in BOTS:
        ours = Run(bot, OURS, seed=0)
        pair = ([stock(bot)], [ours])
        if bot != "helpdesk-assistant":
            rows.append(Row(bot, "training", [stock(bot)], [ours, ByOurCommand(bot, OURS, seed=0)]))
        if bot in CORPUS_KEYS:
            rows.append(Row(bot, "pass", *pair))
            rows.append(Row(bot, "memory", *pair, baseline=[Run(bot, MEMOIZATION)]))
            seeds = [Run(bot, OURS, seed=seed) for seed in range(5 if bot == "redp" else 1)]
            rows.append(Row(bot, "accuracy", [stock(bot, n) for n in (100, 30, 10)], seeds))
        else:
            unaugmented = Run(bot, OURS, seed=0, augmentation=0)
            rows.append(Row(bot, "accuracy", [stock(bot)], [ours, unaugmented]))
        if bot in ("redp", "sara"):
            rows += [Row(bot, "prediction", *pair), Row(bot, "loading", *pair)]
    return rows


def seconds_per_pass(run: Run, archive: Path, bot: Path) -> float:
    """The training loop's time over its epochs, without featurizing and saving."""
    if run.policy == STOCK:
        log = read_text(archive.with_name("training.log"))
        clocks = dict(re.findall(r"Epochs: +\d+%.*? (\d+)/\d+ \[([\d:]+)<", log))
        # Its first epoch is mostly tracing, and is left out if there are more. Ours counts all.
        epochs = max(map(int, clocks))
        first, whole = _seconds(clocks["1"]), _seconds(clocks[str(epochs)])
        return (whole - first) / (epochs - 1) if epochs > 1 else first

    from ted_policy.rasa_io.archives import load_model

    return load_model(archive).policies[0].policy.summary.seconds_per_epoch


def _seconds(clock: str) -> int:
    return sum(int(part) * 60**power for power, part in enumerate(clock.split(":")[::-1]))


def _latency(run: Run, archive: Path, bot: Path) -> dict[str, float]:
    from ted_policy.tools.evaluate.latency import measure_latency

    return asdict(measure_latency(archive, bot / "tests", bot))


def _scores(run: Run, archive: Path, bot: Path) -> dict[str, Any]:
    from ted_policy.rasa_io.loading import load_domain
    from ted_policy.rasa_io.testing_stories import read_test_stories
    from ted_policy.tools.evaluate.compare import score_archive

    results = score_archive(
        archive, read_test_stories(bot / "tests", load_domain(bot / "domain.yml"))
    )
    bare = results.stories_without_memoization or results.stories
    return {"ensemble": asdict(score(results.stories)), "without_memoization": asdict(score(bare))}


_MEASUREMENTS = {
    "pass": ("seconds_per_pass", seconds_per_pass),
    "prediction": ("latency", _latency),
    "loading": ("latency", _latency),
    "accuracy": ("scores", _scores),
}
