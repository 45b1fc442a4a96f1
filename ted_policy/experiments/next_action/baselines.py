"""Simple next-action predictors, which show how high a bar a published figure is."""

from __future__ import annotations

from collections import Counter, defaultdict
from functools import partial
from typing import Callable, Hashable, Iterator, Mapping, Sequence

from ted_policy.experiments.next_action.datasets import scored_positions
from ted_policy.experiments.next_action.linear import (
    Chooser,
    Example,
    History,
    linear_svm,
    logistic_regression,
)
from ted_policy.stories.states import Story

Predictor = Callable[[Sequence[Story]], Iterator[str]]  # a label for each scored position

TABLE_STATES = 3
TABLE_EVIDENCE = 3  # a context seen less often defers to a shorter one


def _histories(stories: Sequence[Story]) -> list[History]:
    return [
        story.states[: position + 1] for story in stories for position in scored_positions(story)
    ]


def _targets(stories: Sequence[Story], labels: Mapping[str, str]) -> list[str]:
    actions = (
        str(story.labels[position]) for story in stories for position in scored_positions(story)
    )
    return [labels.get(action, action) for action in actions]


def _table(
    contexts: Callable[[History], list[Hashable]],
    training: Sequence[Story],
    labels: Mapping[str, str],
) -> Predictor:
    """The commonest label in the first of a step's `contexts` that has been seen enough."""
    seen: dict[Hashable, Counter[str]] = defaultdict(Counter)
    for history, target in zip(_histories(training), _targets(training, labels)):
        for context in [*enumerate(contexts(history)), None]:
            seen[context][target] += 1

    def choose(history: History) -> str:
        counts = (seen[context] for context in enumerate(contexts(history)))
        enough = (count for count in counts if sum(count.values()) >= TABLE_EVIDENCE)
        return next(enough, seen[None]).most_common(1)[0][0]

    return lambda stories: map(choose, _histories(stories))


def _recent_states(history: History) -> list[Hashable]:
    moves = [(state.action, state.intent, state.entities) for state in history[-TABLE_STATES:]]
    recent = [tuple(moves[-length:]) for length in range(TABLE_STATES, 0, -1)]
    return [*recent, moves[-1][:2]]


def _linear(
    fit: Callable[[Sequence[Example]], Chooser],
    training: Sequence[Story],
    labels: Mapping[str, str],
) -> Predictor:
    numbers = [n for n, story in enumerate(training) for _ in scored_positions(story)]
    choose = fit(list(zip(_histories(training), _targets(training, labels), numbers)))
    return lambda stories: (choice.action for choice in choose(_histories(stories)))


BASELINES: dict[str, Callable[[Sequence[Story], Mapping[str, str]], Predictor]] = {
    "back-off table": partial(_table, _recent_states),
    "logistic regression": partial(_linear, logistic_regression),
    "commonest reply": partial(_table, lambda history: [history[-1].follows_message]),
    "linear SVM": partial(_linear, linear_svm),
}
