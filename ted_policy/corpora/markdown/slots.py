"""Slot definitions, from old syntax or from the values that the stories set."""

from __future__ import annotations

import math
from collections import Counter
from typing import Any

from ted_policy.corpora.fields import field
from ted_policy.errors import InputError

HIDDEN = {"type": "any", "influence_conversation": False}
_FEATURIZED = ("text", "bool", "categorical", "float", "list")
_MAX_CATEGORIES = 10


def converted_slot(old: dict[str, Any], where: str, notes: Counter[str]) -> dict[str, Any]:
    kind = field(old, "type", str, where)
    if kind not in (*_FEATURIZED, "unfeaturized", "data", "any"):
        notes[f"slots of the custom type {kind} made unfeaturized"] += 1
    slot = dict(HIDDEN)
    if kind in _FEATURIZED:
        slot = {"type": kind, "influence_conversation": old.get("influence_conversation", True)}
    if kind == "categorical":
        slot["values"] = field(old, "values", list, where, optional=True)
    if kind == "float":
        low, high = old.get("min_value", 0.0), old.get("max_value", 1.0)
        if not (_is_number(low) and _is_number(high) and low < high):
            raise InputError(f"{where}: min_value and max_value should be numbers, in that order.")
        slot.update(min_value=low, max_value=high)
    if old.get("initial_value") is not None:
        slot["initial_value"] = old["initial_value"]
    return slot


def inferred_slot(values: list[Any], is_entity: bool) -> dict[str, Any]:
    values = [value for value in values if value is not None]
    kinds = set(map(type, values))
    slot: dict[str, Any] = {"type": "text"}
    if kinds == {bool}:
        slot = {"type": "bool"}
    elif kinds == {list}:
        slot = {"type": "list"}
    elif values and all(map(_is_number, values)) and min(values) < max(values):
        slot = {"type": "float", "min_value": min(values), "max_value": max(values)}
    elif kinds == {str} and not is_entity:
        # An action that sets one of a few words is choosing how the story goes on.
        categories = sorted({value.lower() for value in values})
        if 1 < len(categories) <= _MAX_CATEGORIES:
            slot = {"type": "categorical", "values": categories}
    return {**slot, "influence_conversation": True}


def _is_number(value: Any) -> bool:
    return type(value) is int or (type(value) is float and math.isfinite(value))
