"""A policy's config, checked once and turned into a typed, immutable object."""

from __future__ import annotations

import math
from dataclasses import dataclass, fields
from typing import Any, Mapping, Type, TypeVar

from ted_policy.errors import InputError
from ted_policy.next_action.stock_keys import IGNORED
from ted_policy.stories.augmentation import KINDS
from ted_policy.support.settings import (
    FLAG,
    INTEGER,
    NAME,
    Rule,
    build_settings,
    list_of,
    number,
    one_of,
    optional,
    setting,
    whole,
)

HISTORY_CAP = 256  # states seen without `max_history`

VARIATION_KINDS = list_of(one_of(*KINDS))
FLAGS = Rule(
    lambda v: all(map(FLAG.accepts, v.values() if isinstance(v, dict) else [v])),
    "true, false, or one of those for each entity",
)


@dataclass(frozen=True)
class NetworkSettings:
    """What every policy here shares. docs/configuration.md explains each key."""

    priority: int = setting(1, INTEGER)
    max_history: int | None = setting(None, optional(whole(0)))
    max_epochs: int | None = setting(None, optional(whole(1)))
    random_seed: int | None = setting(None, optional(whole(0)))
    ranking_length: int = setting(0, whole(0))

    width: int = setting(64, whole(4))
    recap: bool = setting(True, FLAG)
    dropout: float | None = setting(None, optional(number(0, 0.9)))
    step_size: float | None = setting(None, optional(number(1e-6, 1)))
    states_per_batch: int = setting(320, whole(1))
    balance_actions: bool = setting(True, FLAG)
    data_kind: str = setting("auto", one_of("auto", "stories", "corpus"))
    variations: tuple[str, ...] = setting(KINDS, VARIATION_KINDS)
    calibrate: bool = setting(True, FLAG)

    @property
    def history(self) -> int:
        return self.max_history or HISTORY_CAP


@dataclass(frozen=True)
class PolicySettings(NetworkSettings):
    """What the three next-action policies share."""

    featurizers: tuple[str, ...] = setting((), list_of(NAME))
    renormalize_confidences: bool = setting(False, FLAG)
    e2e_confidence_threshold: float = setting(0.5, number(0, math.inf))
    linear_model: bool = setting(True, FLAG)
    entity_recognition: bool = setting(True, FLAG)
    split_entities_by_comma: Any = setting(True, FLAGS)

    ignore_stray_entities: bool = setting(True, FLAG)
    abstain: bool = setting(True, FLAG)
    prevent_loops: bool = setting(True, FLAG)
    anywhere_intents: tuple[str, ...] = setting((), list_of(NAME))
    strict_actions: tuple[str, ...] = setting((), list_of(NAME))
    min_confidence: float = setting(0.31, number(0, 0.99))


S = TypeVar("S", bound=NetworkSettings)


def default_config(kind: Type[NetworkSettings]) -> dict[str, Any]:
    defaults = {f.name: f.default for f in fields(kind)}
    return {k: list(v) if isinstance(v, tuple) else v for k, v in defaults.items()}


def parse_settings(
    kind: Type[S], config: Mapping[str, Any], ignored: Mapping[str, tuple[Any, ...]] = IGNORED
) -> S:
    """Raises `InputError` on an unknown key or a bad value."""
    stock_rules = {key: optional(_stock_rule(accepted)) for key, accepted in ignored.items()}
    return build_settings(kind, _without_featurizer(config), stock_rules)


def _stock_rule(accepted: tuple[Any, ...]) -> Rule:
    if isinstance(accepted[0], str):
        return one_of(*accepted)
    names = {
        int: "a whole number",
        float: "a number",
        bool: "true or false",
        list: "a list",
        dict: "a mapping",
        str: "text",
    }
    wanted = names[float] if float in accepted else " or ".join(names[kind] for kind in accepted)
    return Rule(
        lambda v: isinstance(v, accepted) and isinstance(v, bool) == (bool in accepted), wanted
    )


def _without_featurizer(config: Mapping[str, Any]) -> dict[str, Any]:
    """Rasa's `featurizer` list can carry `max_history`, which then wins. Its classes are unused."""
    given = dict(config)
    featurizers = given.pop("featurizer", None) or [{}]
    if not (isinstance(featurizers, list) and isinstance(featurizers[0], dict)):
        raise InputError(f"'featurizer' is {featurizers!r}, but must be a list of one mapping.")
    if "max_history" in featurizers[0]:
        given["max_history"] = featurizers[0]["max_history"]
    return given
