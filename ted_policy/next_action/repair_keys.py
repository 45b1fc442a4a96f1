"""Checks the `repair` and `requires` keys, in which a typo must not switch anything off."""

from __future__ import annotations

from typing import Any, Collection, Iterator, Mapping

from ted_policy.errors import nearest
from ted_policy.support.settings import NAME, Rule, list_of, whole

NAMES = Rule(lambda v: bool(v) and list_of(NAME).accepts(v), "a list of one or more names")
SLOT_VALUES = Rule(
    lambda v: bool(v) and isinstance(v, dict) and all(map(NAME.accepts, v)),
    "one or more slots with their values, such as {logged_in: true}",
)
REPAIR_KEYS: Mapping[str, Mapping[str, Rule]] = {
    "cancel": {"intents": NAMES, "action": NAME},
    "repeat": {"intents": NAMES},
    "resume": {"action": NAME},
    "give_up": {"after": whole(1), "action": NAME},
}
REQUIREMENT_KEYS = {"slots": SLOT_VALUES, "for": NAMES, "otherwise": NAME}


def repair_faults(repair: Mapping[str, Any]) -> Iterator[str]:
    yield from _unknown_keys("repair", repair, REPAIR_KEYS)
    for name, rules in REPAIR_KEYS.items():
        if name in repair:
            yield from _faults(f"repair.{name}", repair[name], rules)


def requirement_faults(requirements: Collection[Any]) -> Iterator[str]:
    for number, requirement in enumerate(requirements):
        yield from _faults(f"requires[{number}]", requirement, REQUIREMENT_KEYS)


def _faults(place: str, given: Any, rules: Mapping[str, Rule]) -> Iterator[str]:
    if not isinstance(given, dict):
        yield f"'{place}' is {given!r}, but must have the keys {', '.join(rules)}."
        return
    unknown = list(_unknown_keys(place, given, rules))
    yield from unknown
    for key, rule in rules.items():
        if key in given and not rule.accepts(given[key]):
            yield f"'{place}.{key}' is {given[key]!r}, but must be {rule.wanted}."
        elif key not in given and not unknown:
            yield f"'{place}' lacks the key '{key}', which must be {rule.wanted}."


def _unknown_keys(place: str, given: Mapping[Any, Any], known: Collection[str]) -> Iterator[str]:
    for key in given:
        if key not in known:
            meant = nearest(str(key), known)
            yield f"'{place}' has the unknown key '{key}'. Did you mean '{meant}'?"
