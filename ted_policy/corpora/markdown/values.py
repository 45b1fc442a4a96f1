"""Free-form values of an old bot, such as a slot's value or a custom payload."""

from __future__ import annotations

from typing import Any

from ted_policy.corpora.project.escaping import Escaper
from ted_policy.errors import InputError
from ted_policy.support.yaml_limits import MAX_DEPTH


def plain_data(value: Any, escape: Escaper, where: str, depth: int = 1) -> Any:
    """Return a copy of `value` made only of what the YAML writer takes, with text as its keys."""
    if depth > MAX_DEPTH:
        raise InputError(f"{where}: a value is nested more than {MAX_DEPTH} deep.")
    if isinstance(value, dict):
        return {
            escape.characters(str(key)): plain_data(item, escape, where, depth + 1)
            for key, item in value.items()
        }
    if isinstance(value, (list, tuple)):
        return [plain_data(item, escape, where, depth + 1) for item in value]
    if isinstance(value, str):
        return escape.characters(value)
    if value is None or isinstance(value, (bool, int, float)):
        return value
    raise InputError(f"{where}: holds a value of the type {type(value).__name__}, unknown to Rasa.")
