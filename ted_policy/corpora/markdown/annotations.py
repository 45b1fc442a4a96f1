"""The entity annotations in a text, which Rasa 3 reads as old Rasa did."""

from __future__ import annotations

import json
import re
from collections import Counter

from ted_policy.corpora.project.escaping import Escaper

DROPPED = "annotation left out"
_ANNOTATION = re.compile(
    r"\[(?P<words>[^\[\]]+)\](?:\((?P<name>[^:()]+)(?::[^()]+)?\)|(?P<attributes>\{[^{}]+\}))"
)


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
