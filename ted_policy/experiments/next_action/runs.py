"""What a worker does for a next-action experiment: train one model and score it."""

from __future__ import annotations

import random
import time
from functools import partial
from pathlib import Path
from typing import Any, Collection, Mapping, Sequence

import ted_policy
from ted_policy.corpora.project.writing import TRAIN_FILE
from ted_policy.experiments.next_action.baselines import BASELINES, Chooser, fit_baseline
from ted_policy.experiments.next_action.datasets import (
    BagOfWords,
    read_labels,
    read_split,
    scored_positions,
    scored_steps,
    summarise,
)
from ted_policy.experiments.next_action.default_policy import choose_as_served, train_default
from ted_policy.experiments.next_action.pinned import POLICIES, POLICY
from ted_policy.next_action.data import TrainingData
from ted_policy.next_action.predictor import Predictor
from ted_policy.next_action.settings import parse_settings
from ted_policy.next_action.training.train import train_model
from ted_policy.stories.states import LISTEN, State, Story
from ted_policy.tools.evaluate.scoring import relabel, score
from ted_policy.tools.results import Choice, StepResult, StoryResult

WORDS = BagOfWords()


def perform(
    folder: Path,
    digest: str,
    model: str,
    settings: Mapping[str, Any],
    train: Mapping[str, float],
    tests: Mapping[str, str],
    limit: int | None,
    curve: bool = False,
    example: str | None = None,
    attention: str | None = None,
) -> dict[str, Any]:
    """Train one model, and return its scores. `Converted.job` explains the arguments."""
    read = partial(read_split, folder, digest=digest, limit=limit)
    seed, labels = settings.get("random_seed", 0), read_labels(folder)
    stories = [s for file, part in train.items() for s in thin(read(file).stories, part, seed)]
    held_out = {name: read(file).stories for name, file in tests.items()}
    result: dict[str, Any] = {"training_stories": len(stories)}
    if model in BASELINES:
        choose = fit_baseline(model, stories, labels)
        outcomes = {name: _outcome(part, choose) for name, part in held_out.items()}
    else:
        texts = frozenset().union(*(read(file).bot_texts for file in train))
        data = TrainingData(stories, bot_texts=texts, nlu=WORDS)
        predictor = _train(model, settings, data, held_out["test"] if curve else [], result)
        outcomes = {name: _predict(predictor, part) for name, part in held_out.items()}
        if attention:
            result["attention"] = _attention(predictor, read(attention).stories)
    if example:
        result["example"] = _example(outcomes["test"], example, labels)
    result["scores"] = {name: summarise(relabel(part, labels)) for name, part in outcomes.items()}
    return result


def thin(stories: Sequence[Story], part: float, seed: int) -> list[Story]:
    """Return a seeded share of the stories. With one seed, a smaller share lies within a larger."""
    shuffled = list(stories)
    random.Random(seed).shuffle(shuffled)
    return shuffled[: round(part * len(stories))]


def _train(
    model: str,
    config: Mapping[str, Any],
    data: TrainingData,
    watched: Sequence[Story],
    result: dict[str, Any],
) -> Predictor:
    """Return a trained predictor, and note its time, epochs and learning curve in `result`.

    `watched` is scored after each epoch, off the clock. It has no say in when to stop.
    """
    policy = getattr(ted_policy, POLICIES[model][0])
    settings = parse_settings(policy.settings_class, config)
    accuracies: list[float] = []
    pauses: list[float] = []

    def watch(predictor: Predictor) -> None:
        paused = time.perf_counter()
        accuracies.append(score(_predict(predictor, watched)).accuracy)
        pauses.append(time.perf_counter() - paused)

    build = partial(policy.build_encoder, settings)
    learned = train_model(data, settings, build, after_epoch=watch if watched else None)
    summary = learned.summary
    result.update(seconds=summary.seconds - sum(pauses), epochs=summary.epochs, curve=accuracies)
    return learned.predictor


def _predict(predictor: Predictor, stories: Sequence[Story]) -> list[StoryResult]:
    scored = predictor.score([(story.states, scored_positions(story)) for story in stories], WORDS)
    return _outcome(
        stories, lambda _: [Choice(predictor.labels[s.argmax()], 1.0) for s, _ in scored]
    )


def _outcome(
    stories: Sequence[Story], choose: Chooser, unscored: Collection[str] = ()
) -> list[StoryResult]:
    """Return the choice at each scored step of the stories, beside the right action."""
    steps = scored_steps(stories, unscored)
    results: dict[int, list[StepResult]] = {}
    for step, choice in zip(steps, choose(steps) if steps else ()):
        result = StepResult(
            step.action, choice.action, choice.confidence, after=_message(step.state)
        )
        results.setdefault(id(step.story), []).append(result)
    return [StoryResult(s.name, results[id(s)]) for s in stories if id(s) in results]


def _message(state: State) -> str:
    entities = f"({', '.join(state.entities)})" if state.entities else ""
    return state.text or state.intent + entities


def _example(
    outcome: Sequence[StoryResult], name: str, labels: Mapping[str, str]
) -> dict[str, Any]:
    """Return the story of that name, or else the first, turn by turn."""

    def shown(action: str) -> str:
        return f"{action} [{labels[action]}]" if action in labels else action

    story = next((story for story in outcome if name in story.name), outcome[0])
    turns: list[dict[str, Any]] = []
    for step in story.steps:
        if step.after or not turns:
            turns.append({"user": step.after, "expected": [], "predicted": []})
        if not step.expected == step.predicted == LISTEN:
            turns[-1]["expected"].append(shown(step.expected))
            turns[-1]["predicted"].append(shown(step.predicted))
    return {"name": story.name, "turns": turns}


def _attention(predictor: Predictor, stories: Sequence[Story]) -> dict[str, Any]:
    """Return the longest story's attention: a row for each step, and a column for each state."""
    story = max(stories, key=lambda story: len(story.states))
    positions, width = scored_positions(story), len(story.states)
    weights, predicted = [], []
    for position, (scores, seen) in zip(
        positions, predictor.score([(story.states, positions)], WORDS)
    ):
        weights.append(
            [0.0] * (position + 1 - len(seen)) + seen.tolist() + [0.0] * (width - position - 1)
        )
        predicted.append(predictor.labels[scores.argmax()])
    return {
        "story": story.name,
        "states": [
            f"user: {_message(state)}" if state.follows_message else state.action or "(start)"
            for state in story.states
        ],
        "expected": [story.labels[position] for position in positions],
        "predicted": predicted,
        "weights": weights,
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
    encoder: str | None = None,
) -> dict[str, Any]:
    """Train one contestant, and return its scores. `contests.entry` explains the arguments."""
    read = partial(read_split, folder, digest=digest, limit=limit)
    stories, labels = list(read(TRAIN_FILE).stories), read_labels(folder)
    if draw is not None:  # a smaller draw lies within each larger one
        random.Random(draw).shuffle(stories)
    stories = stories[:size]
    held_out = {name: read(file).stories for name, file in tests.items()}
    result: dict[str, Any] = {"training_stories": len(stories), "scores": {}, "steps": {}}

    if model == POLICY:
        tested = [story for part in held_out.values() for story in part]
        texts = read(TRAIN_FILE).bot_texts
        learned, nlu = train_default(folder, digest, stories, tested, texts, config, encoder)
        result.update(seconds=learned.summary.seconds, epochs=learned.summary.epochs)
        choose: Chooser = partial(choose_as_served, learned, nlu, unscored=unscored)
    else:
        started = time.perf_counter()
        choose = fit_baseline(model, stories, labels, unscored)
        result.update(seconds=time.perf_counter() - started)
    for name, part in held_out.items():
        outcome = relabel(_outcome(part, choose, unscored), labels)
        result["scores"][name] = summarise(outcome)
        result["steps"][name] = [
            [story.name, step.is_right, round(step.confidence, 6)]
            for story in outcome
            for step in story.steps
        ]
    return result
