"""A policy's config, checked once and turned into a typed, immutable object."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, fields
from typing import Any, Callable, Mapping, NamedTuple, Type, TypeVar

from ted_policy.errors import InputError, nearest
from ted_policy.next_action.stock_keys import IGNORED
from ted_policy.stories.robustness.variations import KINDS

HISTORY_CAP = 256  # states seen without `max_history`


class Rule(NamedTuple):
    accepts: Callable[[Any], bool]
    wanted: str


def whole(least: int) -> Rule:
    return Rule(lambda v: type(v) is int and v >= least, f"a whole number, {least} or more")


def number(low: float, high: float) -> Rule:
    return Rule(
        lambda v: type(v) in (int, float) and low <= v <= high, f"a number from {low} to {high}"
    )


def one_of(*words: str) -> Rule:
    return Rule(lambda v: v in words, f"one of {', '.join(words)}")


def optional(rule: Rule) -> Rule:
    return Rule(lambda v: v is None or rule.accepts(v), rule.wanted)


def list_of(rule: Rule) -> Rule:
    return Rule(
        lambda v: isinstance(v, (list, tuple)) and all(map(rule.accepts, v)),
        f"a list, each item {rule.wanted}",
    )


INTEGER = Rule(lambda v: type(v) is int, "a whole number")
VARIATION_KINDS = list_of(one_of(*KINDS))
FLAG = Rule(lambda v: isinstance(v, bool), "true or false")
NAME = Rule(lambda v: isinstance(v, str), "a name")
FLAGS = Rule(
    lambda v: all(map(FLAG.accepts, v.values() if isinstance(v, dict) else [v])),
    "true, false, or one of those for each entity",
)


def setting(default: Any, rule: Rule) -> Any:
    return field(default=default, metadata={"rule": rule})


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
    entity_recognition: bool = setting(True, FLAG)
    split_entities_by_comma: Any = setting(True, FLAGS)

    ignore_stray_entities: bool = setting(True, FLAG)
    abstain: bool = setting(True, FLAG)
    prevent_loops: bool = setting(True, FLAG)
    min_confidence: float = setting(0.31, number(0, 0.99))


S = TypeVar("S", bound=NetworkSettings)


def default_config(kind: Type[NetworkSettings]) -> dict[str, Any]:
    defaults = {f.name: f.default for f in fields(kind)}
    return {k: list(v) if isinstance(v, tuple) else v for k, v in defaults.items()}


def parse_settings(
    kind: Type[S], config: Mapping[str, Any], ignored: Mapping[str, tuple[Any, ...]] = IGNORED
) -> S:
    """Raises `InputError` on an unknown key or a bad value."""
    rules = {f.name: f.metadata["rule"] for f in fields(kind)}
    rules.update(
        {key: optional(_stock_rule(ok)) for key, ok in ignored.items() if key not in rules}
    )
    given = _without_featurizer(config)
    for key, value in given.items():
        if key not in rules:
            raise InputError(f"unknown key '{key}'. Did you mean '{nearest(str(key), rules)}'?")
        if not rules[key].accepts(value):
            raise InputError(f"'{key}' is {value!r}, but must be {rules[key].wanted}.")
    ours = {f.name: given[f.name] for f in fields(kind) if f.name in given}
    frozen: dict[str, Any] = {k: tuple(v) if isinstance(v, list) else v for k, v in ours.items()}
    return kind(**frozen)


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
