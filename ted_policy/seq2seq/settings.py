"""All that decides which generator a training gives."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, Mapping, NamedTuple

from ted_policy.errors import InputError
from ted_policy.support.settings import (
    FLAG,
    POSITIVE,
    Rule,
    build_settings,
    check_settings,
    is_number,
    one_of,
    optional,
    setting,
    whole,
)


class Architecture(NamedTuple):
    """What sets one of the seven models apart."""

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

_SHARE = Rule(lambda v: is_number(v) and 0 <= v < 1, "at least 0 and below 1")
_COST = Rule(lambda v: is_number(v) and 0 <= v < math.inf, "a number, 0 or more")


@dataclass(frozen=True)
class Settings:
    """A generator's architecture and training. docs/generation.md describes each key."""

    model: str = setting("transformer", one_of(*MODELS))
    width: int = setting(128, whole(1))
    feed_forward: int = setting(256, whole(1))
    heads: int = setting(4, whole(1))
    layers: int | None = setting(None, optional(whole(1)))
    decoder_layers: int | None = setting(None, optional(whole(1)))
    copy: bool = setting(True, FLAG)
    encoder: str = setting("dialogue", one_of("dialogue", "turn"))
    recency: bool = setting(True, FLAG)
    max_context: int = setting(400, whole(8))

    dropout: float = setting(0.1, _SHARE)
    hide_rate: float = setting(0.15, _SHARE)
    ponder_cost: float = setting(0.01, _COST)
    schedule: str = setting("linear", one_of("linear", "noam"))
    learning_rate: float = setting(0.003, POSITIVE)
    warmup_steps: int = setting(60, whole(1))
    beta1: float = setting(0.9, _SHARE)
    beta2: float = setting(0.98, _SHARE)
    epsilon: float = setting(1e-8, POSITIVE)
    batch_tokens: int = setting(1024, whole(1))
    epochs: int | None = setting(None, optional(whole(1)))
    patience: int = setting(6, whole(1))
    seed: int = setting(0, whole(0))
    attention: str | None = setting(None, optional(one_of("luong", "bahdanau")))
    keep: str = setting("best", one_of("best", "mean", "last"))

    def __post_init__(self) -> None:
        check_settings(self, vars(self))
        if self.attention and not (self.architecture.recurrent and self.architecture.attends):
            raise InputError(
                f"'attention' is for lstm-attention and bilstm-attention, not for {self.model}."
            )

    @classmethod
    def preset(cls, name: str = "default", /, **changes: Any) -> Settings:
        """Return the settings of the preset `name`, with `changes` applied."""
        if name not in PRESETS:
            raise InputError(f"There is no preset '{name}'. Choose from: {', '.join(PRESETS)}.")
        return cls.from_mapping({**PRESETS[name], **changes})

    @classmethod
    def from_mapping(cls, values: Mapping[str, Any]) -> Settings:
        return build_settings(cls, values)

    def stored(self) -> dict[str, Any]:
        """Return the settings as a dictionary to save.

        The newer keys are left out at their defaults, so that earlier trainings still resume.
        """
        unset = [("attention", None), ("keep", "best")]
        return dict(item for item in vars(self).items() if item not in unset)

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
