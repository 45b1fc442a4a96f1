"""What the training loops work with: stories as examples, and one epoch of updates on them."""

from __future__ import annotations

import math
import time
from typing import Callable, Iterator, NamedTuple, Sequence

import numpy as np
from tqdm import tqdm

from ted_policy.errors import TrainingError
from ted_policy.next_action.features.examples import Example, shuffled_batches
from ted_policy.next_action.features.text import NluFeatures
from ted_policy.next_action.predictor import Predictor
from ted_policy.next_action.settings import NetworkSettings
from ted_policy.next_action.training.sampled_update import SampledUpdater
from ted_policy.next_action.training.update import Updater
from ted_policy.nn.tracing import without_rewriting
from ted_policy.stories.states import Story

WARM_UP_UPDATES = 30
MAX_LABEL_WEIGHT = 4.0


class Epoch(NamedTuple):
    """What one pass saw, with dropout on."""

    loss: float
    wrong_originals: int
    varied_error: float


class Trainer:
    """Updates one predictor's weights, and counts the epochs and updates that it has made."""

    def __init__(
        self,
        predictor: Predictor,
        nlu: NluFeatures,
        settings: NetworkSettings,
        title: str,
        after_epoch: Callable[[Predictor], None] | None = None,
    ) -> None:
        self.predictor, self.settings = predictor, settings
        self.rng = np.random.default_rng([settings.random_seed or 0, 1])
        self.epochs = self.updates = 0
        self._pack = predictor.new_packer(nlu)
        self._title, self._after_epoch = title, after_epoch

    @property
    def epochs_left(self) -> float:
        return (self.settings.max_epochs or math.inf) - self.epochs

    def example(self, story: Story, original: bool = True) -> Example:
        """Return the whole story as an example, with each step whose label the predictor has."""
        numbers = self.predictor.label_numbers
        positions = [position for position, label in enumerate(story.labels) if label in numbers]
        example = self.predictor.dialogue(self._pack.table, story.states, positions)
        example.labels[:] = [numbers[label] for label in story.labels if label in numbers]
        return example._replace(original=original)

    def start(
        self,
        examples: Sequence[Example],
        learning_rate: float,
        dropout: float,
        updater: type[Updater | SampledUpdater] = Updater,
    ) -> None:
        """Trace the update. The settings' `step_size` and `dropout` win over those given."""
        predictor, settings = self.predictor, self.settings
        dropout = dropout if settings.dropout is None else settings.dropout
        self._learning_rate = settings.step_size or learning_rate
        weights = self._label_weights(examples)
        self._update = updater(
            predictor.network, self._pack, predictor.label_bags, weights, dropout, self.rng
        )
        # The total is unknown until the cool-down. `disable=None` hides it off a terminal.
        self._bar = tqdm(desc=self._title, unit=" epochs", total=None, disable=None, leave=False)
        self._started = time.perf_counter()

    def finish(self) -> float:
        """Close the progress bar, and return the mean seconds that an epoch took."""
        self._bar.close()
        return (time.perf_counter() - self._started) / self.epochs

    def cool_down(self, epochs: int) -> Iterator[tuple[float, float]]:
        """Yield for each cooling epoch the shares of the learning rate at its start and its end."""
        epochs = int(min(epochs, self.epochs_left))
        self._bar.total = self.epochs + epochs
        yield from ((1 - done / epochs, 1 - (done + 1) / epochs) for done in range(epochs))
        self._bar.total = None

    def run_epoch(self, examples: Sequence[Example], shares: tuple[float, float] = (1, 1)) -> Epoch:
        batches = shuffled_batches(examples, self.settings.states_per_batch, self.rng)
        return self.run_batches(batches, shares)

    @without_rewriting()
    def run_batches(
        self, batches: Sequence[Sequence[Example]], shares: tuple[float, float] = (1, 1)
    ) -> Epoch:
        """Run one epoch. `shares` are those of the learning rate at its start and its end."""
        losses, hits, originals = [], [], []
        for batch, share in zip(batches, np.linspace(*shares, len(batches), endpoint=False)):
            self.updates += 1
            warmth = min(1.0, self.updates / WARM_UP_UPDATES)
            batch_losses, batch_hits = self._update(batch, self._learning_rate * share * warmth)
            if not np.isfinite(batch_losses).all():
                self._bar.close()
                raise TrainingError(
                    f"The loss is not finite at update {self.updates}. Either step_size "
                    f"({self._learning_rate}) is too large, or a featurizer or a custom slot gives "
                    "values that are huge or not numbers."
                )
            losses.append(batch_losses)
            hits.append(batch_hits)
            originals.append(np.repeat([e.original for e in batch], [len(e.labels) for e in batch]))
        wrong, original = ~np.concatenate(hits), np.concatenate(originals)
        epoch = Epoch(
            loss=float(np.concatenate(losses).mean()),
            wrong_originals=int(wrong[original].sum()),
            varied_error=float(wrong[~original].sum() / max(1, (~original).sum())),
        )
        self.epochs += 1
        self._bar.set_postfix(loss=f"{epoch.loss:.3f}", wrong=epoch.wrong_originals, refresh=False)
        self._bar.update()
        if self._after_epoch:
            self.predictor.scorer.refresh()
            self._after_epoch(self.predictor)
        return epoch

    def scored(self, examples: Sequence[Example]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield each example's similarities under the present weights, with its right labels."""
        self.predictor.scorer.refresh()
        scored = self.predictor.scorer(examples, self._pack)
        return ((scores, example.labels) for example, (scores, _) in zip(examples, scored))

    def mistakes(self, examples: Sequence[Example]) -> np.ndarray:
        """Return whether the present weights get each step wrong."""
        return np.concatenate([s.argmax(1) != right for s, right in self.scored(examples)])

    def _label_weights(self, examples: Sequence[Example]) -> np.ndarray:
        """Return the weights that balance labels: a rare one has sqrt(mean count / its count)."""
        labels = np.concatenate([example.labels for example in examples])
        counts = np.maximum(1, np.bincount(labels, minlength=len(self.predictor.labels)))
        highest = 1 if self.settings.balance_actions is False else MAX_LABEL_WEIGHT
        return np.clip(np.sqrt(counts.mean() / counts), 1, highest)
