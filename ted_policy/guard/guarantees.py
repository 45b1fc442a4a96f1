"""What no probability can overrule. docs/how-it-decides.md words these for builders."""

from __future__ import annotations

from collections import defaultdict
from functools import lru_cache
from typing import Hashable

from ted_policy.guard.branches import Branches
from ted_policy.guard.graph import ASK_AGAIN, RESUME, Edge, StoryGraph
from ted_policy.guard.situation import Situation, Task
from ted_policy.guard.verdict import Objection, Reason
from ted_policy.stories.actions import SAFE_PREFIX
from ted_policy.stories.states import LISTEN
from ted_policy.stories.turns import LoopLimits


class Guarantees:
    def __init__(self, graph: StoryGraph) -> None:
        self._graph, self._kinds, self._settings = graph, graph.kinds, graph.settings
        self.branches, self.limits = Branches(graph), LoopLimits(graph.stories)
        self._assumptions = lru_cache(4096)(self._find_assumptions)
        self._asked_again: set[str] = set()
        self.run_twice: set[str] = set()  # in one task, each time on a value, as a check is
        # Each entity with the questions that some story asks straight after it, with no check.
        self.unchecked: set[tuple[str, str]] = set()
        self._always_filled: dict[str, set[str]] = {}  # of the slots that each response shows
        self._asking_tasks: dict[str, set[str]] = defaultdict(set)  # by question
        # The custom actions that a question's answers lead to: by task, and by step and task.
        self._leads_to: dict[tuple[str, str], set[str]] = defaultdict(set)
        self._meanings: dict[Hashable, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
        self._next: dict[Hashable, set[str]] = defaultdict(set)  # the actions, by step
        for edge in graph.edges:
            here, action = edge.situation, edge.step.action
            if edge.label == RESUME or (
                edge.label == ASK_AGAIN and not here.said.entities and here.reply
            ):
                self._asked_again.add(action)
            self._leads_to[here.task.question, edge.task].update(edge.custom)
            self._meanings[self._step_of(here)][edge.task].update(edge.custom[:1])
            self._next[self._step_of(here)].add(action)
            self.unchecked.update((entity, action) for entity in here.state.entities)
            if here.said.entities and action in here.task.path:
                self.run_twice.add(action)
            shown = self._always_filled.setdefault(action, set(self._kinds.shows.get(action, ())))
            shown &= here.filled
            if here.state.action != here.state.loop:
                self._asking_tasks[here.state.action].add(edge.task)
        for task, action in graph.roles.introduces:
            if action not in self._kinds.forms:
                self._asking_tasks[action].add(task)

    def objection(self, here: Situation, edge: Edge) -> Objection | None:
        """Return what speaks against taking a story's step here, if anything does."""
        action = edge.step.action
        if self.loops(here, action):
            return Objection(Reason.LOOP, action)
        return (
            self.other_value(here, edge) or self.hole(here, action) or self.unconfirmed(here, edge)
        )

    def loops(self, here: Situation, action: str) -> bool:
        """Return whether the action would make the reply longer or more repetitive than allowed.

        Rasa hides a form's own turns, so a reply is counted from its latest form on.
        """
        forms = list(filter(self._kinds.forms.__contains__, here.reply))
        reply = here.reply[here.reply.index(forms[-1]) :] if forms else here.reply
        return self._settings.prevent_loops and self.limits.is_exceeded(reply, action)

    def unconfirmed(self, here: Situation, edge: Edge) -> Objection | None:
        """Return an objection if the step leads to a custom action that lacks a fresh answer.

        That is judged before the turn's first action, and for strict actions too.
        """
        strict = sorted(edge.ahead.intersection(self._settings.strict_actions))
        action = next(iter(strict or edge.custom), "")
        there, task = edge.situation, here.task
        if not action:
            return None
        if there.said.entities and not here.reply and not _shares_entity(here, there):
            return Objection(Reason.NO_VALUE, action)
        if edge.is_request:
            is_same_turn = there.reply == here.reply and set(there.said.entities) <= set(
                here.said.entities
            )
            if strict and not (is_same_turn and edge.intent == here.said.intent):
                return Objection(Reason.STRICT, action)
            may_stop = not here.reply or LISTEN in self._graph.followers[there.state.cue]
            is_borrowed = may_stop and edge.intent != here.said.intent
            return Objection(Reason.NO_QUESTION, action) if is_borrowed else None
        if self._step_of(here)[:2] != self._step_of(there)[:2] or self._is_other_task(here, edge):
            return Objection(Reason.NO_QUESTION, action)
        if len(self._next[self._step_of(there)]) > 1 and not _ways_agree(task, there.task):
            return Objection(Reason.OTHER_ANSWER, action)
        is_fresh = not task.since.turns or (
            not strict and self._needs_no_second_asking(here, there)
        )
        if not is_fresh or self.changed(here, there):
            return Objection(Reason.STALE_ANSWER, action)
        return None

    def _step_of(self, here: Situation) -> tuple[str, str, str]:
        """Return the question, its answer, and the cue. A form hides its answers."""
        question = here.task.question
        is_hidden = here.reply and question in self._kinds.forms
        return question, "" if is_hidden else here.said.intent, here.state.cue

    def _is_other_task(self, here: Situation, edge: Edge) -> bool:
        """Return whether the step's question may have meant something else in the task in hand.

        Another task's step is taken only if all tasks that have the step agree on it, and this
        task either never asks the question or reaches one of the same custom actions by it.
        """
        question, task = here.task.question, here.task.intent
        by_task = self._meanings[self._step_of(edge.situation)]
        is_agreed = task not in by_task and all(
            own.issuperset(edge.custom[:1]) for own in by_task.values()
        )
        ours, theirs = (self._leads_to.get((question, t), set()) for t in (task, edge.task))
        is_alike = task not in self._asking_tasks.get(question, ()) or not ours.isdisjoint(theirs)
        return edge.task not in ("", task) and not (is_agreed and is_alike)

    def changed(self, here: Situation, there: Situation) -> frozenset[str]:
        """Return the slots behind the question that have changed since, unless the story's did."""
        task = here.task
        earlier = {name for name, _ in there.said.slots}
        if _shares_entity(here, there):  # with the value that was asked for, a user may give more
            earlier.difference_update(here.said.detail.sets, here.said.entities)
        behind = task.agreed.union(self._kinds.shows.get(task.question, ()), earlier)
        expected = there.task.since.changed.union(there.said.detail.sets, there.said.entities)
        return task.since.changed & behind - expected

    def _needs_no_second_asking(self, here: Situation, there: Situation) -> bool:
        since, question = here.task.since, here.task.question
        is_shown = since.turns <= there.task.since.turns
        has_value = _shares_entity(here, there)
        return is_shown or has_value or (since.is_harmless and not self.is_safe_to_repeat(question))

    def is_question(self, action: str) -> bool:
        """Return whether an action is worded as a question. Stories may answer a statement too."""
        kinds = self._kinds
        return bool(action) and (action in kinds.forms or kinds.asks.get(action) is not False)

    def is_safe_to_repeat(self, action: str) -> bool:
        is_custom = self._kinds.is_custom(action)
        return not is_custom or action.startswith(SAFE_PREFIX) or action in self._asked_again

    def may_ask_again(self, here: Situation, question: str) -> bool:
        is_barred = question in here.reply or self.hole(here, question)
        return question == here.state.loop or (self.is_safe_to_repeat(question) and not is_barred)

    def other_value(self, here: Situation, edge: Edge) -> Objection | None:
        """Return an objection if the step's story has another value in a slot that decides.

        A slot that was looked up decides, and so does one on which the stories branch.
        """
        slots, (assumed, looked_up, earlier) = dict(here.state.slots), self._assumptions(edge)
        # An unset slot is no other value, unless the action that should have set it has run.
        has_looked = edge.custom or not edge.situation.task.checks.keys().isdisjoint(here.task.path)
        binding = (assumed | looked_up if has_looked else assumed).union(
            (looked_up | earlier) & slots.keys()
        )
        contrary = (name for name in binding if slots.get(name) != edge.slots[name])
        name = min(contrary, default="") or self.branches.contrary(here, edge)
        return Objection(Reason.OTHER_VALUE, name) if name else None

    def _find_assumptions(self, edge: Edge) -> tuple[set[str], set[str], set[str]]:
        """Return the slots that the step's story opens with, and that its task has looked up.

        Third come those that an earlier task looked up, which bind only a custom action.
        """
        there, discrete = edge.situation, edge.slots.keys() & self._kinds.discrete
        discrete -= self._rejoined(edge)
        opening = set(edge.step.story.states[0].slots).intersection(there.state.slots)
        assumed = discrete.intersection(dict(opening - self._graph.initial_slots))
        return (
            assumed,
            discrete & there.task.looked_up,
            discrete & there.looked_up if edge.custom else set(),
        )

    def _rejoined(self, edge: Edge) -> set[str]:
        """Return the slots whose branches have met again at the question, as at "anything else?".

        They no longer bind a response on which all stories agree.
        """
        there = edge.situation
        has_custom = any(map(self._kinds.is_custom, [*there.reply, *edge.custom]))
        if has_custom or edge.is_request or len(self._next[self._step_of(there)]) > 1:
            return set()
        asked = self._graph.edges_after(there.task.question)
        return {name for name in edge.slots if len({e.slots.get(name) for e in asked}) > 1}

    def hole(self, here: Situation, action: str) -> Objection | None:
        """Return an objection if the response shows an empty slot that its stories always fill."""
        filled, needed = here.state.detail.filled, self._always_filled.get(action)
        empty = needed - filled - here.by_forms if needed and filled is not None else ()
        return Objection(Reason.EMPTY_SLOT, min(empty)) if empty else None

    def with_holes(self, here: Situation) -> list[str]:
        return [action for action in self._kinds.shows if self.hole(here, action)]


def _shares_entity(here: Situation, there: Situation) -> bool:
    return not set(there.said.entities).isdisjoint(here.said.entities)


def _ways_agree(one: Task, other: Task) -> bool:
    """Return whether the questions that both tasks have had answered got the same answers."""
    ours, theirs = dict(one.answers), dict(other.answers)
    return all(ours[question] == theirs[question] for question in ours.keys() & theirs.keys())
