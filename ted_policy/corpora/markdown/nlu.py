"""An old bot's NLU data, from Markdown or JSON, and the responses of its retrieval intents."""

from __future__ import annotations

import re
from collections import Counter
from typing import Any, Iterator, Sequence

from ted_policy.corpora.fields import field, list_field
from ted_policy.corpora.markdown.reading import Section
from ted_policy.corpora.markdown.values import DROPPED, safe_annotated
from ted_policy.corpora.project.contents import Project
from ted_policy.corpora.project.escaping import Escaper, annotate
from ted_policy.corpora.source import File, Source
from ted_policy.errors import InputError

_HEADING = re.compile(r"(?:## *)?(intent|synonym|regex|lookup) *: *(.+)", re.I)
_COUNTED_AS = {"intent": "examples", "synonym": "synonyms", "regex": "regexes", "lookup": "entries"}
_RETRIEVAL_INTENT = re.compile(r"[^\s/:{]+/[^\s/:{]+")


def is_nlu(sections: Sequence[Section]) -> bool:
    headings = [heading for heading, section in _under_headings(sections) if section.lines]
    return 2 * sum(map(bool, headings)) > len(headings)


def _under_headings(sections: Sequence[Section]) -> Iterator[tuple[re.Match[str] | None, Section]]:
    """Yield each section with the NLU heading that it falls under, or with None.

    As in Rasa 1.10, only `## kind:name` ends a section. Any other `#` line is a comment.
    """
    heading = None
    for section in sections:
        known = _HEADING.fullmatch(section.title or "")
        if known or (section.level > 1 and re.match(r"\w+ *:.", section.title or "")):
            heading = known
        yield heading, section


def is_responses(sections: Sequence[Section]) -> bool:
    lines = [line for section in sections for line in section.lines]
    intents = [line.text for line in lines if line.marker == "*"]
    has_sentences = any(
        line.marker == "-" and not re.fullmatch(r"\w+", line.text, re.A) for line in lines
    )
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
        self._added: Counter[str] = Counter()  # by the file that is being read

    def read(self, file: File, sections: Sequence[Section]) -> None:
        """Add a file's NLU data to the project. A file without sections is read as JSON."""
        self._added.clear()
        if sections:
            self._read_markdown(file, sections)
        else:
            self._read_json(file)
        self._project.count_file(file, "NLU", **{"examples": 0, **self._added})

    def _read_markdown(self, file: File, sections: Sequence[Section]) -> None:
        for heading, section in _under_headings(sections):
            kind = heading[1].lower() if heading else ""
            for line in section.lines:
                if heading and line.marker in ("-", "*", "+"):
                    self._add(kind, heading[2], line.text, line.where)
                elif heading and kind == "lookup":
                    self._add_table(file, heading[2], line.text, line.where)
                else:
                    self._project.notes[f"not an NLU example, left out: {line.where}"] += 1

    def _read_json(self, file: File) -> None:
        data = field(file.json(), "rasa_nlu_data", dict, file.name)
        for where, item in _numbered(data, "common_examples", file.name):
            intent = field(item, "intent", str, where, optional=True)
            if intent:
                self._add("intent", intent, _annotated(item, self._project.notes, where), where)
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
                self._add_table(file, name, item["elements"], where)
            else:
                for text in list_field(item, "elements", str, where):
                    self._add("lookup", name, text, where)

    def _add_table(self, file: File, name: str, path: str, where: str) -> None:
        table = self._tree.nearest(path, file.path)
        if table is None or not table.text().strip():
            fault = "empty" if table else "missing"
            self._project.warn(f"{where}: the lookup table {path!r} is {fault}, and left out")
            return
        entries = table.entries()
        self._project.count_file(table, "lookup table", entries=len(entries))
        for entry in entries:
            self._add("lookup", name, entry, table.name)

    def _add(self, kind: str, name: str, text: str, where: str) -> None:
        if not text.strip():
            return
        if kind == "intent":
            text = safe_annotated(text, self._escape, self._project.notes, where)
            if name.count("/") > 1:
                raise InputError(f"{where}: the intent {name!r} has more than one slash.")
        name = self._escape.characters(name)
        if (kind, name) not in self._items:
            self._items[kind, name] = []
            self._project.nlu.append({kind: name, "examples": self._items[kind, name]})
        self._added[_COUNTED_AS[kind]] += 1
        self._items[kind, name].append(self._escape.characters(text))


def _numbered(data: Any, key: str, name: str) -> Iterator[tuple[str, Any]]:
    for number, item in enumerate(list_field(data, key, dict, name, optional=True), 1):
        yield f"{name}, item {number} of '{key}'", item


def _annotated(example: Any, notes: Counter[str], where: str) -> str:
    text = field(example, "text", str, where)
    entities: list[tuple[int, int, dict[str, str]]] = []
    for entity in field(example, "entities", list, where, optional=True):
        try:
            entities.append(_span(entity, text, where))
        except InputError as error:
            notes[f"{DROPPED}: {error}"] += 1
    kept = entities[:0]
    for span in sorted(entities, key=lambda span: span[:2]):
        if kept and span[0] < kept[-1][1]:
            notes[f"{DROPPED}, as it overlaps another: {where}"] += 1
        else:
            kept.append(span)
    return annotate(text, kept)


def _span(entity: Any, text: str, where: str) -> tuple[int, int, dict[str, str]]:
    start, end = field(entity, "start", int, where), field(entity, "end", int, where)
    if not 0 <= start < end <= len(text):
        raise InputError(f"{where}: an entity spans {start} to {end}, outside the text.")
    attributes = {"entity": field(entity, "entity", str, where)}
    attributes.update({key: str(entity[key]) for key in ("role", "group") if entity.get(key)})
    if entity.get("value", text[start:end]) != text[start:end]:
        attributes["value"] = str(entity["value"])
    return start, end, attributes
