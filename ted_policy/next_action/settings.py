"""A policy's config, checked once and turned into a typed, immutable object."""

from __future__ import annotations

import math
from dataclasses import dataclass, fields
from difflib import SequenceMatcher
from typing import Any, ClassVar, Collection, Generic, Mapping, Type, TypeVar

from ted_policy.guard.settings import GuardSettings, Pattern, Requirement
from ted_policy.next_action.keys import IGNORED, repair_faults, requirement_faults
from ted_policy.stories.states import FALLBACK
from ted_policy.support.settings import (
    FLAG,
    INTEGER,
    NAME,
    KeyFault,
    Rule,
    build_settings,
    find_faults,
    list_of,
    number,
    one_of,
    optional,
    refuse,
    setting,
    whole,
)

HISTORY_CAP = 256  # states seen without `max_history`
PUBLISHED_WIDTH = 20  # of the space in which both papers compare a dialogue with an action

KINDS = ("topics", "digressions", "slots", "entities")
VARIATION_KINDS = list_of(one_of(*KINDS))
FLAGS = Rule(
    lambda v: all(map(FLAG.accepts, v.values() if isinstance(v, dict) else [v])),
    "true, false, or one of those for each entity",
)
FEATURIZER = Rule(
    lambda v: not v or (isinstance(v, list) and isinstance(v[0], dict)), "a list of one mapping"
)
REPAIR = Rule(
    lambda v: v is None or isinstance(v, dict), "a mapping", lambda v: repair_faults(v or {})
)
REQUIREMENTS = Rule(lambda v: isinstance(v, (list, tuple)), "a list", requirement_faults)
NEAR_MISS = 0.8  # the share of two keys' letters that match
# A typo in one of these would switch safety off, so a looser likeness counts as a near miss.
SAFETY_KEYS, NEAR_A_SAFETY_KEY = ("repair", "requires", "strict_actions"), 0.6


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
    balance_actions: bool | None = setting(None, optional(FLAG))
    data_kind: str = setting("auto", one_of("auto", "stories", "corpus"))
    variations: tuple[str, ...] = setting(KINDS, VARIATION_KINDS)
    calibrate: bool = setting(True, FLAG)

    @property
    def history(self) -> int:
        return self.max_history or HISTORY_CAP


@dataclass(frozen=True)
class PolicySettings(NetworkSettings):
    """What the three next-action policies share."""

    as_published: bool = setting(False, FLAG)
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
    repair: Any = setting(None, REPAIR)
    requires: tuple[Any, ...] = setting((), REQUIREMENTS)

    # What `as_published` overrules, as the papers lack it.
    overruled: ClassVar[Mapping[str, Any]] = {
        "recap": False,
        "variations": (),
        "linear_model": False,
        "calibrate": False,
    }

    def __post_init__(self) -> None:
        for key, value in self.overruled.items() if self.as_published else ():
            object.__setattr__(self, key, value)

    def for_guard(self, fallback: str = FALLBACK) -> GuardSettings:
        """Return the guard's keys. `fallback` is the action with which Rasa falls back."""
        return GuardSettings(
            self.anywhere_intents,
            self.strict_actions,
            self.ignore_stray_entities,
            self.prevent_loops,
            fallback,
            **{name: Pattern(**keys) for name, keys in (self.repair or {}).items()},
            requires=tuple(
                Requirement(r["slots"], r["for"], r["otherwise"]) for r in self.requires
            ),
        )


S = TypeVar("S", bound=NetworkSettings)


@dataclass(frozen=True)
class KeyReading(Generic[S]):
    """What a policy makes of its config."""

    settings: S  # with defaults in the place of bad values
    errors: list[KeyFault]  # bad values, and near misses of keys that have an effect
    unknown: list[Any]  # the other unknown keys, which are passed over


def default_config(kind: Type[NetworkSettings]) -> dict[str, Any]:
    defaults = {f.name: f.default for f in fields(kind)}
    return {k: list(v) if isinstance(v, tuple) else v for k, v in defaults.items()}


def parse_settings(
    kind: Type[S], config: Mapping[str, Any], ignored: Mapping[str, tuple[Any, ...]] = IGNORED
) -> S:
    """Return the config's settings, or raise one `InputError` for all keys that cannot be used."""
    reading = read_keys(kind, config, ignored)
    refuse(reading.errors)
    return reading.settings


def read_keys(
    kind: Type[S], config: Mapping[str, Any], ignored: Mapping[str, tuple[Any, ...]] = IGNORED
) -> KeyReading[S]:
    """Return the config's settings, its faults, and the unknown keys that are passed over.

    Rasa's own policies pass over a key that they do not know, so old configs have many.
    """
    stock_rules = {key: optional(_stock_rule(accepted)) for key, accepted in ignored.items()}
    stock_rules["featurizer"] = FEATURIZER
    given = dict(config)
    # Rasa's `featurizer` list can carry `max_history`, which then wins. Its classes are unused.
    featurizer = given.get("featurizer")
    if featurizer and FEATURIZER.accepts(featurizer) and "max_history" in featurizer[0]:
        given["max_history"] = featurizer[0]["max_history"]
    faults = find_faults(kind, given, stock_rules)
    effective = {"featurizer", *default_config(kind)}
    unknown = [fault for fault in faults if fault.meant and not _is_near_miss(fault, effective)]
    for fault in faults:
        given.pop(fault.key, None)
    errors = [fault for fault in faults if fault not in unknown]
    errors += [
        KeyFault(key, f"'{key}' needs the guard, which 'abstain: false' turns off.")
        for key in ("repair", "requires")
        if given.get(key) and given.get("abstain") is False
    ]
    return KeyReading(build_settings(kind, given, stock_rules), errors, [f.key for f in unknown])


def _is_near_miss(fault: KeyFault, effective: Collection[str]) -> bool:
    likeness = SequenceMatcher(a=str(fault.key).lower(), b=fault.meant or "").ratio()
    least = NEAR_A_SAFETY_KEY if fault.meant in SAFETY_KEYS else NEAR_MISS
    return fault.meant in effective and likeness >= least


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
