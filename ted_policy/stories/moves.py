"""The moves by which a step of a conversation may take edges of the story graph."""

from __future__ import annotations

from typing import Callable, Collection, Mapping, NamedTuple, Sequence

from ted_policy.stories.graph import Edge, StoryGraph
from ted_policy.stories.requests import FOR_A_RESPONSE
from ted_policy.stories.states import Message

COMMON_ANSWER = 3  # questions; an intent that answers so many may well answer the open one


class Offer(NamedTuple):
    """A label that a move leads to, with the nearest edges that have it."""

    edges: list[Edge]
    width: int  # how many layers of nearer edges lie before them
    doubt: float
    is_borrowed: bool = False


class Move(NamedTuple):
    """Without offers, `words` say why no move applies."""

    words: str
    offers: Mapping[str, Offer] = {}


def after_message(
    graph: StoryGraph,
    message: Message,
    question: str,
    prompt: str,
    task: str,
    corrects: bool,
    is_event: bool,
) -> Move:
    """The first move that applies. The arguments are those parts of a `Situation`."""
    (intent, _, entities), requests = message, graph.requests
    edges = graph.edges_after(f"/{intent}")
    if not edges:
        return Move(unknown(intent))
    at_place = [edge for edge in edges if _is_at(edge, question, prompt)]
    exact = [edge for edge in at_place if edge.situation.message == message]
    shown = exact or [edge for edge in at_place if _shares_values(edge, entities)]
    # A value may lead to any question of its task, or to the reply that it gets in another.
    in_task = [
        edge
        for edge in (graph.collecting.get(task, ()) if entities else ())
        if (requests.supplies.get(edge.label) if edge.is_request else edge.intent == intent)
    ]
    elsewhere = [edge for edge in edges if entities and edge.situation.message == message]

    if not all(edge.is_request for edge in shown):
        return _move("answering the open question", [shown, in_task, elsewhere], lambda _: 0)
    values = [edge for edge in in_task if not edge.is_request and _shares_values(edge, entities)]
    if values and not exact:
        corrections = [edge for edge in in_task if corrects and edge.situation.corrects]
        words = "correcting a value" if corrects else "giving a value out of turn"
        return _move(words, [corrections or values, in_task], lambda _: FOR_A_RESPONSE)
    if is_event:
        events = [edge for edge in edges if not graph.kinds.asks.get(edge.situation.prompt)]
        if events or requests.doubts[intent, edges[0].step.action] <= FOR_A_RESPONSE:
            return _move("an event, which may come at any time", [events or edges], lambda _: 0)

    is_answer = requests.awaits_answer(question) and not entities
    is_answer = is_answer and len(requests.answering.get(intent, ())) >= COMMON_ANSWER
    asking = [
        edge
        for edge in edges
        if edge.is_request
        and (question or not requests.needs_question(intent, edge.step.action))
        and (not is_answer or (intent, edge.step.action) in requests.returning)
    ]
    if shown or asking:
        later = [edge for edge in graph.collecting.get(intent, ()) if not edge.situation.corrects]

        def doubt(edge: Edge) -> float:
            estimate = requests.doubts.get((intent, edge.step.action), 1)
            return 0 if edge in shown else min(estimate, FOR_A_RESPONSE)

        words, offers = _move("a request", [[*shown, *asking], [*later, *elsewhere]], doubt)
        returning = [edge for edge in asking if (intent, edge.step.action) in requests.returning]
        near = {edge.label for edge in shown or (*returning, *(e for e in asking if not doubt(e)))}
        return Move(words, {a: o._replace(is_borrowed=a not in near) for a, o in offers.items()})
    if len({edge.label for edge in edges}) == 1 and requests.suits(intent, question):
        return _move("answering as at similar questions", [edges], lambda _: FOR_A_RESPONSE)
    what = f"the entity {', '.join(entities)}" if at_place else f"the intent '{intent}'"
    return Move(nowhere(what, question or prompt))


def after_action(
    graph: StoryGraph, action: str, intent: str, reply: tuple[str, ...], question: str | None
) -> Move:
    """`question` is the one that this turn answers, or None for a request."""
    edges = graph.edges_after(action)
    own = [edge for edge in edges if (edge.intent, edge.situation.reply) == (intent, reply)]
    if not own and (not edges or (intent, reply) in graph.rule_replies):
        return Move("no story goes on from here")
    same = [e for e in own if question == (None if e.is_request else e.situation.question)]
    # Another turn's way on from this action is certain only where a rule or a form hands over.
    is_handed_over = intent in graph.requests.rule_intents or not {*reply}.isdisjoint(
        graph.kinds.forms
    )
    doubt = 0 if own or is_handed_over else FOR_A_RESPONSE
    return _move("going on with the reply", [same, own, edges], lambda _: doubt)


def unknown(intent: str) -> str:
    return f"no story has the intent '{intent}'" if intent else "the message has no intent"


def nowhere(what: str, place: str) -> str:
    return f"no story has {what} " + (f"after '{place}'" if place else "at the start")


def _move(words: str, layers: Sequence[Sequence[Edge]], doubt: Callable[[Edge], float]) -> Move:
    nearest: dict[str, tuple[list[Edge], int]] = {}
    for width, layer in enumerate(filter(None, layers)):
        for edge in layer:
            edges, first = nearest.setdefault(edge.label, ([], width))
            edges += [edge] * (first == width)
    offers = {label: Offer(*near, min(map(doubt, near[0]))) for label, near in nearest.items()}
    return Move(words, offers)


def _is_at(edge: Edge, question: str, prompt: str) -> bool:
    there = edge.situation
    return there.question == question if there.question else there.prompt == prompt


def _shares_values(edge: Edge, entities: Collection[str]) -> bool:
    """A message without entities fits any, since stories often leave them out."""
    theirs = edge.situation.message.entities
    return not (theirs and entities and set(theirs).isdisjoint(entities))
