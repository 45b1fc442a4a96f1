"""All that decides which generator a training gives."""

from __future__ import annotations

import math
from dataclasses import dataclass, fields
from typing import Any, Mapping, NamedTuple

from ted_policy.errors import InputError, nearest


class Architecture(NamedTuple):
    layers: int  # the default depth
    recurrent: bool = False
    bidirectional: bool = False
    attends: bool = True
    universal: bool = False
    halting: bool = False


MODELS = {
    "lstm": Architecture(1, recurrent=True, attends=False),
    "lstm-attention": Architecture(1, recurrent=True),
    "bilstm": Architecture(1, recurrent=True, bidirectional=True, attends=False),
    "bilstm-attention": Architecture(1, recurrent=True, bidirectional=True),
    "transformer": Architecture(2),
    "universal-transformer": Architecture(3, universal=True),
    "universal-transformer-act": Architecture(4, universal=True, halting=True),
}

PRESETS: dict[str, dict[str, Any]] = {
    "default": {},
    # Section 4.2 of Saffar Mehrjardi et al. (2019). It gives no warm-up or feed-forward width.
    "paper": {
        "width": 128,
        "feed_forward": 512,
        "copy": False,
        "encoder": "turn",
        "recency": False,
        "dropout": 0.1,
        "schedule": "noam",
        "learning_rate": 0.2,
        "warmup_steps": 200,
        "beta1": 0.9,
        "beta2": 0.997,
        "epsilon": 1e-9,
        "batch_tokens": 4096,
        "epochs": 200,
        "patience": 3,
    },
}

_CHOICES = {"model": MODELS, "encoder": ("dialogue", "turn"), "schedule": ("linear", "noam")}
_SHARES = ("dropout", "hide_rate", "beta1", "beta2")
_LEAST = {"seed": 0, "max_context": 8}


@dataclass(frozen=True)
class Settings:
    """docs/generation.md describes each."""

    model: str = "transformer"
    width: int = 128
    feed_forward: int = 256
    heads: int = 4
    layers: int | None = None
    decoder_layers: int | None = None
    copy: bool = True
    encoder: str = "dialogue"
    recency: bool = True
    max_context: int = 400

    dropout: float = 0.1
    hide_rate: float = 0.15
    ponder_cost: float = 0.01
    schedule: str = "linear"
    learning_rate: float = 0.003
    warmup_steps: int = 60
    beta1: float = 0.9
    beta2: float = 0.98
    epsilon: float = 1e-8
    batch_tokens: int = 1024
    epochs: int | None = None
    patience: int = 6
    seed: int = 0

    def __post_init__(self) -> None:
        for field in fields(self):
            value = getattr(self, field.name)
            expected = _unmet_expectation(field.name, str(field.type), value)
            if expected:
                raise InputError(f"The setting '{field.name}' must be {expected}, not {value!r}.")

    @classmethod
    def preset(cls, name: str = "default", /, **changes: Any) -> Settings:
        """A preset's settings, with changes."""
        if name not in PRESETS:
            raise InputError(f"There is no preset '{name}'. Choose from: {', '.join(PRESETS)}.")
        return cls.from_mapping({**PRESETS[name], **changes})

    @classmethod
    def from_mapping(cls, values: Mapping[str, Any]) -> Settings:
        known = [field.name for field in fields(cls)]
        for key in values:
            if key not in known:
                raise InputError(
                    f"There is no setting '{key}'. Did you mean '{nearest(key, known)}'?"
                )
        return cls(**values)

    @property
    def architecture(self) -> Architecture:
        return MODELS[self.model]

    @property
    def encoder_depth(self) -> int:
        return self.layers or self.architecture.layers

    @property
    def decoder_depth(self) -> int:
        return self.decoder_layers or self.encoder_depth

    @property
    def once_a_dialogue(self) -> bool:
        return self.encoder == "dialogue"


def is_number(value: Any) -> bool:
    return isinstance(value, (int, float)) and not isinstance(value, bool) and math.isfinite(value)


def _unmet_expectation(name: str, kind: str, value: Any) -> str | None:
    if value is None and kind.endswith("None"):
        return None
    if name in _CHOICES:
        met, expected = value in list(_CHOICES[name]), f"one of {', '.join(_CHOICES[name])}"
    elif kind == "bool":
        met, expected = isinstance(value, bool), "true or false"
    elif kind.startswith("int"):
        least = _LEAST.get(name, 1)
        met, expected = type(value) is int and value >= least, f"a whole number from {least} up"
    elif name in _SHARES:
        met, expected = is_number(value) and 0 <= value < 1, "at least 0 and below 1"
    elif name == "ponder_cost":
        met, expected = is_number(value) and value >= 0, "a number from 0 up"
    else:
        met, expected = is_number(value) and value > 0, "a number above 0"
    return None if met else expected
