"""Contests of the default policy and a baseline on the same steps: their runs and measures."""

from __future__ import annotations

from typing import Any, Collection, Mapping, Sequence

from ted_policy.corpora.project.writing import TRAIN_FILE
from ted_policy.errors import InputError, nearest
from ted_policy.experiments.next_action.jobs import (
    QUICK_STORIES,
    Converted,
    spread,
    train_and_score,
)
from ted_policy.experiments.next_action.pinned import POLICY, QUICK_EPOCHS
from ted_policy.support.fingerprints import code_fingerprint, fingerprint
from ted_policy.support.sweeps import Job
from ted_policy.tools.evaluate.confidence import expected_calibration_error
from ted_policy.tools.results import Choice, StepResult

DRAWS = 3
CONFIDENCE_HEADER = ("AUROC", "calibration error")

_NO_PROBABILITIES = ("linear SVM", "nearest edge")


def chosen(only: Sequence[str], known: Collection[str], what: str) -> list[str]:
    """Return the names in `known` that `only` has, or all if it is empty."""
    for name in only:
        if name not in known:
            raise InputError(f"There is no {what} '{name}'. Did you mean '{nearest(name, known)}'?")
    return [name for name in known if not only or name in only]


def contestants(baseline: str, model: str | None) -> list[str]:
    return {"policy": [POLICY], "baseline": [baseline], None: [POLICY, baseline]}[model]


def draw_numbers(draws: int, quick: bool) -> list[int]:
    if draws < 1:
        raise InputError(f"The number of draws must be at least 1, not {draws}.")
    return [1] if quick else list(range(1, draws + 1))


def entry(
    name: str,
    data: Converted,
    model: str,
    size: int | None,
    draw: int | None,
    tests: Mapping[str, str],
    unscored: Sequence[str] = (),
    encoder: str | None = None,
) -> Job:
    """Return a run on a draw of `size` training stories, or on all.

    Steps of `unscored` do not count. `encoder` names a sentence encoder for the policy.
    """
    data.check_has([TRAIN_FILE, *tests.values()])
    config = {"max_epochs": QUICK_EPOCHS} if data.quick and model == POLICY else {}
    settings = {
        "digest": data.digest,
        "model": model,
        "size": size,
        "draw": draw,
        "tests": tests,
        "unscored": unscored,
        "limit": QUICK_STORIES if data.quick else None,
        "config": config,
    }
    if model == POLICY:  # nothing is pinned, so its code and its pipeline decide the result
        settings["version"] = [code_fingerprint(), fingerprint(data.folder / "config.yml")]
        settings["encoder"] = encoder
        if draw and not size:  # the same stories each time, so draws differ by their seed
            config["random_seed"] = draw - 1
    name = f"{name}/{model}/{f'{size} dialogues' if size else 'all'}/draw {draw or 1}"
    return Job(name, train_and_score, {**settings, "is_contest": True}, {"folder": data.folder})


def confidence_cells(model: str, draws: Sequence[Sequence[Any]]) -> list[str]:
    """Return AUROC and calibration error. Each draw is a list of [story, is right, confidence]."""
    from sklearn.metrics import roc_auc_score

    areas, errors = [], []
    for steps in filter(None, draws):
        _, right, confidences = zip(*steps)
        if len(set(right)) > 1:
            areas.append(roc_auc_score(right, confidences))
        if model not in _NO_PROBABILITIES:
            judged = (StepResult("True", "", learned=Choice(str(r), c)) for _, r, c in steps)
            errors.append(expected_calibration_error(judged) or 0.0)
    return [spread(values) if values else "-" for values in (areas, errors)]


def without_steps(results: Mapping[str, Any]) -> dict[str, Any]:
    """Return the results without their steps, which stay in the files of the runs."""
    return {name: {k: v for k, v in run.items() if k != "steps"} for name, run in results.items()}
