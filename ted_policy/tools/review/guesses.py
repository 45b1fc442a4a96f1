"""Steps at which the bot goes on, and may be sure, though no story shows what decides there."""

from __future__ import annotations

from functools import lru_cache

from ted_policy.guard import Situation, StoryGraph
from ted_policy.guard.graph import ACTIVE_FORM, ASK_AGAIN, RESUME
from ted_policy.stories.conflicts import StoryStep
from ted_policy.stories.states import LISTEN, Slots, SlotValue, State


class Guesses:
    """Finds the places where a wrong reply is likely, since one leaves no trace in a log."""

    def __init__(self, graph: StoryGraph) -> None:
        self._graph = graph
        self.unshown = lru_cache(4096)(self._unshown)
        self._values: dict[tuple[str, str], set[SlotValue | None]] = {}  # by action and slot
        self._by_task: dict[str, dict[str, str]] = {}  # by action, where the task decides after it
        for cue in graph.followers:
            edges = graph.edges_after(cue)
            for name in {name for edge in edges for name in _just_set(edge.step)}:
                self._values[cue, name] = {edge.slots.get(name) for edge in edges}
            endings = LISTEN, ASK_AGAIN, RESUME, ACTIVE_FORM
            ways = {(edge.task, edge.label) for edge in edges if edge.label not in endings}
            if len(dict(ways)) == len(ways) and len({label for _, label in ways}) > 1:
                self._by_task[cue] = dict(ways)

    def why(self, here: Situation, chosen: str) -> str:
        """Return why the chosen action is only a guess here, or an empty text if it is none."""
        action, task = here.state.action, here.task.intent
        if not here.reply or here.state.loop == action:
            return ""
        if new := self.new_values(here.state):
            name, _ = new[0]
            return f"no story shows this value of the slot '{name}' after '{action}'"
        by_task = self._by_task.get(action, {})
        if chosen in by_task.values() and chosen != by_task.get(task):
            return f"only stories of other tasks than '{task}' have '{chosen}' after '{action}'"
        return ""

    def new_values(self, state: State) -> Slots:
        """Return the slot values that the last action has just set, and sets in no story."""
        return tuple(
            (name, value)
            for name, value in state.slots
            if name in state.detail.sets
            and value not in self._values.get((state.action, name), (value,))
            and is_flag(value)
        )

    def _unshown(self, state: State, question: str, chosen: str) -> list[Slots]:
        """Return each slot whose present value no story has where it begins this reply.

        An unset slot has an empty value. An empty item means that no story has this question with
        these entities.
        """
        edges = self._graph.edges_after(state.cue)
        edges = [edge for edge in edges if edge.step.action == chosen] or edges
        if not edges:
            return []
        values = dict(state.slots)
        slots: list[Slots] = [
            ((name, values.get(name, ())),)
            for name in sorted({*values, *edges[0].slots})
            if is_flag(values.get(name, ()))
            and all(edge.slots.get(name) != values.get(name) for edge in edges)
        ]
        places = {(edge.situation.question, edge.situation.state.entities) for edge in edges}
        return slots if (question, state.entities) in places else [(), *slots]


def _just_set(step: StoryStep) -> set[str]:
    """Return the featurized slots that the action or message before a step has changed."""
    before = step.story.states[max(0, step.position - 1)]
    return {name for name, _ in set(before.slots) ^ set(step.state.slots)}


def is_flag(value: SlotValue) -> bool:
    """Return whether a slot's features are those of a bool, a text or a category."""
    return {*value} <= {0.0, 1.0}
