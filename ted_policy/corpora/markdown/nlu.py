"""An old bot's NLU data, from Markdown or JSON, and the responses of its retrieval intents."""

from __future__ import annotations

import re
from pathlib import PurePosixPath
from typing import Any, Iterator, Sequence

from ted_policy.corpora.fields import field, list_field
from ted_policy.corpora.markdown.annotations import safe_annotated
from ted_policy.corpora.markdown.sections import Section
from ted_policy.corpora.project.contents import Project
from ted_policy.corpora.project.escaping import Escaper, annotate
from ted_policy.corpora.source import File, Source, only
from ted_policy.errors import InputError

_HEADING = re.compile(r"(intent|synonym|regex|lookup) *: *(.+)")
_RETRIEVAL_INTENT = re.compile(r"[^\s/:{]+/[^\s/:{]+")


def is_nlu(sections: Sequence[Section]) -> bool:
    titles = [section.title or "" for section in sections if section.lines]
    return 2 * sum(bool(_HEADING.fullmatch(title)) for title in titles) > len(titles)


def is_responses(sections: Sequence[Section]) -> bool:
    lines = [line for section in sections for line in section.lines]
    intents = [line.text for line in lines if line.marker == "*"]
    has_sentences = any(" " in line.text for line in lines if line.marker == "-")
    return bool(intents) and has_sentences and all(map(_RETRIEVAL_INTENT.fullmatch, intents))


def read_responses(sections: Sequence[Section]) -> dict[str, list[str]]:
    responses: dict[str, list[str]] = {}
    texts: list[str] = []
    for line in (line for section in sections for line in section.lines):
        if line.marker == "*":
            texts = responses.setdefault(f"utter_{line.text}", [])
        elif line.marker == "-" or not texts:
            texts.append(line.text)
        else:
            texts[-1] += f"\n{line.marker} {line.text}" if line.marker else f"\n{line.text}"
    return responses


def retrieval_intents(nlu: Sequence[dict[str, Any]]) -> set[str]:
    return {item["intent"].partition("/")[0] for item in nlu if "/" in item.get("intent", "")}


class NluReader:
    """Adds to a project's NLU data."""

    def __init__(self, project: Project, tree: Source) -> None:
        self._project, self._tree = project, tree
        self._escape = Escaper(project.substitutions)
        self._items: dict[tuple[str, str], list[str]] = {}

    def read_markdown(self, sections: Sequence[Section]) -> None:
        for section in sections:
            heading = _HEADING.fullmatch(section.title or "")
            for line in section.lines:
                if heading and line.marker in ("-", "*", "+"):
                    self._add(heading[1], heading[2], line.text, line.where)
                elif heading and heading[1] == "lookup":
                    self._add_table(heading[2], line.text, line.where)
                else:
                    self._project.notes[f"not an NLU example, left out: {line.where}"] += 1

    def read_json(self, file: File, document: Any) -> None:
        data = field(document, "rasa_nlu_data", dict, file.name)
        for where, item in _numbered(data, "common_examples", file.name):
            intent = field(item, "intent", str, where, optional=True)
            if intent:
                self._add("intent", intent, _annotated(item, where), where)
            else:
                self._project.notes["NLU examples without an intent left out"] += 1
        for where, item in _numbered(data, "entity_synonyms", file.name):
            for text in list_field(item, "synonyms", str, where):
                self._add("synonym", field(item, "value", str, where), text, where)
        for where, item in _numbered(data, "regex_features", file.name):
            name, pattern = (field(item, key, str, where) for key in ("name", "pattern"))
            self._add("regex", name, pattern, where)
        for where, item in _numbered(data, "lookup_tables", file.name):
            name = field(item, "name", str, where)
            if isinstance(item.get("elements"), str):
                self._add_table(name, item["elements"], where)
            else:
                for text in list_field(item, "elements", str, where):
                    self._add("lookup", name, text, where)

    def _add_table(self, name: str, path: str, where: str) -> None:
        file_name = PurePosixPath(path.replace("\\", "/")).name
        table = only(self._tree.find(re.escape(file_name)))
        if table is None:
            raise InputError(f"{where}: the lookup table {path!r} is missing.")
        for entry in table.entries():
            self._add("lookup", name, entry, table.name)

    def _add(self, kind: str, name: str, text: str, where: str) -> None:
        if not text.strip():
            return
        if kind == "intent":
            text = safe_annotated(text, self._escape, where)
            if name.count("/") > 1:
                raise InputError(f"{where}: the intent {name!r} has more than one slash.")
        name = self._escape.characters(name)
        if (kind, name) not in self._items:
            self._items[kind, name] = []
            self._project.nlu.append({kind: name, "examples": self._items[kind, name]})
        self._items[kind, name].append(self._escape.characters(text))


def _numbered(data: Any, key: str, name: str) -> Iterator[tuple[str, Any]]:
    for number, item in enumerate(list_field(data, key, dict, name, optional=True), 1):
        yield f"{name}, item {number} of '{key}'", item


def _annotated(example: Any, where: str) -> str:
    text = field(example, "text", str, where)
    entities = []
    for entity in list_field(example, "entities", dict, where, optional=True):
        start, end = field(entity, "start", int, where), field(entity, "end", int, where)
        if not 0 <= start < end <= len(text):
            raise InputError(f"{where}: an entity spans {start} to {end}, outside the text.")
        attributes = {"entity": field(entity, "entity", str, where)}
        attributes.update({key: str(entity[key]) for key in ("role", "group") if entity.get(key)})
        if entity.get("value", text[start:end]) != text[start:end]:
            attributes["value"] = str(entity["value"])
        entities.append((start, end, attributes))
    return annotate(text, entities)
