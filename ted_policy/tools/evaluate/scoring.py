"""Scores of predicted actions. Plain data in, plain data out: no Rasa and no archives."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Iterable, Mapping, Sequence

from ted_policy.errors import InputError
from ted_policy.stories.states import LISTEN
from ted_policy.support.files import read_json
from ted_policy.tools.results import StepResult, StoryResult, all_steps


@dataclass(frozen=True)
class ActionScore:
    action: str
    steps: int
    precision: float
    recall: float
    f1: float


@dataclass(frozen=True)
class Scores:
    """Counts and rates over all the replayed stories."""

    stories: int
    stories_right: int
    steps: int
    steps_right: int
    wrong_actions: int
    fallbacks: int  # steps = steps_right + wrong_actions + fallbacks
    story_accuracy: float
    accuracy: float
    f1: float  # weighted over all actions, as `rasa test core` counts it
    f1_without_listen: float  # as the authors of Dialogue Transformers count it


def score(stories: Sequence[StoryResult]) -> Scores:
    """Return the counts, accuracies and F1 scores of the replayed stories."""
    steps = all_steps(stories)
    stories_right = sum(story.is_right for story in stories)
    right = sum(step.is_right for step in steps)
    fallbacks = sum(step.fell_back and not step.is_right for step in steps)
    actions = action_scores(steps)
    return Scores(
        stories=len(stories),
        stories_right=stories_right,
        steps=len(steps),
        steps_right=right,
        wrong_actions=len(steps) - right - fallbacks,
        fallbacks=fallbacks,
        story_accuracy=share(stories_right, len(stories)),
        accuracy=share(right, len(steps)),
        f1=_weighted_f1(actions),
        # Only the label leaves the average. Its steps stay, so acting when the bot should
        # listen still costs precision.
        f1_without_listen=_weighted_f1([row for row in actions if row.action != LISTEN]),
    )


def action_scores(steps: Sequence[StepResult]) -> list[ActionScore]:
    """Return precision, recall and F1 for each expected action, the commonest first."""
    predicted = Counter(step.predicted for step in steps)
    right = Counter(step.expected for step in steps if step.is_right)
    return [
        ActionScore(
            action,
            count,
            precision=share(right[action], predicted[action]),
            recall=share(right[action], count),
            f1=share(2 * right[action], predicted[action] + count),
        )
        for action, count in Counter(step.expected for step in steps).most_common()
    ]


def confusions(steps: Iterable[StepResult]) -> list[tuple[str, str, int]]:
    """Return (expected, predicted, count) for the wrong steps, the commonest first."""
    pairs = Counter((step.expected, step.predicted) for step in steps if not step.is_right)
    return [(expected, predicted, count) for (expected, predicted), count in pairs.most_common()]


def relabel(stories: Iterable[StoryResult], labels: Mapping[str, str]) -> list[StoryResult]:
    """Put labels in the place of bot texts, so that two texts with one label count as equal."""

    def label(action: str) -> str:
        return labels.get(action, action)

    def relabel_step(step: StepResult) -> StepResult:
        learned = step.learned and replace(step.learned, action=label(step.learned.action))
        return replace(
            step, expected=label(step.expected), predicted=label(step.predicted), learned=learned
        )

    return [replace(story, steps=list(map(relabel_step, story.steps))) for story in stories]


def read_label_map(path: Path) -> dict[str, str]:
    labels = read_json(path)
    if not isinstance(labels, dict):
        raise InputError(f"{path}: a label map is one JSON object, from bot text to label.")
    for text, label in labels.items():
        if not isinstance(label, str):
            raise InputError(f"{path}: the label of '{text}' is not a string.")
    return labels


def share(part: float, whole: float) -> float:
    """Return `part / whole`, or 0 if `whole` is 0."""
    return part / whole if whole else 0.0


def _weighted_f1(actions: Sequence[ActionScore]) -> float:
    return share(sum(row.f1 * row.steps for row in actions), sum(row.steps for row in actions))
