"""Measures how far a learned model should count beside the ranker, on held-out stories.

The ranker compares a conversation with the nearest story. That is best for a few written stories,
but where replies hang on many slots, a model that weighs each slot does better.
"""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Iterator, Sequence

import numpy as np

from ted_policy.guard import Guard, StoryGraph, TurnContext
from ted_policy.next_action.features.text import NluFeatures
from ted_policy.next_action.linear import LinearModel
from ted_policy.next_action.training.linear import FOLDS, MAX_STEPS, fit_linear
from ted_policy.stories.recorded import has_varied_slots
from ted_policy.stories.states import Story, window

TRUSTS = np.linspace(0, 0.9, 10)  # the ranker always keeps a say
MOST_STORIES = 30  # that are cross-validated, which bounds the time
FLOOR = 0.01  # added to each probability, so that no single step decides


def trusted_linear(graph: StoryGraph, history: int, nlu: NluFeatures) -> LinearModel | None:
    """Return a linear model with the trust that it has earned, or None if it has earned none."""
    if not has_varied_slots(graph.stories):  # the ranker then has a story for each case
        return None
    few = graph.stories[:: math.ceil(len(graph.stories) / MOST_STORIES)]
    pairs = [pair for fold in range(FOLDS) for pair in _held_out(graph, few, fold, history, nlu)]
    if not pairs:
        return None
    ranked, learned = np.array(pairs).T
    fits = [np.log((1 - trust) * ranked + trust * learned + FLOOR).sum() for trust in TRUSTS]
    trust = float(TRUSTS[np.argmax(fits)])
    steps = sum(len(story.labels) for story in graph.stories)
    stories = graph.stories[:: math.ceil(steps / MAX_STEPS)]
    linear = fit_linear(stories, history, nlu) if trust else None
    return linear and replace(linear, trust=trust)


def _held_out(
    graph: StoryGraph, stories: Sequence[Story], fold: int, history: int, nlu: NluFeatures
) -> Iterator[tuple[float, float]]:
    """Yield the ranker's and the linear model's probability of each right action of one fold.

    Both learn from the other folds. Only the steps that are left to the ranker count.
    """
    rest = [story for number, story in enumerate(stories) if number % FOLDS != fold]
    linear = fit_linear(rest, history, nlu) if rest else None
    if linear is None:
        return
    guard = Guard(StoryGraph(rest, graph.rules, graph.kinds, graph.settings))
    for story in stories[fold::FOLDS]:
        for position, at in enumerate(guard.follow(story.detailed_states())):
            action = story.labels[position]
            odds = guard.by_stories(at, TurnContext()).odds
            if action in linear.labels and len(odds) > 1:
                scores = linear.log_probabilities(window(story.states, position, history), nlu)
                ranked = odds.get(action, 0.0) / max(1, sum(odds.values()))
                yield ranked, math.exp(scores[linear.labels.index(action)])
