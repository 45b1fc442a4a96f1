"""The state of an unfinished training, kept inside the model's folder."""

from __future__ import annotations

import logging
import shutil
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Dict, List, Mapping

import numpy as np

from ted_policy.errors import ModelError
from ted_policy.nn.layers import Layer
from ted_policy.storage import MANIFEST, load_model, save_model

logger = logging.getLogger(__name__)

_KIND = "seq2seq checkpoint"
_BEST, _MEAN = "best", "mean"


@dataclass
class Progress:
    """How far a training has come, and its best weights so far."""

    updates: int = 0
    seconds: float = 0.0  # over all sittings
    # Of each: "seconds", "loss", and the updates so far, whose stored name is "steps".
    checks: List[Dict[str, float]] = field(default_factory=list)
    best_weights: Dict[str, np.ndarray] = field(default_factory=dict)
    mean_weights: Dict[str, np.ndarray] = field(default_factory=dict)  # from the best check on

    @property
    def best(self) -> dict[str, float]:
        return min(self.checks, key=lambda check: check["loss"])

    @property
    def checks_since_best(self) -> int:
        return len(self.checks) - 1 - self.checks.index(self.best) if self.checks else 0

    def add_to_mean(self, weights: dict[str, np.ndarray]) -> None:
        """Take in the latest check's weights. A new best check starts the mean afresh."""
        count = self.checks_since_best + 1
        if count == 1:
            self.mean_weights = weights
        else:
            self.mean_weights = {
                name: mean + (weights[name] - mean) / count
                for name, mean in self.mean_weights.items()
            }


class Checkpoint:
    """The saved state of one training.

    Its folder is named after the settings and data, so a mistyped command overwrites no other run.
    """

    def __init__(self, out: Path, identity: str, layers: Mapping[str, Layer]) -> None:
        self._folder = out / "checkpoints" / identity
        self._layers = layers

    def save(self, progress: Progress) -> None:
        document = {
            "steps": progress.updates,
            "seconds": progress.seconds,
            "checks": progress.checks,
        }
        parts = {name: layer.get_weights() for name, layer in self._layers.items()}
        parts[_BEST], parts[_MEAN] = progress.best_weights, progress.mean_weights
        arrays = {f"{part}:{name}": a for part, held in parts.items() for name, a in held.items()}
        save_model(self._folder, _KIND, document, arrays)

    def restore(self) -> Progress:
        """Put the layers back as they were saved. With nothing usable saved, start afresh."""
        if not (self._folder / MANIFEST).exists():
            return Progress()
        try:
            stored = load_model(self._folder, _KIND)
        except ModelError as error:
            logger.warning("Training starts again, because its checkpoint is unusable. %s", error)
            return Progress()
        parts: dict[str, dict[str, np.ndarray]] = {_BEST: {}, _MEAN: {}}
        for key, array in stored.arrays.items():
            part, name = key.split(":")
            parts.setdefault(part, {})[name] = array
        for part, layer in self._layers.items():
            layer.set_weights(parts[part])
        document = stored.document
        return Progress(
            document["steps"], document["seconds"], document["checks"], parts[_BEST], parts[_MEAN]
        )

    def remove(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)
        with suppress(OSError):  # it still holds another run's
            self._folder.parent.rmdir()
