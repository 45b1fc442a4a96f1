"""Ways to train, for different kinds of data.

Written stories are a specification: every step must be learned, and none can be held out.
A corpus of real conversations is a sample: learning every step would be learning its noise.
"""

from __future__ import annotations

import math
from typing import Callable, Sequence

import numpy as np

from ted_policy.features.examples import Example
from ted_policy.next_action.network import DialogueNetwork
from ted_policy.next_action.training.loop import Epoch

MIN_UPDATES = 300  # fitting the stories comes sooner than the margins that generalise
PATIENCE_UPDATES = 200
MAX_ROUNDS = 3


class StoryCourse:
    """Trains until the steps are right, but for the `unlearnable` ones that conflict."""

    def __init__(
        self,
        originals: Sequence[Example],
        draw_variations: Callable[[], Sequence[Example]],
        unlearnable: int,
        find_unlearned: Callable[[], Sequence[Example]],
        network: DialogueNetwork,
    ) -> None:
        self._originals, self._draw_variations = originals, draw_variations
        self._unlearnable, self._find_unlearned = unlearnable, find_unlearned
        self._network = network
        self._fewest_wrong = math.inf
        self._best_weights: dict[str, np.ndarray] = {}
        self._steps = sum(len(example.places) for example in originals)
        self._hard: Sequence[Example] = []
        self._rounds = 0
        self._best_loss, self._best_at = math.inf, (0, 0)

    def examples(self) -> Sequence[Example]:
        return [*self._originals, *self._hard, *self._draw_variations()]

    def reason_to_stop(self, epoch: Epoch) -> str | None:
        if epoch.loss < 0.9 * self._best_loss:
            self._best_loss, self._best_at = epoch.loss, (epoch.number, epoch.updates)
        if epoch.updates < MIN_UPDATES:
            return None
        # Dropout and the full step size cause a few slips, which cooling down removes.
        slips = 0.02 * self._steps
        if epoch.wrong_originals <= self._unlearnable + slips and epoch.varied_error <= 0.03:
            return "it had learned the stories"
        best_epoch, best_update = self._best_at
        if epoch.number - best_epoch >= 3 and epoch.updates - best_update >= PATIENCE_UPDATES:
            return "the loss had stopped falling"
        return None

    def cool_down_epochs(self, epochs: int) -> int:
        return max(2, round(epochs / 2))

    def begin_cool_down(self) -> None:
        self._rounds += 1

    def is_unfinished(self) -> bool:
        """Steps that are still wrong, though nothing contradicts them, get extra practice.

        That can unsettle other steps, so in the end the round with the fewest wrong is kept.
        """
        unlearned = self._find_unlearned()
        wrong = sum(len(example.places) for example in unlearned)
        if wrong < self._fewest_wrong:
            self._fewest_wrong, self._best_weights = wrong, self._network.get_weights()
        if self._rounds == MAX_ROUNDS:
            self._network.set_weights(self._best_weights)
            return False
        copies = int(np.clip(len(self._originals) // (4 * len(unlearned) or 1), 1, 8))
        self._hard = [*self._hard, *list(unlearned) * copies] if unlearned else []
        self._best_loss = math.inf
        return bool(unlearned)


class BriefCourse(StoryCourse):
    """For labels that are only ever likely, as next intents are: no step can be "learned"."""

    UPDATES, EPOCHS = 100, 4

    def reason_to_stop(self, epoch: Epoch) -> str | None:
        is_enough = epoch.updates >= self.UPDATES and epoch.number >= self.EPOCHS
        return "it had seen the stories often enough" if is_enough else None

    def is_unfinished(self) -> bool:
        return False


class CorpusCourse:
    """Trains until a held-out part stops improving, then cools down on all of the data."""

    PATIENCE = 2

    def __init__(
        self,
        training: Sequence[Example],
        held_out: Sequence[Example],
        network: DialogueNetwork,
        calibrate: Callable[[Sequence[Example]], tuple[float, float]],
    ) -> None:
        self.temperature = 1.0
        self._training, self._held_out = training, held_out
        self._network, self._calibrate = network, calibrate
        self._best_loss, self._best_epoch = math.inf, 0
        self._best_weights: dict[str, np.ndarray] = {}

    def examples(self) -> Sequence[Example]:
        return self._training

    def reason_to_stop(self, epoch: Epoch) -> str | None:
        temperature, loss = self._calibrate(self._held_out)
        if loss < 0.998 * self._best_loss:
            self._best_loss, self._best_epoch, self.temperature = loss, epoch.number, temperature
            self._best_weights = self._network.get_weights()
        elif epoch.number - self._best_epoch >= self.PATIENCE and epoch.updates >= MIN_UPDATES:
            return "held-out stories had stopped improving"
        return None

    def cool_down_epochs(self, epochs: int) -> int:
        return max(3, round(self._best_epoch / 2))

    def begin_cool_down(self) -> None:
        if self._best_weights:
            self._network.set_weights(self._best_weights)
        self._training = [*self._training, *self._held_out]

    def is_unfinished(self) -> bool:
        return False
