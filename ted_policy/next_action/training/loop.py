"""The training loop: warm up, hold the step size until a rule says enough, then cool down."""

from __future__ import annotations

import time
from dataclasses import dataclass
from typing import Callable, NamedTuple, Protocol, Sequence

import numpy as np
from tqdm import tqdm

from ted_policy.errors import TrainingError
from ted_policy.features.batching import shuffled_batches
from ted_policy.features.examples import Example
from ted_policy.next_action.training.update import Updater

WARM_UP_UPDATES = 30
REACHED_MAX_EPOCHS = "it reached max_epochs"


class Epoch(NamedTuple):
    """What one pass saw, with dropout on."""

    number: int
    updates: int  # since training began
    loss: float
    wrong_originals: int
    varied_error: float


class Course(Protocol):
    """What to train on, and when to stop."""

    def examples(self) -> Sequence[Example]:
        """Those of the next epoch."""

    def reason_to_stop(self, epoch: Epoch) -> str | None: ...

    def cool_down_epochs(self, epochs: int) -> int: ...

    def begin_cool_down(self) -> None: ...

    def is_unfinished(self) -> bool:
        """After cooling down: whether another round is worth it."""


@dataclass(frozen=True)
class Outcome:
    epochs: int
    seconds_per_epoch: float
    stop_reason: str


class Trainer:
    def __init__(
        self,
        update: Updater,
        step_size: float,
        states_per_batch: int,
        rng: np.random.Generator,
        after_epoch: Callable[[], None],
    ) -> None:
        self._update, self._step_size, self._rng = update, step_size, rng
        self._states_per_batch, self._after_epoch = states_per_batch, after_epoch
        self._epochs = self._updates = 0

    def run(self, course: Course, max_epochs: int | None, title: str) -> Outcome:
        started = time.perf_counter()
        limit = max_epochs or np.inf
        # The total is unknown until the cool-down. `disable=None` hides it off a terminal.
        with tqdm(desc=title, unit=" epochs", total=None, disable=None, leave=False) as bar:
            while True:
                first, reason = self._epochs, None
                while not reason:
                    if self._epochs + course.cool_down_epochs(self._epochs - first) >= limit:
                        reason = REACHED_MAX_EPOCHS
                    else:
                        reason = course.reason_to_stop(self._epoch(course, 1.0, 1.0, bar))
                cooling = int(
                    min(course.cool_down_epochs(self._epochs - first), limit - self._epochs)
                )
                bar.total = self._epochs + cooling
                course.begin_cool_down()
                for done in range(cooling):
                    self._epoch(course, 1 - done / cooling, 1 - (done + 1) / cooling, bar)
                if reason == REACHED_MAX_EPOCHS or not course.is_unfinished():
                    break
                bar.total = None
        return Outcome(self._epochs, (time.perf_counter() - started) / self._epochs, reason)

    def _epoch(self, course: Course, first_share: float, last_share: float, bar: tqdm) -> Epoch:
        batches = shuffled_batches(course.examples(), self._states_per_batch, self._rng)
        shares = np.linspace(first_share, last_share, len(batches), endpoint=False)
        losses, hits, originals = [], [], []
        for batch, share in zip(batches, shares):
            self._updates += 1
            warmth = min(1.0, self._updates / WARM_UP_UPDATES)
            batch_losses, batch_hits = self._update(batch, self._step_size * share * warmth)
            if not np.isfinite(batch_losses).all():
                raise TrainingError(
                    f"The loss is not finite at update {self._updates}. Either step_size "
                    f"({self._step_size}) is too large, or a featurizer or a custom slot gives "
                    "values that are huge or not numbers."
                )
            losses.append(batch_losses)
            hits.append(batch_hits)
            originals.append(np.repeat([e.original for e in batch], [len(e.places) for e in batch]))
        wrong, original = ~np.concatenate(hits), np.concatenate(originals)
        self._epochs += 1
        epoch = Epoch(
            number=self._epochs,
            updates=self._updates,
            loss=float(np.concatenate(losses).mean()),
            wrong_originals=int(wrong[original].sum()),
            varied_error=float(wrong[~original].sum() / max(1, (~original).sum())),
        )
        bar.set_postfix(loss=f"{epoch.loss:.3f}", wrong=epoch.wrong_originals, refresh=False)
        bar.update()
        self._after_epoch()
        return epoch
