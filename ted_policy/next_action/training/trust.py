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
from ted_policy.next_action.training.linear import (
    FOLDS,
    MAX_STEPS,
    LinearFit,
    fit_linear,
    linear_labels,
)
from ted_policy.stories.recorded import has_varied_slots
from ted_policy.stories.states import Story

TRUSTS = np.linspace(0, 0.9, 10)  # the ranker always keeps a say
MOST_STORIES = 30  # that are cross-validated, which bounds the time
FLOOR = 0.01  # added to each probability, so that no single step decides


def trusted_linear(graph: StoryGraph, history: int, nlu: NluFeatures) -> LinearModel | None:
    """Return a linear model with the trust that it has earned, or None if it has earned none."""
    if not has_varied_slots(graph.stories):  # the ranker then has a story for each case
        return None
    few = graph.stories[:: math.ceil(len(graph.stories) / MOST_STORIES)]
    labels = linear_labels(few)
    if not labels:
        return None
    fit = LinearFit(few, labels, history, nlu)
    held_out = fit.held_out()
    pairs = [
        (ranked, held_out[place]) for place, ranked in _ranked(graph, few) if place in held_out
    ]
    if not pairs:
        return None
    ranked, learned = np.array(pairs).T
    fits = [np.log((1 - trust) * ranked + trust * learned + FLOOR).sum() for trust in TRUSTS]
    trust = float(TRUSTS[np.argmax(fits)])
    if not trust:
        return None
    steps = sum(len(story.labels) for story in graph.stories)
    stories = graph.stories[:: math.ceil(steps / MAX_STEPS)]
    linear = fit.model() if stories == few else fit_linear(stories, history, nlu)
    return linear and replace(linear, trust=trust)


def _ranked(graph: StoryGraph, stories: Sequence[Story]) -> Iterator[tuple[tuple[int, int], float]]:
    """Yield each step's story and position, with the ranker's probability of the right action.

    The ranker knows only the stories of the other folds. Steps where it has no choice are left out.
    """
    for fold in range(FOLDS):
        rest = [story for number, story in enumerate(stories) if number % FOLDS != fold]
        guard = Guard(StoryGraph(rest, graph.rules, graph.kinds, graph.settings))
        for number in range(fold, len(stories), FOLDS):
            story = stories[number]
            for position, at in enumerate(guard.follow(story.detailed_states())):
                odds = guard.by_stories(at, TurnContext()).odds
                if len(odds) > 1:
                    right = odds.get(story.labels[position] or "", 0.0)
                    yield (number, position), right / max(1, sum(odds.values()))
