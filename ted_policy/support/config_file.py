"""A bot's config.yml."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, YAMLError

from ted_policy.errors import InputError
from ted_policy.support.files import read_text


@dataclass(frozen=True)
class Config:
    """A config.yml, as it is written and as it parses."""

    title: str
    text: str
    settings: dict[str, Any]


def read_config(path: Path) -> Config:
    text = read_text(path)
    settings = parse_yaml(text, str(path)) or {}
    if not isinstance(settings, dict):
        raise InputError(f"{path}: not a Rasa config, which has keys such as 'policies'.")
    policies = settings.get("policies") or []
    if not isinstance(policies, list):
        raise InputError(f"{path}: 'policies' must be a list.")
    for number, policy in enumerate(policies, 1):
        if not isinstance(policy, dict) or not isinstance(policy.get("name"), str):
            raise InputError(f"{path}: policy {number} has no 'name'.")
    return Config(str(path), text, settings)


def parse_yaml(text: str, name: str) -> Any:
    try:
        return YAML(typ="safe").load(text)
    except YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        place = f"{name}, line {mark.line + 1}" if mark else name
        raise InputError(f"{place}: not valid YAML: {getattr(error, 'problem', error)}.") from None


def class_name(policy: dict[str, Any]) -> str:
    return policy["name"].rpartition(".")[2]
