"""What a policy's confidence is worth: calibration, and the effect of a fallback threshold."""

from __future__ import annotations

import io
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from statistics import mean
from typing import Iterable, Sequence

from ted_policy.support.files import write_file
from ted_policy.tools.evaluate.scoring import share
from ted_policy.tools.results import StepResult

BINS = 10
THRESHOLDS = tuple(tenths / 10 for tenths in range(10))


@dataclass(frozen=True)
class ConfidenceBin:
    """The steps in one range of confidence, and how often they were right."""

    lower: float
    steps: int
    confidence: float
    accuracy: float


@dataclass(frozen=True)
class ThresholdRow:
    """What one fallback threshold would do to the replayed steps."""

    threshold: float
    coverage: float  # share of the steps on which the policy acts
    error: float  # share of those actions that are wrong
    wrong_actions: int
    fallbacks: int
    needless_fallbacks: int  # the policy's choice was right


def reliability(steps: Iterable[StepResult]) -> list[ConfidenceBin]:
    """Return the learned policy's choices in bins of equal width. Empty bins are left out."""
    members = defaultdict(list)
    for confidence, is_right in _outcomes(steps):
        members[min(int(confidence * BINS), BINS - 1)].append((confidence, float(is_right)))
    return [
        ConfidenceBin(index / BINS, len(outcomes), *map(mean, zip(*outcomes)))
        for index, outcomes in sorted(members.items())
    ]


def expected_calibration_error(steps: Iterable[StepResult]) -> float | None:
    """Return the mean gap between confidence and accuracy, or None if no learned policy decided."""
    bins = reliability(steps)
    gaps = sum(row.steps * abs(row.confidence - row.accuracy) for row in bins)
    return gaps / sum(row.steps for row in bins) if bins else None


def threshold_table(
    steps: Iterable[StepResult], thresholds: Iterable[float] = THRESHOLDS
) -> list[ThresholdRow]:
    """Return what each fallback threshold would do to the steps left to the learned policy."""
    outcomes = _outcomes(steps)
    right = sum(is_right for _, is_right in outcomes)
    rows = []
    for threshold in thresholds if outcomes else ():
        # Rasa's fallback wins a tie.
        acted = [is_right for confidence, is_right in outcomes if confidence > threshold]
        wrong = acted.count(False)
        rows.append(
            ThresholdRow(
                threshold,
                coverage=len(acted) / len(outcomes),
                error=share(wrong, len(acted)),
                wrong_actions=wrong,
                fallbacks=len(outcomes) - len(acted),
                needless_fallbacks=right - sum(acted),
            )
        )
    return rows


def plot_reliability(steps: Sequence[StepResult], path: Path) -> None:
    """Save a plot of accuracy against confidence, above the number of steps in each bin."""
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator

    bins = reliability(steps)
    figure = Figure(figsize=(5, 6), constrained_layout=True)
    curve, counts = figure.subplots(2, sharex=True, gridspec_kw={"height_ratios": [3, 1]})
    curve.plot([0, 1], [0, 1], "--", color="grey", label="perfectly calibrated")
    curve.plot([b.confidence for b in bins], [b.accuracy for b in bins], "o-", label="this model")
    title = f"Expected calibration error: {expected_calibration_error(steps):.3f}"
    curve.set(title=title, ylabel="Share of choices that are right")
    curve.legend(loc="best")
    bars = counts.bar(
        [b.lower for b in bins], [b.steps for b in bins], 1 / BINS, align="edge", edgecolor="white"
    )
    counts.bar_label(bars, fontsize=8)
    counts.margins(y=0.2)
    counts.yaxis.set_major_locator(MaxNLocator(3, integer=True))
    counts.set(xlabel="Confidence", ylabel="Steps")
    image = io.BytesIO()
    figure.savefig(image, format=path.suffix[1:].lower(), dpi=120)
    write_file(path, image.getvalue())


def _outcomes(steps: Iterable[StepResult]) -> list[tuple[float, bool]]:
    return [(s.learned.confidence, s.learned.action == s.expected) for s in steps if s.learned]
