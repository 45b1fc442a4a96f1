"""Training as the papers describe it: whole dialogues in growing batches, for a set time."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from typing import Sequence

import numpy as np

from ted_policy.next_action.features.examples import Example
from ted_policy.next_action.summary import REACHED_MAX_EPOCHS
from ted_policy.next_action.training.loop import Fit, finish
from ted_policy.next_action.training.sampled_update import SampledUpdater
from ted_policy.next_action.training.trainer import Trainer
from ted_policy.stories.states import Story

# The authors' values.
LEARNING_RATE, DROPOUT = 0.001, 0.1
BATCH_SIZES = (8, 32)  # dialogues, in the first epoch and in the last
EPOCHS = (100, 2_000)  # at least, and at most

UPDATES = 2_000  # a few stories get more epochs, to make this many
# REDP's updates are slow. At this rate, held-out stories stop gaining within this many.
MARGIN_LEARNING_RATE, MARGIN_UPDATES = 0.01, 1_000


def fit_as_published(trainer: Trainer, stories: Sequence[Story]) -> Fit:
    """Train as the papers do: no story is held out or varied, and the learning rate is constant."""
    predictor, settings = trainer.predictor, trainer.settings
    whole = [example for example in map(trainer.example, stories) if len(example.labels)]
    dialogues = [list(predictor.cut(with_equal_weight(example))) for example in whole]
    pieces = [piece for dialogue in dialogues for piece in dialogue]
    by_margin = predictor.network.by_cosine
    rate, goal = (MARGIN_LEARNING_RATE, MARGIN_UPDATES) if by_margin else (LEARNING_RATE, UPDATES)
    trainer.start(pieces, rate, DROPOUT, SampledUpdater)

    # REDP balances by weighting its loss, and retrieved texts have no classes to balance.
    can_balance = not (by_margin or predictor.bot_texts)
    balances = can_balance and settings.balance_actions is not False
    classes = rarest_labels(whole) if balances else [0] * len(whole)
    planned = int(np.clip(math.ceil(goal * np.mean(BATCH_SIZES) / len(whole)), *EPOCHS))
    epochs = int(min(planned, trainer.epochs_left))
    for size in np.linspace(*BATCH_SIZES, epochs).round().astype(int):
        order = balanced_order(classes, trainer.rng)
        batches = np.array_split(order, math.ceil(len(order) / size))
        trainer.run_batches([[p for index in batch for p in dialogues[index]] for batch in batches])
    reason = "that is the published length" if epochs == planned else REACHED_MAX_EPOCHS
    return finish(trainer, reason)


def with_equal_weight(dialogue: Example) -> Example:
    """Return the dialogue with its steps' weights divided by their number.

    The loss is a mean over a dialogue's steps, and then over the dialogues (equation 1).
    """
    return dialogue._replace(weights=dialogue.weights / len(dialogue.weights))


def rarest_labels(dialogues: Sequence[Example]) -> list[int]:
    counts = Counter(label for dialogue in dialogues for label in dialogue.labels.tolist())
    return [min(d.labels.tolist(), key=lambda label: (counts[label], label)) for d in dialogues]


def balanced_order(classes: Sequence[int], rng: np.random.Generator) -> np.ndarray:
    """Return an epoch's indices, with each class spread evenly over it.

    A class of n members, below the mean size m, is repeated until it has sqrt(n m).
    """
    members = defaultdict(list)
    for index, name in enumerate(classes):
        members[name].append(index)
    mean, indices, places = len(classes) / len(members), [], []
    for own in members.values():
        count = max(len(own), round(math.sqrt(len(own) * mean)))
        indices.append(np.resize(rng.permutation(own), count))
        places.append((np.arange(count) + rng.random(count)) / count)
    return np.concatenate(indices)[np.argsort(np.concatenate(places))]
