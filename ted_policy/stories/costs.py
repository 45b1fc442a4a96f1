"""Which of a move's offers fit a conversation: first by slots that decide, and then by cost."""

from __future__ import annotations

import math
from collections import Counter
from functools import lru_cache
from typing import Any, Collection, Hashable, Mapping, Sequence

from ted_policy.stories.graph import Edge, Facts, Node, StoryGraph
from ted_policy.stories.moves import Offer
from ted_policy.stories.situations import Situation
from ted_policy.stories.states import LISTEN

# Costs, in nats.
CONTRADICTION = 10  # of what has just been said or looked up
OFF_PATH = 2  # where some story has taken the very same way through the task
BORROWED = 2.5  # a request's reply from some other place, where there is a nearer one
WIDER = 5  # for each layer of nearer edges
WIDER_IN_ANY_ORDER = 1  # in a task whose values may come in any order
# A fact with which a label never occurs costs its surprise, times this. The older, the less.
WEIGHTS = {"slot": 1, "answer": 1, "repeats": 1, "given": 0.5, "prompt": 0.25, "earlier": 0.25}
OF_THIS_TURN = 1.5


class UnseenValue(Exception):
    """Stories branch on the named slot here, and none shows its present value."""


class Costs:
    """Compares a conversation with the stories behind each offer."""

    def __init__(self, graph: StoryGraph) -> None:
        self._graph = graph
        self._deciders = lru_cache(4096)(self._find_deciders)
        self._surprises = lru_cache(4096)(_surprises)
        self._by_differing = lru_cache(4096)(_by_differing_slots)

    def __call__(
        self, here: Situation, facts: Facts, offers: Mapping[str, Offer], on_path: Sequence[Edge]
    ) -> dict[str, float]:
        """For each label that no slot rules out. `on_path` took the same way through the task."""
        node, slots = self._graph.nodes[here.state.cue], dict(here.state.slots)
        nearest = [edge for offer in offers.values() if not offer.width for edge in offer.edges]
        # Off the path, stories differ in much besides, so only a slot that was just set decides.
        new = node.new_slots  # an action may have set one to the value that it had
        if not here.reply:
            new = new & here.new_slots.union(here.message.entities)
        labels = self._by_slots(node, on_path, None, slots, offers)
        labels = labels or self._by_slots(node, nearest, frozenset(new), slots, offers) or offers
        walked = {edge.label for edge in on_path}
        wider = (
            WIDER_IN_ANY_ORDER
            if self._graph.reader.owner(here).intent in self._graph.in_any_order
            or here.message.intent in self._graph.in_any_order
            else WIDER
        )
        costs = {
            label: wider * offers[label].width
            + BORROWED * offers[label].is_borrowed
            + OFF_PATH * bool(walked and label not in walked)
            + CONTRADICTION * self._contradictions(here, label, offers[label], slots, new, labels)
            for label in labels
        }
        for fact in node.labels_by_fact if len(costs) > 1 else ():
            surprises = self._surprises(node, fact, facts.get(fact))
            for label in costs.keys() & surprises.keys():
                costs[label] += surprises[label]
        return costs

    def _contradictions(
        self,
        here: Situation,
        label: str,
        offer: Offer,
        slots: Mapping[str, Any],
        new: Collection[str],
        labels: Collection[str],
    ) -> int:
        graph, first = self._graph, offer.edges[0]
        # A form that has ended waits for nothing.
        count = int(label == LISTEN and first.situation.state.loop == here.state.action)
        # A slot that has just been set leads the other way.
        for name in new:
            by_value = graph.nodes[here.state.cue].labels_by_fact.get(("slot", name), {})
            met = by_value.get(slots.get(name))
            if met and (here.reply or _is_category(slots.get(name))):
                theirs = {edge.slots.get(name) for edge in offer.edges}
                count += all(met.keys().isdisjoint(by_value.get(value, met)) for value in theirs)
        # A custom action lacks a slot, and stories without that slot go another way.
        if label == first.step.action != LISTEN and graph.kinds.is_custom(label):
            for name in first.slots.keys() - slots.keys() - {*new}:
                by_value = graph.nodes[here.state.cue].labels_by_fact.get(("slot", name), {})
                others = by_value.get(None, Counter()).keys()
                if label not in others and not others.isdisjoint(labels):
                    count += others.isdisjoint(by_value[first.slots[name]])
        # It asks what has been answered.
        if label in here.task.answers and (here.reply or not first.is_request):
            count += not any(label in edge.situation.task.answers for edge in offer.edges)
        # It asks for a value that is known, or goes on without one that is needed.
        if graph.requests.supplies and label == first.step.action != LISTEN:
            task = graph.reader.task_of(here, first.task == here.message.intent)
            known = graph.known_values(task.given, slots)
            again = known.intersection(graph.requests.supplies.get(label, ()))
            if again:
                count += min(len(again - graph.known_values(e.given, e.slots)) for e in offer.edges)
            if offer.width or offer.doubt or task.intent in graph.in_any_order:
                needs = graph.needs.get((task.intent, label), graph.needs[first.task, label])
                count += len(needs - known)
        return count

    def _by_slots(
        self,
        node: Node,
        edges: Sequence[Edge],
        among: frozenset[str] | None,
        slots: Mapping[str, Any],
        offered: Collection[str],
    ) -> Collection[str]:
        """The labels that the slots choose among `edges`; none if they do not decide."""
        if len({edge.label for edge in edges}) < 2:
            return ()
        deciders = self._deciders(node, tuple(edges), among)
        if not deciders:  # then several slots may decide together
            names, by_values = self._by_differing(tuple(edges))
            return by_values.get(tuple(map(slots.get, names)), ()) if among is None else ()
        labels = {
            by_value[value]
            for name, by_value in deciders.items()
            for value in self._stand_ins(name, slots.get(name), by_value)
        }
        name = min(deciders)
        if not labels and name in slots:  # another story may have this value after the same cue
            met = node.labels_by_fact.get(("slot", name), {}).get(slots[name], Counter())
            labels = {label for label in met if label in offered}
        if not labels:
            raise UnseenValue(name)
        return labels

    def _find_deciders(
        self, node: Node, edges: Sequence[Edge], among: frozenset[str] | None
    ) -> dict[str, dict[Any, str]]:
        """The likeliest of the slots whose value alone settles the label."""
        names = {name for edge in edges for name in edge.slots}
        deciders = {}
        for name in names if among is None else names & among:
            by_value = {edge.slots.get(name): edge.label for edge in edges}
            if all(by_value[edge.slots.get(name)] == edge.label for edge in edges):
                deciders[name] = by_value

        def rank(name: str) -> tuple:
            """One just set wins, then one that decides elsewhere too, then one of few values."""
            tables = [n.labels_by_fact.get(("slot", name)) for n in self._graph.nodes.values()]
            settled = sum(
                all(len(met) == 1 for met in table.values()) and len(n.sizes) > 1
                for n, table in zip(self._graph.nodes.values(), tables)
                if table
            )
            return name not in node.new_slots, -settled, len(deciders[name])

        ranks = {name: rank(name) if len(deciders) > 1 else () for name in deciders}
        return {name: deciders[name] for name in ranks if ranks[name] == min(ranks.values())}

    def _stand_ins(self, name: str, value: Any, shown: Collection[Any]) -> list[Any]:
        """Those among the values shown that count for `value`."""
        if value in shown or value is None:
            return [value] if value in shown else []
        others = [other for other in shown if other is not None]
        if not all(map(is_flag, [value, *others])):  # a quantity lies between its neighbours
            below = max((other for other in others if other < value), default=None)
            above = min((other for other in others if other > value), default=None)
            return [other for other in (below, above) if other is not None]
        # Two categories are alike if they lead to the same action somewhere, and part nowhere.
        nodes = [node for node in self._graph.nodes.values() if name in node.new_slots]
        tables = [node.labels_by_fact.get(("slot", name), {}) for node in nodes]
        tables = [table for table in tables if value in table and _is_category(value)]
        part = {o: [t[value].keys().isdisjoint(t[o]) for t in tables if o in t] for o in others}
        return [other for other in others if part[other] and not any(part[other])]


def _surprises(node: Node, fact: tuple[str, str], value: Hashable) -> dict[str, float]:
    """The cost of each label that never occurs with this value of the fact."""
    met = node.labels_by_fact[fact].get(value, Counter())
    share, weight = sum(met.values()) / len(node.edges), WEIGHTS.get(fact[0], OF_THIS_TURN)
    # Were the fact irrelevant, the two would have met size * share times.
    return {a: weight * math.log1p(size * share) for a, size in node.sizes.items() if a not in met}


def _by_differing_slots(edges: Sequence[Edge]) -> tuple[list[str], dict[tuple, set[str]]]:
    """The slots in which the edges differ, and the labels for each set of their values."""
    first = edges[0].slots.items()
    names = list({name for edge in edges for name, _ in first ^ edge.slots.items()})
    labels: dict[tuple, set[str]] = {}
    for edge in edges if names else ():
        labels.setdefault(tuple(map(edge.slots.get, names)), set()).add(edge.label)
    return names, labels


def is_flag(value: Sequence[float]) -> bool:
    """Whether a slot's features are those of a bool, a text or a category, and not a quantity."""
    return {*value} <= {0.0, 1.0}


def _is_category(value: Sequence[float] | None) -> bool:
    return len(value or ()) > 2
