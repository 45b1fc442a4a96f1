"""The models that the policy benchmark trains, and the store that keeps them between calls."""

from __future__ import annotations

import hashlib
import json
import logging
from dataclasses import asdict, dataclass
from functools import lru_cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, Callable

from benchmarks.common import EXAMPLE_BOT, ROOT
from ted_policy.evaluation.comparison.configs import read_config
from ted_policy.evaluation.comparison.training_runs import TrainingJob, train_bot
from ted_policy.support.files import read_json, whole_folder, write_json

logger = logging.getLogger(__name__)

STOCK, OURS, MEMOIZATION = "TEDPolicy", "ted_policy.TransformerPolicy", "MemoizationPolicy"

# These come without a config. The policy is trained alone, with these keys and no augmentation.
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
            return [{**keys, **CORPUS_KEYS[self.bot], **stock_keys}]
        entries = read_config(folder / "config.yml").settings["policies"]
        return [{**entry, **keys} if entry["name"] == STOCK else entry for entry in entries]

    def job(self, bots: Path) -> TrainingJob:
        folder = self.folder(bots)
        own = {} if self.bot in CORPUS_KEYS else read_config(folder / "config.yml").settings
        config = {**own, "policies": self.policies(folder)}
        augmentation = 0 if self.bot in CORPUS_KEYS else self.augmentation
        return TrainingJob(folder, folder / "domain.yml", folder / "data", config, augmentation)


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


class RunStore:
    """A folder a run: its archive, and a record of all that has been measured on it."""

    def __init__(self, folder: Path, bots: Path) -> None:
        self.folder, self.bots = folder, bots

    def archive(self, run: Run) -> Path:
        return self.folder / run.name / "model.tar.gz"

    def record(self, run: Run) -> dict[str, Any]:
        """Empty unless the run is finished, and its config, data and code are today's.

        Measurements made by other measuring code are left out.
        """
        if not self._record_file(run).exists():
            return {}
        record = read_json(self._record_file(run))
        if record["fingerprint"] != self._fingerprint(run):
            return {}
        if record.get("measured_by") != _measuring_code():
            record = {key: record[key] for key in ("fingerprint", "timed", "training")}
        return record

    def train(self, run: Run, timed: bool) -> None:
        """A run made only to be scored is trained again when its time is wanted."""
        record = self.record(run)
        if record and (record["timed"] or not timed):
            return
        logger.info("Training %s", run.name)
        fingerprint = self._fingerprint(run)
        with whole_folder(self.folder / run.name) as draft:
            cost = train_bot(run.job(self.bots), draft / self.archive(run).name, run.name)
            record = {"fingerprint": fingerprint, "timed": timed, "training": asdict(cost)}
            write_json(draft / self._record_file(run).name, record)

    def measure(self, run: Run, key: str, measurement: Callable[[Run, Path, Path], Any]) -> Any:
        """A measurement of a trained run. It is made once, and kept in the run's record."""
        record = {**self.record(run), "measured_by": _measuring_code()}
        if key not in record:
            logger.info("Measuring %s of %s", key, run.name)
            record[key] = measurement(run, self.archive(run), run.folder(self.bots))
            write_json(self._record_file(run), record)
        return record[key]

    def value(self, run: Run, *keys: str) -> Any:
        """What the record holds under these nested keys, or None."""
        found: Any = self.record(run)
        for key in keys:
            found = (found or {}).get(key)
        return found

    def timing(self, run: Run, *keys: str) -> Any:
        """A training time counts only if the run was made to be timed."""
        return self.value(run, *keys) if self.value(run, "timed") else None

    def policy_seconds(self, run: Run) -> float | None:
        return self.timing(run, "training", "component_seconds", run.class_name)

    def _record_file(self, run: Run) -> Path:
        return self.folder / run.name / "record.json"

    def _fingerprint(self, run: Run) -> str:
        job = run.job(self.bots)
        inputs = [job.config, job.augmentation, version("rasa")]
        if run.policy.startswith("ted_policy."):
            from ted_policy import TransformerPolicy

            inputs.append(TransformerPolicy.fingerprint_addon({}))
        digest = hashlib.sha256(json.dumps(inputs, sort_keys=True).encode())
        for path in sorted(job.bot_folder.rglob("*.yml")):
            digest.update(path.read_bytes())
        return digest.hexdigest()


@lru_cache(maxsize=None)
def _measuring_code() -> str:
    sources = [*ROOT.glob("benchmarks/*.py"), *ROOT.glob("ted_policy/evaluation/*.py")]
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(sources))).hexdigest()
