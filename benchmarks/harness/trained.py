"""The models that the policy benchmark trains, and what is kept of them between calls."""

from __future__ import annotations

import logging
from dataclasses import asdict, dataclass, replace
from functools import lru_cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, Callable

from benchmarks.harness.common import EXAMPLE_BOT, ROOT
from ted_policy.rasa_io.config import read_config
from ted_policy.rasa_io.training import TrainingJob, train_bot
from ted_policy.support.files import whole_folder
from ted_policy.support.fingerprints import fingerprint
from ted_policy.support.sweeps import JobStore, job_key

logger = logging.getLogger(__name__)

STOCK, OURS, MEMOIZATION = "TEDPolicy", "ted_policy.TransformerPolicy", "MemoizationPolicy"
TRAINING = "training"  # the name of its result, beside those of the measurements

# These come without a config. They get RulePolicy and the policy, and no augmentation.
CORPUS_KEYS: dict[str, dict[str, Any]] = {"redp": {}, "multiwoz": {"max_history": 10}}
# What `rasa init` gives stock TED.
RASA_DEFAULTS = {"max_history": 5, "epochs": 100, "constrain_similarities": True}


@dataclass(frozen=True)
class Run:
    """One training of one bot. Bots with a config keep it, but for the name of their TED."""

    bot: str
    policy: str
    epochs: int | None = None  # stock's only
    seed: int | None = None
    augmentation: int | None = None

    @property
    def name(self) -> str:
        settings = {"epochs": self.epochs, "seed": self.seed, "augmentation": self.augmentation}
        given = [f"{key}{value}" for key, value in settings.items() if value is not None]
        return "-".join([self.bot, self.class_name, *given])

    @property
    def class_name(self) -> str:
        return self.policy.rpartition(".")[2]

    def folder(self, bots: Path) -> Path:
        return (ROOT if self.bot == EXAMPLE_BOT else bots) / self.bot

    def policies(self, folder: Path) -> list[dict]:
        given = {"name": self.policy, "epochs": self.epochs, "random_seed": self.seed}
        keys = {key: value for key, value in given.items() if value is not None}
        if self.bot in CORPUS_KEYS:
            stock_keys = {"constrain_similarities": True} if self.policy == STOCK else {}
            return [{"name": "RulePolicy"}, {**keys, **CORPUS_KEYS[self.bot], **stock_keys}]
        entries = read_config(folder / "config.yml").settings["policies"]
        return [{**entry, **keys} if entry["name"] == STOCK else entry for entry in entries]

    def job(self, bots: Path) -> TrainingJob:
        folder = self.folder(bots)
        own = {} if self.bot in CORPUS_KEYS else read_config(folder / "config.yml").settings
        config = {**own, "policies": self.policies(folder)}
        augmentation = 0 if self.bot in CORPUS_KEYS else self.augmentation
        return TrainingJob(folder, folder / "domain.yml", folder / "data", config, augmentation)


@dataclass(frozen=True)
class ByOurCommand(Run):
    """A training by `ted-policy train core`, with its defaults."""

    @property
    def name(self) -> str:
        return f"{super().name}-our-command"

    def job(self, bots: Path) -> TrainingJob:
        return replace(super().job(bots), augmentation=None, is_ours=True, is_validated=True)


@dataclass(frozen=True)
class BesideRules(Run):
    """For the bots that have no config with stock TED in it."""

    @property
    def name(self) -> str:
        return f"{super().name}-rules"

    def policies(self, folder: Path) -> list[dict]:
        seed = {} if self.seed is None else {"random_seed": self.seed}
        keys = RASA_DEFAULTS if self.policy == STOCK else {}
        return [{"name": "RulePolicy"}, {"name": self.policy, **seed, **keys}]


class TrainedRuns:
    """A folder a run: its archive, and a `JobStore` of its training and its measurements.

    A new training replaces the folder, so no measurement outlives the model it was made on.
    """

    def __init__(self, folder: Path, bots: Path) -> None:
        self.folder, self.bots = folder, bots

    def archive(self, run: Run) -> Path:
        return self.folder / run.name / "model.tar.gz"

    def train(self, run: Run, timed: bool) -> None:
        """A run made only to be scored is trained again when its time is wanted."""
        kept = self.value(run, TRAINING)
        if kept and (kept["timed"] or not timed):
            return
        logger.info("Training %s", run.name)
        inputs = self._inputs(run, TRAINING)
        with whole_folder(self.folder / run.name) as draft:
            cost = train_bot(run.job(self.bots), draft / self.archive(run).name, run.name)
            result = {**asdict(cost), "timed": timed}
            JobStore(draft).write(job_key(TRAINING, inputs), inputs, result)

    def measure(self, run: Run, name: str, measurement: Callable[[Run, Path, Path], Any]) -> Any:
        """A measurement of a trained run. It is made once."""
        result = self.value(run, name)
        if result is None:
            logger.info("Measuring %s of %s", name, run.name)
            inputs = self._inputs(run, name)
            result = measurement(run, self.archive(run), run.folder(self.bots))
            JobStore(self.folder / run.name).write(job_key(name, inputs), inputs, result)
        return result

    def value(self, run: Run, name: str, *keys: str) -> Any:
        """What the training or a measurement gave, under these nested keys.

        None unless it was made with today's config, data and code.
        """
        job = job_key(name, self._inputs(run, name))
        found = JobStore(self.folder / run.name).read([job]).get(job)
        for key in keys:
            found = (found or {}).get(key)
        return found

    def timing(self, run: Run, *keys: str) -> Any:
        """A training time counts only if the run was made to be timed."""
        return self.value(run, *keys) if self.value(run, TRAINING, "timed") else None

    def policy_seconds(self, run: Run) -> float | None:
        return self.timing(run, TRAINING, "component_seconds", run.class_name)

    def _inputs(self, run: Run, name: str) -> dict[str, Any]:
        """All that decides the result of the training, or of the measurement `name`."""
        job = run.job(self.bots)
        inputs = {
            "config": job.config,
            "augmentation": job.augmentation,
            "data": fingerprint(*sorted(job.bot_folder.rglob("*.yml"))),
            "rasa": version("rasa"),
        }
        if run.policy.startswith("ted_policy."):
            from ted_policy import TransformerPolicy

            inputs["policy_code"] = TransformerPolicy.fingerprint_addon({})
        return inputs if name == TRAINING else {**inputs, "measuring_code": _measuring_code()}


@lru_cache(maxsize=None)
def _measuring_code() -> str:
    sources = [*ROOT.glob("benchmarks/**/*.py"), *ROOT.glob("ted_policy/tools/**/*.py")]
    return fingerprint(*sorted(sources))
