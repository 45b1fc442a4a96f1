"""The task schemas of the Schema Attention Model (Mehri and Eskenazi), as dialogues."""

from __future__ import annotations

import re
from typing import Iterator, NamedTuple, Sequence

from ted_policy.corpora.dialogue import TRAIN, Dialogue
from ted_policy.corpora.fields import expect, field, identifier
from ted_policy.corpora.readers.star.recordings import Transcript, answer_slots
from ted_policy.corpora.source import Source, SourcePath
from ted_policy.errors import InputError

_ITEM_FIELD = re.compile(r"(\w+) = ([^;]*)")
_PLACEHOLDER = re.compile(r"\[\w+\]")


class Edge(NamedTuple):
    """A step of a schema: after the action `before`, the user or the database says `node`.

    The action `after` follows.
    """

    before: str  # empty at the start
    node: str
    after: str

    @property
    def is_answer(self) -> bool:
        return self.node.startswith("db_")


def read_schemas(source: SourcePath) -> dict[str, list[Dialogue]]:
    """Return, for each task, dialogues that together take every edge of its schema."""
    schemas = {}
    with Source(source) as tree:
        for file in tree.files:
            if not (tree.is_one_file or file.path.name == f"{file.path.parent.name}.json"):
                continue
            schema = expect(file.json(), dict, file.name, "a schema")
            if "r_graph" in schema:
                task = identifier(field(schema, "task", str, file.name))
                schemas[task] = list(_dialogues(task, schema, file.name))
    if not schemas:
        raise InputError(
            f"{source}: has no tasks/NAME/NAME.json with an 'r_graph'. STAR's own schemas lack "
            "the user's turns, so give those of the Schema Attention Model."
        )
    return schemas


def _dialogues(task: str, schema: dict[str, object], where: str) -> Iterator[Dialogue]:
    graph, before, texts = (field(schema, k, dict, where) for k in ("graph", "r_graph", "replies"))
    edges = [
        Edge(field(before, node, str, where, optional=True), node, field(graph, node, str, where))
        for node in graph
    ]
    for number, path in enumerate(_covering_paths(edges), 1):
        transcript = Transcript()
        for position, node in enumerate([path[0].before, *(n for e in path for n in e[1:])]):
            if position % 2 and node.startswith("db_"):
                item = _item(field(texts, node, str, where))
                transcript.answer(answer_slots(item), f"{where}, node '{node}'")
            elif position % 2:
                transcript.message(field(texts, node, str, where))
            elif node.partition("_")[0] == "query":
                transcript.query(identifier(node))
            elif node:
                transcript.reply(identifier(node), field(texts, node, str, where))
        yield Dialogue(f"{task} schema {number}", TRAIN, tuple(transcript.turns))


def _item(text: str) -> dict[str, str]:
    """Parse the fields of a result such as "[RESULT] Name = [NAME] ; Message = Available ;"."""
    return {key: _PLACEHOLDER.sub("", value) for key, value in _ITEM_FIELD.findall(text)}


def _covering_paths(edges: Sequence[Edge]) -> Iterator[list[Edge]]:
    """Yield paths that together take every edge.

    Each is the shortest way to an edge not yet taken, and goes on while there are new edges.
    """
    ways: dict[str, list[Edge]] = {"": []}
    reached = [""]
    for action in reached:
        for edge in edges:
            if edge.before == action and edge.after not in ways:
                ways[edge.after] = [*ways[action], edge]
                reached.append(edge.after)
    taken: set[Edge] = set()
    for first in edges:
        if first in taken:
            continue
        # Where no way leads to an action, the operator opens with it.
        path = [*ways.get(first.before, []), first]
        while True:
            onward = [e for e in edges if e.before == path[-1].after and e not in path]
            # A story that ended on a query would teach the bot to listen after it.
            onward = [e for e in onward if e not in taken] or [e for e in onward if e.is_answer]
            if not onward:
                break
            path.append(onward[0])
        taken.update(path)
        yield path
