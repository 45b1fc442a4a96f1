"""Figures 2 and 3 of Dialogue Transformers, as PNG images."""

from __future__ import annotations

import io
from typing import Any, Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ted_policy.experiments.next_action.jobs import deviation

Curve = Mapping[int, Sequence[float]]  # training stories -> one score for each seed


def learning_curves(
    panels: Mapping[str, Mapping[str, Curve]], policies: Sequence[str], tested: int
) -> bytes:
    rows = (len(panels) + 1) // 2
    figure = Figure(figsize=(11, 4 * rows), constrained_layout=True)
    for number, (title, curves) in enumerate(panels.items(), 1):
        axes = figure.add_subplot(rows, 2, number)
        for policy, curve in curves.items():
            sizes, colour = sorted(curve), f"C{policies.index(policy)}"
            means = np.array([np.mean(curve[size]) for size in sizes])
            deviations = np.array([deviation(curve[size]) for size in sizes])
            axes.plot(sizes, means, "o-", color=colour, label=policy, clip_on=False)
            axes.fill_between(sizes, means - deviations, means + deviations, fc=colour, alpha=0.2)
        axes.set(title=title, xlabel="training stories", ylim=(0, tested))
        axes.set_ylabel(f"test stories right, of {tested}")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.grid(alpha=0.3)
        axes.legend()
    return _png(figure)


def attention_map(attention: Mapping[str, Any]) -> bytes:
    steps = [
        predicted if predicted == expected else f"{predicted} (should be {expected})"
        for predicted, expected in zip(attention["predicted"], attention["expected"])
    ]
    side = 4 + 0.2 * len(steps)
    figure = Figure(figsize=(side + 2, side), constrained_layout=True)
    axes = figure.subplots()
    image = axes.imshow(attention["weights"], cmap="Blues", vmin=0, aspect="auto")
    style = {"fontsize": 8, "parse_math": False}  # a "$" in a name stays text
    axes.set_xticks(range(len(attention["states"])), attention["states"], rotation=90, **style)
    axes.set_yticks(range(len(steps)), steps, **style)
    axes.set(title="TED's attention", xlabel="dialogue history", ylabel="predicted action")
    figure.colorbar(image, label="weight, mean over heads", shrink=0.6)
    return _png(figure)


def _png(figure: Figure) -> bytes:
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=110)
    return image.getvalue()
