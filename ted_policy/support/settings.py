"""Settings as dataclass fields, each with the rule that its value must meet."""

from __future__ import annotations

import math
from dataclasses import field, fields
from typing import Any, Callable, Iterable, Mapping, NamedTuple, Sequence, Type, TypeVar

from ted_policy.errors import InputError, nearest

S = TypeVar("S")


class Rule(NamedTuple):
    """A test of a value, and the words that complete "it must be ..." for one that fails."""

    accepts: Callable[[Any], bool]
    wanted: str
    parts: Callable[[Any], Iterable[str]] = lambda value: ()  # the faults inside an accepted value


def is_number(value: Any) -> bool:
    return isinstance(value, (int, float)) and not isinstance(value, bool)


def whole(least: int) -> Rule:
    return Rule(lambda v: type(v) is int and v >= least, f"a whole number, {least} or more")


def number(low: float, high: float) -> Rule:
    return Rule(lambda v: is_number(v) and low <= v <= high, f"a number from {low} to {high}")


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
POSITIVE = Rule(lambda v: is_number(v) and 0 < v < math.inf, "a number above 0")
FLAG = Rule(lambda v: isinstance(v, bool), "true or false")
NAME = Rule(lambda v: isinstance(v, str), "a name")


def setting(default: Any, rule: Rule) -> Any:
    return field(default=default, metadata={"rule": rule})


class KeyFault(NamedTuple):
    """A key that is unknown, or whose value breaks its rule."""

    key: Any
    message: str
    meant: str | None = None  # for an unknown key, the nearest known one


def find_faults(
    kind: Any, given: Mapping[str, Any], ignored: Mapping[str, Rule] | None = None
) -> list[KeyFault]:
    """Return the unknown keys and bad values in `given`, for the dataclass `kind`.

    `ignored` has the rules of keys that are accepted, though they are no field of `kind`.
    """
    rules = {**(ignored or {}), **{f.name: f.metadata["rule"] for f in fields(kind)}}
    faults = []
    for key, value in given.items():
        if key not in rules:
            meant = nearest(str(key).lower(), rules)
            faults.append(KeyFault(key, f"unknown key '{key}'. Did you mean '{meant}'?", meant))
        elif not rules[key].accepts(value):
            faults.append(KeyFault(key, f"'{key}' is {value!r}, but must be {rules[key].wanted}."))
        else:
            faults += [KeyFault(key, message) for message in rules[key].parts(value)]
    return faults


def refuse(faults: Sequence[KeyFault]) -> None:
    """Raise one `InputError` that names all of the faults, if there are any."""
    if len(faults) > 1:
        lines = "".join(f"\n  {fault.message}" for fault in faults)
        raise InputError(f"{len(faults)} keys cannot be used:{lines}")
    if faults:
        raise InputError(faults[0].message)


def check_settings(
    kind: Any, given: Mapping[str, Any], ignored: Mapping[str, Rule] | None = None
) -> None:
    """Raise `InputError` on unknown keys or bad values for the dataclass `kind`."""
    refuse(find_faults(kind, given, ignored))


def build_settings(
    kind: Type[S], given: Mapping[str, Any], ignored: Mapping[str, Rule] | None = None
) -> S:
    """Check `given`, and return it as a `kind`. Lists become tuples, so that it cannot change."""
    check_settings(kind, given, ignored)
    ours = {f.name: given[f.name] for f in fields(kind) if f.name in given}  # type: ignore[arg-type]
    return kind(**{key: tuple(v) if isinstance(v, list) else v for key, v in ours.items()})
