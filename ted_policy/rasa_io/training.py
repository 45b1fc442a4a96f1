"""Training a bot in a child process, and measuring what that costs."""

from __future__ import annotations

import re
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Mapping

from ruamel.yaml import YAML
from tqdm import tqdm

from ted_policy.errors import TrainingError
from ted_policy.rasa_io.processes import ChildProcess
from ted_policy.support.files import write_file, write_json

# Rasa's graph says when it creates a component and when `train` has returned. Its usual
# "Starting to train" line comes too early: before Rasa fingerprints every training tracker.
_STARTED = re.compile(r"([\d.]+) Node 'train_(\S+)' loading '(\w+)\.")
_FINISHED = re.compile(r"([\d.]+) Hook 'LoggingHook.on_after_node' running for node 'train_(\S+)'")
_EPOCH_BAR = re.compile(r"Epochs:.*\| (\d+)/(\d+) \[[\d:]+<([\d:]+)")


@dataclass(frozen=True)
class TrainingJob:
    """What one run of `rasa train` or of `ted-policy train` is given."""

    bot_folder: Path
    domain: Path
    stories: Path
    config: Mapping[str, Any]
    augmentation: int | None = None  # None leaves the command's default
    with_nlu: bool = False  # stories with text need the whole of `rasa train`
    cache: Path | None = None  # the folder of Rasa's cache, which is otherwise off
    is_ours: bool = False  # the command is `ted-policy train`
    is_validated: bool = False  # the command checks the bot first


class Training:
    """One training in a child process. It writes only into `scratch` and the job's cache."""

    def __init__(self, job: TrainingJob, scratch: Path, is_forked: bool = False) -> None:
        self._scratch, self._graph_log = scratch, scratch / "graph.log"
        self._graph_log.touch()
        write_json(scratch / "logging.yml", _logging_config(self._graph_log))
        with (scratch / "config.yml").open("w", encoding="utf-8") as config:
            YAML(typ="safe").dump(_portable_config(job), config)
        self.process = ChildProcess(_command(job), scratch, job.bot_folder, is_forked, job.cache)

    @property
    def graph_log(self) -> str:
        """What Rasa's graph has logged so far about its components."""
        return self._graph_log.read_text("utf-8", "replace")

    def archive(self) -> Path:
        """Return the model of a training that has ended, or raise `TrainingError`."""
        trained = self._scratch / "model.tar.gz"
        # `rasa train core` exits with 0 after some failures.
        if self.process.finish() != 0 or not trained.exists():
            raise TrainingError(f"Rasa did not train a model:\n{self.process.last_lines()}")
        return trained


@dataclass(frozen=True)
class TrainingCost:
    """The time and memory that a training took."""

    command_seconds: float
    component_seconds: dict[str, float]  # by class name: featurizing, tracing and saving included
    peak_megabytes: float | None


def train_bot(job: TrainingJob, archive: Path, title: str = "Training") -> TrainingCost:
    """Write the model to `archive`, and Rasa's output to `training.log` beside it.

    Rasa's cache is off, and the bot's files are only read.
    """
    progress = tqdm(desc=title, bar_format="{desc} [{elapsed}{postfix}]", disable=None, leave=False)
    with progress, tempfile.TemporaryDirectory(prefix="ted-policy-") as folder:
        training = Training(job, Path(folder))
        process = training.process
        try:
            process.wait(lambda line: progress.set_postfix_str(stage(training.graph_log, line)))
            trained = training.archive()
        except TrainingError as error:
            raise TrainingError(f"{title}: {error}") from None
        finally:
            process.kill()
        archive.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(str(trained), archive)
        write_file(archive.with_name("training.log"), process.output)
        seconds = component_seconds(training.graph_log)
    return TrainingCost(process.seconds, seconds, process.peak_megabytes)


def stage(graph_log: str, last_line: str) -> str:
    """Return what Rasa is training, and how long that will take if its own progress bar says."""
    names = [name for _, _, name in _STARTED.findall(graph_log) if name != "FingerprintComponent"]
    if not names:
        return "reading the bot"
    bar = _EPOCH_BAR.search(last_line)
    return f"{names[-1]}, epoch {bar[1]} of {bar[2]}, {bar[3]} left" if bar else names[-1]


def component_seconds(graph_log: str) -> dict[str, float]:
    finished = {node: float(time) for time, node in _FINISHED.findall(graph_log)}
    # A node's last start counts: Rasa first runs the graph once with stand-ins, for its cache.
    started = {node: (name, float(time)) for time, node, name in _STARTED.findall(graph_log)}
    seconds: dict[str, float] = {}
    for node, (name, time) in started.items():
        seconds[name] = seconds.get(name, 0.0) + finished[node] - time
    return seconds


def _command(job: TrainingJob) -> list[str]:
    stories = str(job.stories.resolve())
    data = ["--data", stories] if job.with_nlu else ["core", "-s", stories]
    command = ["ted_policy" if job.is_ours else "rasa", "train", *data, "-c", "config.yml"]
    command += ["-d", str(job.domain.resolve()), "--out", ".", "--fixed-model-name", "model"]
    if (job.is_ours or job.with_nlu) and not job.is_validated:
        command.append("--skip-validation")
    if not job.is_ours:
        command += ["--logging-config-file", "logging.yml"]
    if job.augmentation is not None:
        command += ["--augmentation", str(job.augmentation)]
    return command


def _portable_config(job: TrainingJob) -> dict[str, Any]:
    """Return the config as it must read from outside the bot's folder."""
    config = {"assistant_id": "comparison", "language": "en", "policies": None, **job.config}
    if job.with_nlu:
        config.setdefault("pipeline", None)
    if config.get("imports"):
        config["imports"] = [str((job.bot_folder / path).resolve()) for path in config["imports"]]
    return config


def _logging_config(graph_log: Path) -> dict[str, Any]:
    handler = {"class": "logging.FileHandler", "filename": str(graph_log), "formatter": "timed"}
    handler["encoding"] = "utf-8"
    logger = {"level": "DEBUG", "handlers": ["graph"], "propagate": False}
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "formatters": {"timed": {"format": "%(created)f %(message)s"}},
        "handlers": {"graph": handler},
        "loggers": {"rasa.engine.graph": logger},
    }
