"""The keys of each policy, apart from its class, so that checking a config needs no TensorFlow."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, ClassVar, Mapping

from ted_policy.next_action.keys import IGNORED
from ted_policy.next_action.settings import (
    PUBLISHED_WIDTH,
    VARIATION_KINDS,
    NetworkSettings,
    PolicySettings,
)
from ted_policy.support.settings import INTEGER, NAME, list_of, number, setting, whole


@dataclass(frozen=True)
class TransformerSettings(PolicySettings):
    layers: int = setting(1, whole(1))
    heads: int = setting(4, whole(1))


@dataclass(frozen=True)
class LSTMSettings(PolicySettings):
    units: int = setting(128, whole(1))


@dataclass(frozen=True)
class REDPSettings(PolicySettings):
    units: int = setting(64, whole(2))
    attention_units: int = setting(20, whole(1))
    shift_range: int = setting(5, whole(0))
    memory_span: int = setting(64, whole(2))  # in states; the T of the chrono bias

    overruled: ClassVar[Mapping[str, Any]] = {**PolicySettings.overruled, "width": PUBLISHED_WIDTH}


@dataclass(frozen=True)
class UnlikelyIntentSettings(NetworkSettings):
    priority: int = setting(2, INTEGER)
    ranking_length: int = setting(10, whole(0))
    tolerance: float = setting(0.0, number(0, 1))
    ignore_intents_list: tuple[str, ...] = setting((), list_of(NAME))

    layers: int = setting(1, whole(1))
    heads: int = setting(4, whole(1))
    # A digression at a question where no story has it is what this policy is meant to flag.
    variations: tuple[str, ...] = setting(("topics", "slots"), VARIATION_KINDS)


IGNORED_FOR_INTENTS: dict[str, tuple[Any, ...]] = {
    **IGNORED,
    "featurizers": (list,),
    "entity_recognition": (bool,),
    "split_entities_by_comma": (bool, dict),
}

# Class name -> its settings, and the keys of Rasa's policy that it accepts and ignores.
POLICY_KEYS: dict[str, tuple[type[NetworkSettings], Mapping[str, tuple[Any, ...]]]] = {
    "TransformerPolicy": (TransformerSettings, IGNORED),
    "LSTMPolicy": (LSTMSettings, IGNORED),
    "REDPPolicy": (REDPSettings, IGNORED),
    "UnlikelyIntentPolicy": (UnlikelyIntentSettings, IGNORED_FOR_INTENTS),
}
