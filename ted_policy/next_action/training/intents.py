"""Training the model of which intent comes next."""

from __future__ import annotations

import random
import time
from typing import Sequence

import numpy as np
from scipy.special import log_softmax

from ted_policy.guard import GuardSettings
from ted_policy.guard.graph import StoryGraph
from ted_policy.next_action.data import TrainingData, in_fixed_order
from ted_policy.next_action.features.text import NO_NLU
from ted_policy.next_action.intent_model import TOLERANCES, Expectations, IntentModel
from ted_policy.next_action.policy_keys import UnlikelyIntentSettings
from ted_policy.next_action.predictor import BuildEncoder, Predictor
from ted_policy.next_action.summary import Summary
from ted_policy.next_action.training.loop import fit_briefly, fit_corpus
from ted_policy.next_action.training.train import new_predictor, variation_source
from ted_policy.next_action.training.trainer import Trainer
from ted_policy.stories.recorded import is_corpus
from ted_policy.stories.states import State, Story, window
from ted_policy.stories.turns import split_turns

TRIED_MESSAGES = 100  # for the summary


def train_intent_model(
    data: TrainingData,
    settings: UnlikelyIntentSettings,
    build_encoder: BuildEncoder,
    earlier: Predictor | None = None,
    title: str = "Training",
    guard: GuardSettings = GuardSettings(),
) -> IntentModel | None:
    """Return a trained model of the next intent, or None if the stories hold no intent."""
    started = time.perf_counter()
    stories = in_fixed_order(
        [story for story in data.stories if any(s.intent for s in story.states)]
    )
    if not stories:
        return None
    relabelled = [_with_next_intents(story) for story in stories]
    corpus = is_corpus(stories, settings.data_kind)
    graph = StoryGraph(stories, in_fixed_order(data.rules), data.kinds, guard, corpus)
    predictor = new_predictor(
        relabelled, "intent", (), graph.roles.topics, NO_NLU, settings, build_encoder
    )
    if earlier:
        predictor.start_from(earlier)
    trainer = Trainer(predictor, NO_NLU, settings, title)
    if corpus:
        fit = fit_corpus(trainer, relabelled)
    else:
        draw = variation_source(graph, (), settings)
        vary = (lambda: _with_next_intents(draw())) if draw else None
        fit = fit_briefly(trainer, relabelled, vary)
    summary = Summary(0, fit.epochs, fit.seconds_per_epoch, fit.stop_reason, 0, 0, corpus)
    model = IntentModel(
        predictor, _find_thresholds(predictor, relabelled), summary, Expectations(graph)
    )
    _count_flags(model, stories, settings)
    summary.seconds = time.perf_counter() - started
    return model


def _count_flags(
    model: IntentModel, stories: Sequence[Story], settings: UnlikelyIntentSettings
) -> None:
    """Note in the summary how often the model flags the stories' messages, and other intents.

    It tries some messages of the stories, and in each one's place an intent that none has there.
    """

    def is_flagged(session: Sequence[State]) -> bool:
        judgement = model.judge(session, settings.tolerance)
        is_ignored = session[-1].intent in settings.ignore_intents_list
        return bool(judgement and judgement.is_unlikely and not is_ignored)

    turns = [
        (story, turn) for story in stories for turn in split_turns(story.states) if turn.intent
    ]
    shown = {(turn.prompt, turn.intent) for _, turn in turns}
    chance, own, others = random.Random(0), [], []
    for story, turn in chance.sample(turns, min(len(turns), TRIED_MESSAGES)):
        *history, message = story.states[: turn.start + 1]
        own.append(is_flagged([*history, message]))
        if unshown := [i for i in model.predictor.labels if (turn.prompt, i) not in shown]:
            other = message._replace(intent=chance.choice(unshown), entities=())
            others.append(is_flagged([*history, other]))
    model.summary.steps, model.summary.wrong_steps = len(own), sum(own)
    model.summary.verdict = (
        f"It flags {sum(own)} of {len(own)} messages drawn from the stories, and {sum(others)} of "
        f"{len(others)} intents put where no story has them."
    )


def _with_next_intents(story: Story) -> Story:
    return Story(story.states, (*(state.intent or None for state in story.states[1:]), None))


def _find_thresholds(predictor: Predictor, stories: Sequence[Story]) -> np.ndarray:
    """Return the score below which each intent is unlikely, at each of the `TOLERANCES`.

    A tolerance of t lets through that share of the places where no story has the intent.
    """
    steps: dict[tuple[State, ...], tuple[np.ndarray, set[int]]] = {}
    queries = [(s.states, [p for p, label in enumerate(s.labels) if label]) for s in stories]
    scored = predictor.score(queries)
    for story, (_, positions) in zip(stories, queries):
        for position, (scores, _) in zip(positions, scored):
            seen = window(story.states, position, predictor.history)
            _, intents = steps.setdefault(seen, (log_softmax(scores), set()))
            intents.add(predictor.label_numbers[story.labels[position] or ""])
    all_scores = np.stack([scores for scores, _ in steps.values()])
    is_shown = np.zeros(all_scores.shape, bool)
    for row, (_, intents) in zip(is_shown, steps.values()):
        row[list(intents)] = True

    thresholds = np.empty((len(predictor.labels), len(TOLERANCES)), np.float32)
    for intent, (scores, shown) in enumerate(zip(all_scores.T, is_shown.T)):
        # The margin covers rounding, and contexts a little unlike the least typical story.
        thresholds[intent] = scores[shown].min() - np.log(10)
        if not shown.all():
            unexpected = np.quantile(scores[~shown], 1 - TOLERANCES)
            thresholds[intent, 1:] = np.minimum(thresholds[intent], unexpected)[1:]
    return thresholds
