"""The policies' training loops: hold the learning rate until a rule says enough, then cool down.

Written stories are a specification: every step must be learned, and none can be held out.
A corpus of real conversations is a sample: learning every step would be learning its noise.
"""

from __future__ import annotations

import math
from typing import Callable, Iterable, NamedTuple, Sequence

import numpy as np

from ted_policy.next_action.features.examples import Example
from ted_policy.next_action.summary import REACHED_MAX_EPOCHS
from ted_policy.next_action.training.story_set import StorySet
from ted_policy.next_action.training.trainer import Trainer
from ted_policy.stories.states import Story

# The default learning rate and dropout.
FOR_STORIES = (0.005, 0.05)
FOR_A_CORPUS = (0.002, 0.35)
FOR_A_LARGE_CORPUS = (0.006, 0.3)

MIN_UPDATES = 300  # fitting the stories comes sooner than the margins that generalise
PATIENCE_UPDATES = 200
BRIEF_UPDATES, BRIEF_EPOCHS = 100, 4
HELD_OUT_STORIES = (8, 300)  # a tenth, within these bounds, but never more than a fifth
CORPUS_COOLING = 3  # epochs at least
CORPUS_PATIENCE, CORPUS_UPDATES = 2, 100  # epochs without a gain; updates at least

SEEN_ENOUGH = "it had seen the stories often enough"
TEMPERATURES = np.geomspace(0.7, 2.0, 8).astype(np.float32)


class Goal(NamedTuple):
    """How well written stories are to be learned before the cool-down."""

    updates: int  # at least
    slips: float  # the share of their steps that may be wrong, with dropout on
    varied_error: float
    rounds: int  # at most


ALONE = Goal(MIN_UPDATES, 0.02, 0.03, 3)
# The guard follows a story as written, and leaves the network only some choices. With a third of
# this training, the scripted bots get a point fewer of their conversations right.
BESIDE_THE_GUARD = Goal(80, 0.05, 0.05, 1)


class Fit(NamedTuple):
    """How a loop ended."""

    epochs: int
    seconds_per_epoch: float
    stop_reason: str


def fit_stories(
    trainer: Trainer, stories: Sequence[Story], vary: Callable[[], Story] | None, goal: Goal
) -> Fit:
    """Train until every step is right, but for those that conflict."""
    data, network = StorySet(trainer, stories, vary), trainer.predictor.network
    trainer.start(data.originals, *FOR_STORIES)
    hard: list[Example] = []
    rounds = []  # the steps that each left unlearned, and its weights
    for _ in range(goal.rounds):
        first, reason = trainer.epochs, ""
        best_loss, best_epoch, best_update = math.inf, 0, 0
        while not reason:
            if trainer.epochs_left <= _cool_down_epochs(trainer.epochs - first):
                reason = REACHED_MAX_EPOCHS
                break
            epoch = trainer.run_epoch([*data.originals, *hard, *data.draw_variations()])
            if epoch.loss < 0.9 * best_loss:
                best_loss, best_epoch, best_update = epoch.loss, trainer.epochs, trainer.updates
            if trainer.updates < goal.updates:
                continue
            # Dropout and the full learning rate cause a few slips, which cooling down removes.
            slips = epoch.wrong_originals - data.unlearnable
            waited = trainer.updates - best_update >= PATIENCE_UPDATES
            if slips <= goal.slips * data.steps and epoch.varied_error <= goal.varied_error:
                reason = "it had learned the stories"
            elif waited and trainer.epochs - best_epoch >= 3:
                reason = "the loss had stopped falling"

        for shares in trainer.cool_down(_cool_down_epochs(trainer.epochs - first)):
            trainer.run_epoch([*data.originals, *hard, *data.draw_variations()], shares)

        may_go_on = goal.rounds > 1 and reason != REACHED_MAX_EPOCHS
        unlearned = data.unlearned(trainer.mistakes(data.originals)) if may_go_on else []
        if not unlearned:
            return finish(trainer, reason)
        # Steps that are still wrong get extra practice in another round.
        rounds.append((sum(len(e.labels) for e in unlearned), network.get_weights()))
        hard += unlearned * int(np.clip(len(data.originals) // (4 * len(unlearned)), 1, 8))

    # The practice can unsettle other steps, so the best round is kept.
    _, weights = min(rounds, key=lambda done: done[0])
    network.set_weights(weights)
    return finish(trainer, reason)


def fit_briefly(
    trainer: Trainer, stories: Sequence[Story], vary: Callable[[], Story] | None
) -> Fit:
    """Train for a short, set time, on labels that are only ever likely, as next intents are.

    No such step can be "learned".
    """
    data = StorySet(trainer, stories, vary)
    trainer.start(data.originals, *FOR_STORIES)
    reason = SEEN_ENOUGH
    while trainer.updates < BRIEF_UPDATES or trainer.epochs < BRIEF_EPOCHS:
        if trainer.epochs_left <= _cool_down_epochs(trainer.epochs):
            reason = REACHED_MAX_EPOCHS
            break
        trainer.run_epoch([*data.originals, *data.draw_variations()])
    for shares in trainer.cool_down(_cool_down_epochs(trainer.epochs)):
        trainer.run_epoch([*data.originals, *data.draw_variations()], shares)
    return finish(trainer, reason)


def fit_corpus(trainer: Trainer, stories: Sequence[Story]) -> Fit:
    """Train until a held-out part stops improving, then cool down on all of the data."""
    predictor = trainer.predictor
    pieces = [list(predictor.cut(trainer.example(story))) for story in stories]
    held = max(1, min(len(stories) // 5, int(np.clip(len(stories) // 10, *HELD_OUT_STORIES))))
    held_out, training = (
        [piece for index in part for piece in pieces[index]]
        for part in np.split(trainer.rng.permutation(len(stories)), [held])
    )
    everything = [*training, *held_out]
    trainer.start(everything, *FOR_A_CORPUS)

    best_loss, best_epoch, kept_temperature = math.inf, 0, 1.0
    best_weights = predictor.network.get_weights()
    cooling, reason = CORPUS_COOLING, REACHED_MAX_EPOCHS
    while trainer.epochs_left > cooling:
        trainer.run_epoch(training)
        temperature, loss = best_temperature(trainer.scored(held_out))
        if loss < 0.998 * best_loss:
            best_loss, best_epoch, kept_temperature = loss, trainer.epochs, temperature
            best_weights = predictor.network.get_weights()
            cooling = max(CORPUS_COOLING, round(best_epoch / 2))
        elif trainer.epochs - best_epoch >= CORPUS_PATIENCE and trainer.updates >= CORPUS_UPDATES:
            reason = "held-out stories had stopped improving"
            break

    predictor.network.set_weights(best_weights)
    for shares in trainer.cool_down(cooling):
        trainer.run_epoch(everything, shares)
    if trainer.settings.calibrate:
        predictor.temperature = kept_temperature
    return finish(trainer, reason)


def fit_large_corpus(trainer: Trainer, stories: Sequence[Story]) -> Fit:
    """Make one pass at a high learning rate, and then cool down.

    With thousands of steps among named actions, more passes would learn only the noise. So few
    leave the confidences calibrated, and no stories need to be held out.
    """
    examples = [p for story in stories for p in trainer.predictor.cut(trainer.example(story))]
    trainer.start(examples, *FOR_A_LARGE_CORPUS)
    is_capped = trainer.epochs_left <= CORPUS_COOLING
    if not is_capped:
        trainer.run_epoch(examples)
    for shares in trainer.cool_down(CORPUS_COOLING):
        trainer.run_epoch(examples, shares)
    return finish(trainer, REACHED_MAX_EPOCHS if is_capped else SEEN_ENOUGH)


def _cool_down_epochs(held_for: int) -> int:
    return max(2, round(held_for / 2))


def finish(trainer: Trainer, reason: str) -> Fit:
    trainer.predictor.scorer.refresh()
    return Fit(trainer.epochs, trainer.finish(), reason)


def best_temperature(scored: Iterable[tuple[np.ndarray, np.ndarray]]) -> tuple[float, float]:
    """Return the best temperature and its mean loss, from similarities [K, L] and labels [K]."""
    totals, steps = np.zeros(len(TEMPERATURES)), 0
    for scores, right in scored:
        scores = scores - scores.max(1, keepdims=True)
        right_scores = scores[np.arange(len(right)), right]
        for index, temperature in enumerate(TEMPERATURES):
            normaliser = np.log(np.exp(scores / temperature).sum(1))
            totals[index] += (normaliser - right_scores / temperature).sum()
        steps += len(right)
    # The loss is smooth in log T, so a parabola through the lowest three finds its minimum.
    middle = int(np.clip(totals.argmin(), 1, len(totals) - 2))
    logs = np.log(TEMPERATURES[middle - 1 : middle + 2])
    parabola = np.polyfit(logs, totals[middle - 1 : middle + 2] / steps, 2)
    fine = np.linspace(logs[0], logs[-1], 41)
    losses = np.polyval(parabola, fine)
    return float(np.exp(fine[losses.argmin()])), float(losses.min())
