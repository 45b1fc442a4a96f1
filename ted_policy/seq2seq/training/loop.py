"""Training a generator: early stopping, a time budget, and resuming after a kill."""

from __future__ import annotations

import hashlib
import json
import logging
import math
from pathlib import Path
from time import monotonic
from typing import Any, Callable, Sequence

from tqdm import tqdm
from tqdm.contrib.logging import logging_redirect_tqdm

from ted_policy import __version__
from ted_policy.corpora.dialogue import DEV, TRAIN
from ted_policy.errors import InputError, ModelError, TrainingError
from ted_policy.seq2seq.data.dataset import Dataset, responses
from ted_policy.seq2seq.data.examples import LONGEST_RESPONSE, GenerationExample, training_examples
from ted_policy.seq2seq.data.repertoire import Repertoire
from ted_policy.seq2seq.data.text import EntityFinder, Speller
from ted_policy.seq2seq.data.vocabulary import WordHider, WordVocabulary
from ted_policy.seq2seq.generator import KIND, Generator
from ted_policy.seq2seq.settings import Settings
from ted_policy.seq2seq.training.checkpoints import Checkpoint, Progress
from ted_policy.seq2seq.training.update import GeneratorUpdater, scheduled_learning_rate
from ted_policy.storage import MANIFEST
from ted_policy.support.files import read_text
from ted_policy.support.settings import POSITIVE

logger = logging.getLogger(__name__)

# Without `epochs`, training makes this many passes, or more if the data is small.
DEFAULT_EPOCHS = 20
LEAST_UPDATES = 600
LEAST_UPDATES_A_CHECK = 40
CHECKPOINT_SECONDS = 30.0

BUDGET, CONVERGED, EPOCHS = "budget", "converged", "epochs"


def train(
    dataset: Dataset,
    out: str | Path,
    settings: Settings | None = None,
    minutes: float | None = None,
) -> Generator:
    """Train into the folder `out`, or go on from where the same training stopped there.

    `minutes` limits the training time, counted over all sittings.
    """
    return train_by_clock(dataset, Path(out), settings or Settings(), minutes, monotonic)


def train_by_clock(
    dataset: Dataset,
    out: Path,
    settings: Settings,
    minutes: float | None,
    clock: Callable[[], float],
) -> Generator:
    """Train as `train` does, with the budget and the recorded times in the seconds of `clock`."""
    check_minutes(minutes)
    check_destination(out)
    described = json.dumps([settings.stored(), dataset.fingerprint(), __version__])
    identity = hashlib.sha256(described.encode()).hexdigest()[:16]
    finished = _finished_model(out, identity)
    if finished:
        logger.info("%s already holds this model, fully trained.", out)
        return finished

    generator, updater = prepare(dataset, settings)
    held_out = dataset.splits.get(DEV)
    if not held_out:
        logger.warning("There are no dev dialogues, so the loss shown is on the training ones.")
    checked = training_examples(held_out or dataset.split(TRAIN), settings)
    layers = {"network": generator.network, "optimizer": updater.optimizer}
    checkpoint = Checkpoint(out, identity, layers)
    loop = ResumableLoop(generator, updater, checked, checkpoint, minutes, clock)
    stopped_by = loop.finish()

    progress, loss = loop.progress, loop.keep_weights()
    generator.record = {
        "identity": identity,
        "data": dict(dataset.origin),
        "stopped_by": stopped_by,
        "epochs": progress.updates / updater.updates_an_epoch,
        "seconds": progress.seconds,
        "seconds_to_best": progress.best["seconds"],
        "dev_loss": loss if held_out else None,
        "parameters": generator.network.parameter_count,
        "checks": progress.checks,
    }
    generator.save(out)
    if stopped_by != BUDGET:  # otherwise a larger budget can take it further
        checkpoint.remove()
    return generator


def prepare(dataset: Dataset, settings: Settings) -> tuple[Generator, GeneratorUpdater]:
    """Return an untrained generator for the dataset, and the updater that trains it."""
    conversations = dataset.split(TRAIN)
    planned, examples = dataset.planned, training_examples(conversations, settings)
    texts = [response.wording for response in planned] or [
        said[position].text for said in conversations for position in responses(said)
    ]
    if not texts:
        raise InputError("No training dialogue has a response to a user.")
    longest = max(len(response.words) for example in examples for response in example.responses)
    generator = Generator(
        settings,
        WordVocabulary.of_examples(examples) if planned else WordVocabulary.learn(conversations),
        Speller.learn(texts, wordings=bool(planned)),
        min(longest + 5, LONGEST_RESPONSE),  # a copied name may be longer than any seen
        dataset.training_values,
        repertoire=Repertoire.learn(planned, dataset.templates) if planned else None,
    )
    if generator.repertoire and dataset.templates:
        _warn_of_fixed_values(generator.repertoire, generator.entities)
    hider = WordHider(conversations, generator.entities, settings.hide_rate)
    return generator, GeneratorUpdater(generator, examples, hider)


def _warn_of_fixed_values(repertoire: Repertoire, entities: EntityFinder) -> None:
    for act, wordings in repertoire.wordings.items():
        for wording in wordings:
            if values := repertoire.fixed_values(wording, [act], entities):
                logger.warning(
                    "%s will never say %r: no slot holds '%s' in its story. Set a slot there, "
                    "write a {placeholder}, or put the value in a variation of the response.",
                    act,
                    wording,
                    values[0],
                )


def check_minutes(minutes: Any) -> None:
    if minutes is not None and not POSITIVE.accepts(minutes):
        raise InputError(f"The time budget must be a number of minutes above 0, not {minutes!r}.")


def check_destination(out: Path) -> None:
    if out.exists() and not out.is_dir():
        raise InputError(f"{out}: this is a file, and a model needs a folder.")
    if (out / MANIFEST).exists() and f'"{KIND}"' not in read_text(out / MANIFEST):
        raise InputError(
            f"{out / MANIFEST} does not belong to a generator, and would be overwritten. "
            "Choose another folder, or remove it."
        )


def _finished_model(out: Path, identity: str) -> Generator | None:
    try:
        generator = Generator.load(out)
    except ModelError:
        return None
    record = generator.record
    return (
        generator if record.get("identity") == identity and record["stopped_by"] != BUDGET else None
    )


class ResumableLoop:
    """The generators' training loop: it keeps to a time budget, and goes on from a checkpoint."""

    def __init__(
        self,
        generator: Generator,
        updater: GeneratorUpdater,
        checked: Sequence[GenerationExample],
        checkpoint: Checkpoint,
        minutes: float | None,
        clock: Callable[[], float],
    ) -> None:
        self._network, self._settings = generator.network, generator.settings
        self._updater, self._checked, self._checkpoint = updater, checked, checkpoint
        self._budget = 60 * minutes if minutes else math.inf
        an_epoch = updater.updates_an_epoch
        epochs = self._settings.epochs or max(DEFAULT_EPOCHS, math.ceil(LEAST_UPDATES / an_epoch))
        self._total_updates = epochs * an_epoch
        self._updates_a_check = math.ceil(LEAST_UPDATES_A_CHECK / an_epoch) * an_epoch
        self.progress: Progress = checkpoint.restore()
        self._clock, self._clock_zero = clock, clock() - self.progress.seconds
        self._save()  # an unwritable folder is found before the work, not after

    def finish(self) -> str:
        """Train until there is a reason to stop, and return it."""
        progress = self.progress
        if progress.updates:
            logger.info("Resuming after %.1f epochs and %.0f s.", self._epochs, progress.seconds)
        layout = "Training {percentage:3.0f}%|{bar}| {elapsed}<{remaining}{postfix}"
        bar = tqdm(total=1, initial=self._share_done, bar_format=layout, leave=False, disable=None)
        with bar, logging_redirect_tqdm():
            while not (reason := self._reason_to_stop()):
                loss = self._update()
                bar.set_postfix_str(f"epoch {self._epochs:.1f}, loss {loss:.3f}", refresh=False)
                bar.update(self._share_done - bar.n)
                if progress.updates % self._updates_a_check == 0:
                    self._check()
                elif progress.seconds - self._saved_at >= CHECKPOINT_SECONDS:
                    self._save()
            if not progress.checks or progress.checks[-1]["steps"] < progress.updates:
                self._check()
        return reason

    def keep_weights(self) -> float:
        """Give the network the weights that the settings `keep`, and return their loss.

        The mean of the checks from the best one on is kept only if its loss is lower still.
        """
        progress = self.progress
        if self._settings.keep == "last":
            return progress.checks[-1]["loss"]
        if self._settings.keep == "mean" and progress.checks_since_best:
            self._network.set_weights(progress.mean_weights)
            loss = self._updater.loss(self._checked)
            if loss < progress.best["loss"]:
                return loss
        self._network.set_weights(progress.best_weights)
        return progress.best["loss"]

    @property
    def _epochs(self) -> float:
        return self.progress.updates / self._updater.updates_an_epoch

    @property
    def _share_done(self) -> float:
        """The share of the training done, by updates or by time, whichever is further along.

        The learning rate has thus fallen by the time that either runs out.
        """
        progress = self.progress
        return min(
            1.0, max(progress.updates / self._total_updates, progress.seconds / self._budget)
        )

    def _reason_to_stop(self) -> str | None:
        if self.progress.checks_since_best >= self._settings.patience:
            return CONVERGED
        if self.progress.updates >= self._total_updates:
            return EPOCHS
        return BUDGET if self.progress.updates and self.progress.seconds >= self._budget else None

    def _update(self) -> float:
        progress = self.progress
        learning_rate = scheduled_learning_rate(
            self._settings, progress.updates + 1, self._share_done
        )
        loss = self._finite(self._updater.update(progress.updates, learning_rate))
        progress.updates += 1
        progress.seconds = self._clock() - self._clock_zero
        return loss

    def _check(self) -> None:
        progress = self.progress
        loss = self._finite(self._updater.loss(self._checked))
        progress.checks.append(
            {"steps": progress.updates, "seconds": progress.seconds, "loss": loss}
        )
        if not progress.checks_since_best:
            progress.best_weights = self._network.get_weights()
        if self._settings.keep == "mean":
            progress.add_to_mean(self._network.get_weights())
        logger.info("Epoch %.1f, %.0f s: loss %.4f", self._epochs, progress.seconds, loss)
        self._save()

    def _save(self) -> None:
        self._checkpoint.save(self.progress)
        self._saved_at = self.progress.seconds

    def _finite(self, loss: float) -> float:
        if not math.isfinite(loss):
            raise TrainingError(
                f"The loss is {loss} after {self.progress.updates} updates. Lower 'learning_rate'."
            )
        return loss
