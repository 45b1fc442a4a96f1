"""Rasa's own pykwalify schemas, compiled into quick checks.

A check says yes only where pykwalify finds no fault. It never explains a no: the file then goes
to Rasa's validator, so the verdict and the message are Rasa's.
"""

from __future__ import annotations

import re
from functools import lru_cache
from pathlib import Path
from typing import Any, Callable

import rasa
from pykwalify.types import tt as is_of_type
from rasa.shared.constants import RESPONSES_SCHEMA_FILE
from rasa.shared.utils import pykwalify_extensions
from rasa.shared.utils.io import read_yaml_file

Check = Callable[[Any], bool]

# The keywords that are implemented for each kind of rule. A rule with another passes nothing.
_ANY_RULE = {"type", "required", "nullable", "allowempty"}
_SEQUENCE_RULE = _ANY_RULE | {"sequence", "seq", "matching", "func"}
_MAPPING_RULE = _ANY_RULE | {"mapping", "matching-rule"}
_SCALAR_RULE = _ANY_RULE | {"range"}
_SCALAR_TYPES = {"any", "str", "text", "bool", "number"}
_PATTERN_KEY = "regex;"


@lru_cache(maxsize=None)
def schema_check(schema_file: str) -> Check:
    """Return the check for a schema, which is named as in Rasa: by its path in the package."""
    return compile_rule(_read_schema(schema_file))


def compile_rule(rule: dict[str, Any]) -> Check:
    rule = _included(rule)
    if "sequence" in rule or "seq" in rule:
        check = _sequence_check(rule)
    elif "mapping" in rule or rule.get("type") == "map":
        check = _mapping_check(rule)
    else:
        check = _scalar_check(rule)
    if rule.get("required") or not rule.get("nullable", True):
        return lambda value: value is not None and check(value)
    return check


def _read_schema(schema_file: str) -> dict[str, Any]:
    return read_yaml_file(Path(rasa.__file__).parent / schema_file)


def _included(rule: dict[str, Any]) -> dict[str, Any]:
    if set(rule) == {"include"}:
        return _read_schema(RESPONSES_SCHEMA_FILE).get(f"schema;{rule['include']}", rule)
    return rule


def _never(value: Any) -> bool:
    return False


def _sequence_check(rule: dict[str, Any]) -> Check:
    if set(rule) - _SEQUENCE_RULE or rule.get("matching", "any") != "any":
        return _never
    alternatives = [compile_rule(item) for item in rule.get("sequence") or rule["seq"]]
    extension = getattr(pykwalify_extensions, rule["func"]) if "func" in rule else None

    def check(value: Any) -> bool:
        if not isinstance(value, list):
            return value is None
        if extension and extension(value, rule, "") is not True:
            return False
        return all(any(fits(item) for fits in alternatives) for item in value)

    return check


def _mapping_check(rule: dict[str, Any]) -> Check:
    if set(rule) - _MAPPING_RULE or rule.get("matching-rule", "any") != "any":
        return _never
    if "mapping" not in rule:
        return lambda value: isinstance(value, dict)
    named, patterned = {}, []
    for key, inner in rule["mapping"].items():
        if key.startswith(_PATTERN_KEY):
            patterned.append((re.compile(key[len(_PATTERN_KEY) :]), compile_rule(inner)))
        else:
            named[key] = compile_rule(inner)
    required = {key for key, inner in rule["mapping"].items() if _included(inner).get("required")}
    # Where there are patterns, pykwalify wants every other key to match one.
    allows_other_keys = bool(rule.get("allowempty")) and not patterned

    def entry_fits(key: str, value: Any) -> bool:
        if key in named:
            return named[key](value)
        matching = [fits for pattern, fits in patterned if pattern.search(key)]
        return all(fits(value) for fits in matching) if matching else allows_other_keys

    return lambda value: (
        isinstance(value, dict)
        and required <= value.keys()
        and all(entry_fits(*entry) for entry in value.items())
    )


def _scalar_check(rule: dict[str, Any]) -> Check:
    if set(rule) - _SCALAR_RULE or rule.get("type") not in _SCALAR_TYPES or rule.get("allowempty"):
        return _never
    has_type = is_of_type[rule["type"]]
    if "range" not in rule:
        return lambda value: value is None or has_type(value)
    if set(rule["range"]) != {"min"} or rule["type"] != "number":
        return _never
    return lambda value: type(value) in (int, float) and value >= rule["range"]["min"]
