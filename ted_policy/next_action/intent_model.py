"""Which intents the stories expect next: the same network, with intents as its labels."""

from __future__ import annotations

import time
from dataclasses import asdict, dataclass
from typing import Any, Mapping, Sequence

import numpy as np
from scipy.special import log_softmax

from ted_policy.next_action.ranker import NO_NLU, BuildEncoder, Ranker
from ted_policy.next_action.settings import NetworkSettings
from ted_policy.next_action.summary import Summary
from ted_policy.next_action.training.courses import BriefCourse
from ted_policy.next_action.training.fitting import Fitter, is_corpus, new_ranker
from ted_policy.next_action.training.train import in_fixed_order, variation_source
from ted_policy.stories.robustness.branches import Branches
from ted_policy.stories.robustness.roles import Roles
from ted_policy.stories.states import State, Story

TOLERANCES = np.linspace(0, 0.95, 20)


@dataclass
class IntentModel:
    ranker: Ranker
    thresholds: np.ndarray  # [intents, TOLERANCES]: below these, an intent is unlikely
    summary: Summary

    def scores(self, history: Sequence[State]) -> np.ndarray:
        """The log probability of each intent, in the state in which the bot began to listen."""
        scores, _ = next(self.ranker.score([(history, [len(history) - 1])]))
        return log_softmax(scores)

    def thresholds_at(self, tolerance: float) -> np.ndarray:
        return self.thresholds[:, min(int(tolerance * len(TOLERANCES)), len(TOLERANCES) - 1)]

    def to_stored(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        ranker, arrays = self.ranker.to_stored()
        document = {"ranker": ranker, "summary": asdict(self.summary)}
        return document, {**arrays, "thresholds": self.thresholds}

    @classmethod
    def from_stored(
        cls,
        document: Mapping[str, Any],
        arrays: Mapping[str, np.ndarray],
        settings: NetworkSettings,
        build_encoder: BuildEncoder,
    ) -> IntentModel:
        ranker = Ranker.from_stored(document["ranker"], arrays, settings, build_encoder)
        return cls(ranker, arrays["thresholds"], Summary(**document["summary"]))


def learn_intents(
    stories: Sequence[Story],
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
    roles = Roles(stories)
    ranker = new_ranker(relabelled, "intent", (), roles.topics, NO_NLU, settings, build_encoder)
    if earlier:
        ranker.start_from(earlier)
    fitter = Fitter(ranker, NO_NLU, settings, title)
    if is_corpus(stories, settings):
        fit = fitter.fit_corpus(relabelled)
    else:
        draw = variation_source(roles, Branches(roles), (), settings)
        vary = (lambda: _with_next_intents(draw())) if draw else None
        fit = fitter.fit_stories(relabelled, vary, BriefCourse)
    thresholds = _find_thresholds(ranker, relabelled)
    seconds = time.perf_counter() - started
    # The thresholds pass every intent that a story shows, so no step is wrong.
    summary = Summary(seconds, **asdict(fit.outcome), steps=fit.steps, wrong_steps=0)
    return IntentModel(ranker, thresholds, summary)


def _with_next_intents(story: Story) -> Story:
    return Story(story.states, (*(state.intent or None for state in story.states[1:]), None))


def _find_thresholds(ranker: Ranker, stories: Sequence[Story]) -> np.ndarray:
    """A tolerance of t lets through that share of the places where no story has the intent."""
    steps: dict[tuple[State, ...], tuple[np.ndarray, set[int]]] = {}
    requests = [(s.states, [p for p, label in enumerate(s.labels) if label]) for s in stories]
    scored = ranker.score(requests)
    for story, (_, places) in zip(stories, requests):
        for place, (scores, _) in zip(places, scored):
            window = story.states[max(0, place + 1 - ranker.history) : place + 1]
            _, intents = steps.setdefault(window, (log_softmax(scores), set()))
            intents.add(ranker.label_numbers[story.labels[place] or ""])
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
