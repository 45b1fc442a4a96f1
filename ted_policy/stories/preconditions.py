"""What holds wherever the stories run a custom action, and so must hold wherever the bot does."""

from __future__ import annotations

from typing import Sequence

from ted_policy.stories.costs import is_flag
from ted_policy.stories.graph import Edge, StoryGraph
from ted_policy.stories.situations import Situation
from ted_policy.stories.turns import START


def unmet(graph: StoryGraph, here: Situation, action: str) -> str | None:
    """The first that does not hold here, in words that complete "no story runs it ..."."""
    edges = graph.by_action[action]
    # An action may serve both a request and an answer, so this turn's own part decides.
    is_request = here.is_request if here.reply else graph.reader.is_request(here, action)
    task = graph.reader.task_of(here, is_request or all(edge.is_request for edge in edges))
    # A story that opens with an action fits any task, and so does a task that only rules have.
    asking = {edge.task for edge in graph.by_action.get(here.question, ())}
    answered = {edge.task for edge in edges if edge.situation.question == here.question}
    if task.intent in asking - {""} and answered and answered.isdisjoint([task.intent, ""]):
        return f"in the task '{task.intent}'"
    earlier_answers = here.task.answers if task.intent == here.task.intent else {}
    for question, intent in earlier_answers.items():
        shown = {edge.situation.task.answers.get(question) for edge in edges}
        if question != here.question and shown.isdisjoint([intent, None]):
            return f"after '{intent}' at '{question}'"
    message = here.message
    needs_entity = all(e.situation.message.entities and e.intent == message.intent for e in edges)
    if needs_entity and not message.entities:
        return "without an entity"
    slot = _contrary_slot(graph, here, edges)
    return slot and f"with the present value of the slot '{slot}'"


def is_just_so(edge: Edge, here: Situation) -> bool:
    """Whether a story's step has this very situation, as a strict action requires."""
    there = edge.situation
    is_same_place = there.prompt == here.prompt or (there.prompt == START and not here.question)
    is_same_turn = (there.message, there.reply) == (here.message, here.reply)
    is_same_task = (there.task.intent, there.task.answers) == (here.task.intent, here.task.answers)
    has_slots = set(there.state.slots) <= set(here.state.slots)
    return is_same_place and is_same_turn and (edge.is_request or is_same_task) and has_slots


def _contrary_slot(graph: StoryGraph, here: Situation, edges: Sequence[Edge]) -> str | None:
    """A slot that all the stories looked up or assumed, and that is unset or reversed here."""
    slots, first = dict(here.state.slots), edges[0]
    looked_up = graph.reader.task_of(first.situation, first.is_request).looked_up
    assumed = dict(set(first.step.story.states[0].slots) - graph.initial_slots)
    for name in sorted(looked_up.union(assumed).intersection(first.slots)):
        is_unshown = {edge.slots.get(name) for edge in edges}.isdisjoint([None, slots.get(name)])
        if is_unshown and (name not in slots or is_flag(first.slots[name])):
            return name
    # A value that some stories ask for, and that the others have from an earlier task.
    asked = frozenset().union(*(edge.given for edge in edges)) - slots.keys()
    lacking = (name for name in sorted(asked) if all(name in edge.slots for edge in edges))
    return next((name for name in lacking if any(name not in edge.given for edge in edges)), None)
