"""Training the model of which intent comes next."""

from __future__ import annotations

import time
from typing import Sequence

import numpy as np
from scipy.special import log_softmax

from ted_policy.next_action.intent_model import TOLERANCES, IntentModel
from ted_policy.next_action.ranker import NO_NLU, BuildEncoder, Ranker
from ted_policy.next_action.settings import NetworkSettings
from ted_policy.next_action.summary import Summary
from ted_policy.next_action.training.loop import fit_briefly, fit_corpus
from ted_policy.next_action.training.train import (
    in_fixed_order,
    new_ranker,
    variation_source,
)
from ted_policy.next_action.training.trainer import Trainer
from ted_policy.stories.actions import ActionKinds
from ted_policy.stories.graph import StoryGraph
from ted_policy.stories.recorded import is_corpus
from ted_policy.stories.states import State, Story, window


def train_intent_model(
    stories: Sequence[Story],
    kinds: ActionKinds,
    settings: NetworkSettings,
    build_encoder: BuildEncoder,
    earlier: Ranker | None = None,
    title: str = "Training",
) -> IntentModel | None:
    """None if the stories hold no intent."""
    started = time.perf_counter()
    stories = in_fixed_order([story for story in stories if any(s.intent for s in story.states)])
    if not stories:
        return None
    relabelled = [_with_next_intents(story) for story in stories]
    corpus = is_corpus(stories, settings.data_kind)
    graph = StoryGraph(stories, (), kinds, is_corpus=corpus)
    ranker = new_ranker(
        relabelled, "intent", (), graph.requests.topics, NO_NLU, settings, build_encoder
    )
    if earlier:
        ranker.start_from(earlier)
    trainer = Trainer(ranker, NO_NLU, settings, title)
    if corpus:
        fit = fit_corpus(trainer, relabelled)
    else:
        draw = variation_source(graph, (), settings)
        vary = (lambda: _with_next_intents(draw())) if draw else None
        fit = fit_briefly(trainer, relabelled, vary)
    thresholds = _find_thresholds(ranker, relabelled)
    seconds = time.perf_counter() - started
    # The thresholds pass every intent that a story shows, so no step is wrong.
    summary = Summary(seconds, fit.epochs, fit.seconds_per_epoch, fit.stop_reason, fit.steps, 0)
    return IntentModel(ranker, thresholds, summary)


def _with_next_intents(story: Story) -> Story:
    return Story(story.states, (*(state.intent or None for state in story.states[1:]), None))


def _find_thresholds(ranker: Ranker, stories: Sequence[Story]) -> np.ndarray:
    """A tolerance of t lets through that share of the places where no story has the intent."""
    steps: dict[tuple[State, ...], tuple[np.ndarray, set[int]]] = {}
    requests = [(s.states, [p for p, label in enumerate(s.labels) if label]) for s in stories]
    scored = ranker.score(requests)
    for story, (_, positions) in zip(stories, requests):
        for position, (scores, _) in zip(positions, scored):
            seen = window(story.states, position, ranker.history)
            _, intents = steps.setdefault(seen, (log_softmax(scores), set()))
            intents.add(ranker.label_numbers[story.labels[position] or ""])
    all_scores = np.stack([scores for scores, _ in steps.values()])
    is_shown = np.zeros(all_scores.shape, bool)
    for row, (_, intents) in zip(is_shown, steps.values()):
        row[list(intents)] = True

    thresholds = np.empty((len(ranker.labels), len(TOLERANCES)), np.float32)
    for intent, (scores, shown) in enumerate(zip(all_scores.T, is_shown.T)):
        # The margin covers rounding, and contexts a little unlike the least typical story.
        thresholds[intent] = scores[shown].min() - np.log(10)
        if not shown.all():
            unexpected = np.quantile(scores[~shown], 1 - TOLERANCES)
            thresholds[intent, 1:] = np.minimum(thresholds[intent], unexpected)[1:]
    return thresholds
