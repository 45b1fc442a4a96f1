"""The values, entity annotations and names that an old bot's stories and NLU data hold."""

from __future__ import annotations

import json
import re
from collections import Counter
from typing import Any

from ted_policy.corpora.project.contents import Project, Step
from ted_policy.corpora.project.escaping import Escaper
from ted_policy.errors import InputError
from ted_policy.support.yaml_limits import MAX_DEPTH

DROPPED = "annotation left out"
# Rasa 3 still reads an `action:` of one of these names as the event.
EVENTS_KEPT = frozenset({"pause", "reset_slots", "restart", "resume", "rewind", "undo"})
_ANNOTATION = re.compile(
    r"\[(?P<words>[^\[\]]+)\](?:\((?P<name>[^:()]+)(?::[^()]+)?\)|(?P<attributes>\{[^{}]+\}))"
)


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


def annotated_entities(text: str) -> list[str]:
    return [name for name in map(_entity, _ANNOTATION.finditer(text)) if name]


def safe_annotated(text: str, escape: Escaper, notes: Counter[str], where: str) -> str:
    """Return the text with its valid annotations, and no other brackets that look like one."""

    def checked(match: re.Match[str]) -> str:
        if _entity(match):
            return match[0]
        notes[f"{DROPPED}, as it names no entity in valid JSON: {where}"] += 1
        return match["words"]

    text = _ANNOTATION.sub(checked, escape.characters(text))
    sound = [match for match in _ANNOTATION.finditer(text) if _entity(match)]
    pieces, copied = [], 0
    for match in sound:
        pieces += [escape.brackets(text[copied : match.start()], True), match[0]]
        copied = match.end()
    return "".join([*pieces, escape.brackets(text[copied:], bool(sound))])


def _entity(match: re.Match[str]) -> str | None:
    """Return an annotation's entity type, or None if it would stop Rasa loading the project."""
    try:
        attributes = {"entity": match["name"]} if match["name"] else json.loads(match["attributes"])
    except (ValueError, RecursionError):
        return None
    names = [attributes.get("entity"), attributes.get("role", ""), attributes.get("group", "")]
    return names[0] if all(isinstance(name, str) for name in names) else None


class Usage:
    def __init__(self, project: Project) -> None:
        self.intents: set[str] = set()
        self.entities: set[str] = set()
        self.actions: set[str] = set()
        self.slot_values: dict[str, list[Any]] = {}
        for story in project.stories:
            for step in story.steps:
                for alternative in step.get("or", [step]):
                    self._add(alternative)
        for rule in project.rules:
            self.actions.update(step["action"] for step in rule["steps"] if "action" in step)
        for item in project.nlu:
            for text in item["examples"] if "intent" in item else ():
                self._add({"intent": item["intent"], "user": text})

    def _add(self, step: Step) -> None:
        if "intent" in step:
            self.intents.add(step["intent"].partition("/")[0])
            self.entities.update(annotated_entities(step.get("user", "")))
        for entity in step.get("entities", ()):
            self.entities.update([entity] if isinstance(entity, str) else entity)
        for slot in step.get("slot_was_set", ()):
            for name, value in slot.items():
                self.slot_values.setdefault(name, []).append(value)
        if "action" in step and step["action"] not in EVENTS_KEPT:
            self.actions.add(step["action"])
