"""What a worker does in a contest: train the default policy or a baseline, and score each step."""

from __future__ import annotations

import random
import time
from functools import partial
from pathlib import Path
from typing import Any, Callable, Mapping, Sequence

from ted_policy.experiments.next_action import linear
from ted_policy.experiments.next_action.contests import POLICY
from ted_policy.experiments.next_action.datasets import (
    read_labels,
    read_split,
    scored_positions,
    summarise,
)
from ted_policy.experiments.next_action.jobs import TRAIN_FILE
from ted_policy.stories.states import Story
from ted_policy.tools.evaluate.scoring import relabel
from ted_policy.tools.results import Choice, StepResult, StoryResult

_BASELINES: dict[str, Callable[[Sequence[linear.Example]], linear.Chooser]] = {
    "logistic regression": linear.logistic_regression,
    "linear SVM": linear.linear_svm,
    "TF-IDF regression": linear.text_regression,
    "TF-IDF regression with earlier actions": partial(linear.text_regression, with_earlier=True),
    "nearest edge": linear.nearest_edge,
}


def compete(
    folder: Path,
    digest: str,
    model: str,
    size: int | None,
    draw: int | None,
    tests: Mapping[str, str],
    unscored: Sequence[str],
    limit: int | None,
    config: Mapping[str, Any],
) -> dict[str, Any]:
    """The arguments are those of `contests.entry`."""
    read = partial(read_split, folder, digest=digest, limit=limit)
    stories, labels = list(read(TRAIN_FILE).stories), read_labels(folder)
    if draw is not None:  # a smaller draw lies within each larger one
        random.Random(draw).shuffle(stories)
    stories = stories[:size]
    held_out = {name: read(file).stories for name, file in tests.items()}
    result: dict[str, Any] = {"training_stories": len(stories), "scores": {}, "steps": {}}

    def places(part: Sequence[Story]) -> list[tuple[Story, int]]:
        return [(s, p) for s in part for p in scored_positions(s) if s.labels[p] not in unscored]

    choose: Callable[[Sequence[tuple[Story, int]]], list[Choice]]
    if model == POLICY:
        from ted_policy.experiments.next_action import default_policy  # loads TensorFlow

        tested = [story for part in held_out.values() for story in part]
        texts = read(TRAIN_FILE).bot_texts
        learned, nlu = default_policy.train_default(folder, digest, stories, tested, texts, config)
        result.update(seconds=learned.summary.seconds, epochs=learned.summary.epochs)
        choose = partial(default_policy.choose, learned, nlu, unscored=unscored)
    else:
        started = time.perf_counter()
        examples = [
            (story.states[: p + 1], labels.get(action, action), number)
            for number, story in enumerate(stories)
            for _, p in places([story])
            for action in [str(story.labels[p])]
        ]
        chooser = _BASELINES[model](examples)
        result.update(seconds=time.perf_counter() - started)

        def choose(at: Sequence[tuple[Story, int]]) -> list[Choice]:
            return chooser([story.states[: p + 1] for story, p in at]) if at else []

    for name, part in held_out.items():
        outcome = relabel(_outcome(places(part), choose(places(part))), labels)
        result["scores"][name] = summarise(outcome)
        result["steps"][name] = [
            [story.name, step.is_right, round(step.confidence, 6)]
            for story in outcome
            for step in story.steps
        ]
    return result


def _outcome(places: Sequence[tuple[Story, int]], choices: Sequence[Choice]) -> list[StoryResult]:
    steps: dict[tuple[int, str], list[StepResult]] = {}
    for (story, position), choice in zip(places, choices):
        step = StepResult(str(story.labels[position]), choice.action, choice.confidence)
        steps.setdefault((id(story), story.name), []).append(step)
    return [StoryResult(name, own) for (_, name), own in steps.items()]
