"""The entity annotations in a text, which Rasa 3 reads as old Rasa did."""

from __future__ import annotations

import json
import re

from ted_policy.corpora.project.escaping import Escaper
from ted_policy.errors import InputError

_ANNOTATION = re.compile(
    r"\[[^\[\]]+\](?:\((?P<name>[^:()]+)(?::[^()]+)?\)|(?P<attributes>\{[^{}]+\}))"
)


def annotated_entities(text: str, where: str) -> list[str]:
    """The entity types. Refuses an annotation that would stop Rasa from loading the project."""
    names = []
    for match in _ANNOTATION.finditer(text):
        try:
            name = match["name"] or json.loads(match["attributes"])["entity"]
        except (ValueError, KeyError, RecursionError):
            name = None
        if not isinstance(name, str):
            raise InputError(
                f'{where}: {match[0][:60]!r} should look like [Rome]{{"entity": "city"}}.'
            )
        names.append(name)
    return names


def safe_annotated(text: str, escape: Escaper, where: str) -> str:
    """The text with its annotations kept, and no other brackets that Rasa 3 would take for one."""
    text = escape.characters(text)
    is_annotated = bool(annotated_entities(text, where))
    pieces, copied = [], 0
    for match in _ANNOTATION.finditer(text):
        pieces += [escape.brackets(text[copied : match.start()], is_annotated), match[0]]
        copied = match.end()
    return "".join([*pieces, escape.brackets(text[copied:], is_annotated)])
