"""Where stories part, and the slots or entity values that tell their branches apart."""

from __future__ import annotations

from collections import defaultdict
from functools import lru_cache
from typing import Any, Collection, Dict, Hashable, Iterable, Mapping, Sequence

from ted_policy.guard.graph import Edge, StoryGraph
from ted_policy.guard.situation import Situation

# For each slot or entity that tells a branch from one rival: the branch's values, and the rival's.
Fork = Dict[str, "tuple[set[Any], set[Any]]"]


class Branches:
    def __init__(self, graph: StoryGraph) -> None:
        self._graph, self._texts = graph, {name for name, value in graph.slots if len(value) == 1}
        self._slot_forks = lru_cache(4096)(self._find_slot_forks)
        self._value_forks = lru_cache(4096)(self._find_value_forks)
        self._places = lru_cache(4096)(self._find_places)

    def contrary(self, here: Situation, edge: Edge) -> str | None:
        """Return a slot or entity on which stories branch at the edge, if it leads elsewhere."""
        fork = missed_fork(self._slot_forks(edge), dict(here.state.slots))
        fork = fork or missed_fork(self._value_forks(edge), dict(sorted(here.values)))
        return min(fork, key=lambda name: (name in self._texts, name)) if fork else None

    def _find_slot_forks(self, edge: Edge) -> list[Fork]:
        """Return the slots that tell the edge's branch from each of its rivals.

        Of several slots that separate two branches, those that the task has set count.
        """
        by_label = self._places(edge.situation.state.cue)[_place(edge)]
        forks = []
        for fork in find_forks(by_label[edge.label], by_label.values()):
            own = {name: fork[name] for name in edge.situation.task.slots.intersection(fork)}
            forks.append(own or fork)
        # A text slot is only filled or not, often by chance. A custom action heeds it all the same.
        return [fork for fork in forks if edge.custom or not self._texts.issuperset(fork)]

    def _find_value_forks(self, edge: Edge) -> list[Fork]:
        """Return the entity values that tell the edge from each rival after the same conversation.

        Entities' values are examples, unless nothing else separates two stories.
        """
        rivals = self._graph.written[edge.prefix].values()
        return find_forks(_by_name(edge.values), (_by_name(rival.values) for rival in rivals))

    def _find_places(self, cue: str) -> dict[Hashable, dict[str, dict[str, set]]]:
        """Return each slot's values, by the way through the task and by the label that follows."""
        edges: dict[Hashable, dict[str, list[Edge]]] = defaultdict(lambda: defaultdict(list))
        for edge in self._graph.edges_after(cue):
            edges[_place(edge)][edge.label].append(edge)
        return defaultdict(
            lambda: defaultdict(dict), {place: _slot_values(by) for place, by in edges.items()}
        )


def _place(edge: Edge) -> Hashable:
    here = edge.situation
    way = here.task.path, here.task.given, frozenset(dict(here.task.answers).items())
    return way, here.message, here.reply, here.repeats, here.reply and here.waiting


def _slot_values(by_label: Mapping[str, Sequence[Edge]]) -> dict[str, dict[str, set]]:
    names = {name for edges in by_label.values() for edge in edges for name in edge.slots}
    return {
        label: {name: {edge.slots.get(name) for edge in edges} for name in names}
        for label, edges in by_label.items()
    }


def _by_name(pairs: Iterable[tuple[str, str]]) -> dict[str, set]:
    values = defaultdict(set)
    for name, value in pairs:
        values[name].add(value)
    return values


def find_forks(own: Mapping[str, set], rivals: Iterable[Mapping[str, set]]) -> list[Fork]:
    """Return what tells a branch from each rival. Each side gives its values by name."""
    forks = (
        {n: (own[n], rival[n]) for n in own.keys() & rival.keys() if own[n].isdisjoint(rival[n])}
        for rival in rivals
    )
    return list(filter(None, forks))


def missed_fork(forks: Iterable[Fork], values: Mapping[str, Any]) -> Fork | None:
    """Return the first fork at which the values do not lead to the branch."""
    for fork in forks:
        if not any(_fits(values.get(name), *sides) for name, sides in fork.items()):
            return fork
    return None


def _fits(value: Any, own: Collection[Any], rival: Collection[Any]) -> bool:
    """Return whether the value leads to a branch, given the branch's values and its rival's.

    A branch that stories take with the slot unset is open to any value but the rival's.
    """
    return value in own or (None in own and value not in rival)


def deciding_slots(graph: StoryGraph) -> dict[str, set[str]]:
    """Return for each cue the slots whose value alone settles the action on some way to it."""
    places = defaultdict(list)
    for edge in graph.edges:
        here = edge.situation
        places[here.state.cue, here.task.path, here.task.given, here.waiting].append(edge)
    deciding = defaultdict(set)
    for (cue, *_), edges in places.items():
        if len({edge.label for edge in edges}) > 1:
            for name in {name for edge in edges for name in edge.slots}:
                pairs = {(edge.slots.get(name), edge.label) for edge in edges}
                if len(dict(pairs)) == len(pairs):
                    deciding[cue].add(name)
    return deciding
