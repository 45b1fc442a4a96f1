"""The story graph: each distinct step of the stories as an edge, filed under what it follows."""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Collection, Dict, Hashable, Sequence, Tuple

from ted_policy.stories.actions import ActionKinds
from ted_policy.stories.conflicts import StoryStep
from ted_policy.stories.recorded import counted_as_recorded
from ted_policy.stories.requests import Requests
from ted_policy.stories.situations import OPEN, RESUME, Reader, Situation
from ted_policy.stories.states import LISTEN, State, Story
from ted_policy.stories.turns import split_turns

FEW_RECORDED = 100
OUTSIDE_TASK = ("slot", "prompt", "earlier")  # kinds of fact

Facts = Dict[Tuple[str, str], Any]  # by kind and name


@dataclass(eq=False)
class Edge:
    """One distinct step of the stories."""

    situation: Situation
    label: str  # the action, `ASK_AGAIN` or `RESUME`
    is_request: bool
    task: str
    given: frozenset[str]  # the task's entities so far
    slots: dict[str, Any]
    step: StoryStep

    @property
    def intent(self) -> str:
        return self.situation.message.intent


class Node:
    """The edges after one intent or action, and the facts that go with each of their labels."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self.edges: list[Edge] = []

    def on_path(self, here: Situation, facts: Facts) -> list[Edge]:
        """The edges that took the same way through the task, in all that varies here."""
        return self._by_path.get(self._path(here, facts), [])

    def facts(self, here: Situation) -> Facts:
        facts = self._reader.facts(here)
        # More repeats than any story shows are like the most that one does.
        facts["repeats", ""] = min(here.repeats, self._most_repeats) or None
        return facts

    def _path(self, here: Situation, facts: Facts) -> Hashable:
        return here.reply, *map(facts.get, self._task_facts)

    @cached_property
    def _task_facts(self) -> list[tuple[str, str]]:
        return [fact for fact in self.labels_by_fact if fact[0] not in OUTSIDE_TASK]

    @cached_property
    def _by_path(self) -> dict[Hashable, list[Edge]]:
        paths = defaultdict(list)
        for edge in self.edges:
            paths[self._path(edge.situation, self.facts(edge.situation))].append(edge)
        return dict(paths)

    @cached_property
    def _most_repeats(self) -> int:
        return max(edge.situation.repeats for edge in self.edges)

    @cached_property
    def sizes(self) -> Counter[str]:
        return Counter(edge.label for edge in self.edges)

    @cached_property
    def new_slots(self) -> set[str]:
        return {name for edge in self.edges for name in edge.situation.new_slots}

    @cached_property
    def labels_by_fact(self) -> dict[tuple[str, str], dict[Hashable, Counter[str]]]:
        """For each fact that varies here and each of its values, the labels that follow."""
        facts = [self._reader.facts(edge.situation) for edge in self.edges]
        table: dict[tuple[str, str], dict[Hashable, Counter[str]]] = {}
        for name in sorted({name for known in facts for name in known}):
            table[name] = defaultdict(Counter)
            for edge, known in zip(self.edges, facts):
                table[name][known.get(name)][edge.label] += 1
        return {name: dict(values) for name, values in table.items() if len(values) > 1}


class StoryGraph:
    """A bot's stories and rules, arranged so that any conversation can be laid against them."""

    def __init__(
        self,
        stories: Sequence[Story],
        rules: Sequence[Story] = (),
        kinds: ActionKinds | None = None,
        anywhere: Collection[str] = (),
        is_corpus: bool = False,
    ) -> None:
        """With `is_corpus`, recorded conversations get no edges, since none of them would bind."""
        self.stories, self.kinds, self.is_corpus = stories, kinds or ActionKinds(), is_corpus
        self.requests = Requests(stories, rules, self.kinds, anywhere)
        states = {state for story in stories for state in story.states}
        self.actions = {state.action for state in states}
        self.slots = sorted({slot for state in states for slot in state.slots})
        known = self.actions.union(state.action for rule in rules for state in rule.states)
        self.reader = Reader(self.requests, self.kinds, known)
        finished = [split_turns(rule.states) for rule in rules if rule.labels[-1] == LISTEN]
        self.rule_replies = {(turn.intent, turn.reply) for turns in finished for turn in turns}
        self.initial_slots = {(n, tuple(value)) for n, value in self.kinds.initial_slots.items()}

        recorded = {id(story) for story in counted_as_recorded(stories, is_corpus)}
        # A few recorded ones are still followed word for word, as far as they agree.
        followed = [s for s in stories if id(s) not in recorded or len(recorded) < FEW_RECORDED]
        self.recorded_cues = {
            s.cue for story in stories if id(story) in recorded for s in story.states
        }

        self.prefixes: dict[tuple[int, State], int] = {}  # a trie of the stories
        self.written: list[dict[str, Edge]] = [{}]  # the edges after each prefix, by action
        self.nodes: dict[str, Node] = {}
        situations = [Situation()]
        for story in followed:
            prefix = 0
            for position, (state, action) in enumerate(zip(story.states, story.labels)):
                before = situations[prefix]
                prefix = self.prefixes.setdefault((prefix, state), len(situations))
                if prefix == len(situations):
                    situations.append(self.reader.advance(before, state))
                    self.written.append({})
                if action and action not in self.written[prefix]:
                    edge = self._edge(situations[prefix], StoryStep(story, position))
                    self.written[prefix][action] = edge
                    if id(story) not in recorded:
                        self.nodes.setdefault(state.cue, Node(self.reader)).edges.append(edge)
        self.edges = [edge for node in self.nodes.values() for edge in node.edges]

    def edges_after(self, cue: str) -> list[Edge]:
        return self.nodes[cue].edges if cue in self.nodes else []

    def _edge(self, here: Situation, step: StoryStep) -> Edge:
        is_request = here.is_request
        if here.state.follows_message:
            is_request = self.reader.is_request(here, step.action)
        task = self.reader.task_of(here, is_request)
        label, slots = self.reader.label(here, step.action), dict(here.state.slots)
        return Edge(here, label, is_request, task.intent, task.given, slots, step)

    @cached_property
    def followers(self) -> dict[str, set[str]]:
        """The actions after each intent or action."""
        followers = defaultdict(set)
        for story in self.stories:
            for state, label in zip(story.states, story.labels):
                followers[state.cue].update([label] if label else [])
        return dict(followers)

    @cached_property
    def by_action(self) -> dict[str, list[Edge]]:
        edges = defaultdict(list)
        for edge in self.edges:
            edges[edge.step.action].append(edge)
        return dict(edges)

    @cached_property
    def collecting(self) -> dict[str, list[Edge]]:
        """For each task that asks for values, its replies to its request and to those values."""
        edges = defaultdict(list)
        for edge in self.edges:
            state = edge.situation.state
            if state.intent and (edge.is_request or state.entities):
                edges[edge.task].append(edge)
        return {task: own for task, own in edges.items() if not all(e.is_request for e in own)}

    @cached_property
    def in_any_order(self) -> set[str]:
        """The tasks in which some user gives a value that was not asked for."""
        supplies = self.requests.supplies
        return {
            edge.task
            for edge in self.edges
            if not edge.situation.corrects
            and set(edge.situation.state.entities).difference(
                supplies.get(edge.situation.question, ())
            )
        }

    @cached_property
    def remembered(self) -> set[str]:
        """The values that the bot does not ask for while a slot of that name is still set."""
        supplies = self.requests.supplies
        asked: dict[str, set[str]] = defaultdict(set)  # by task
        asked_again: set[str] = set()
        # "What should I change?" comes only once every value is known, and is left out.
        first = {e.label for e in self.edges if not supplies.get(e.label, set()) <= e.slots.keys()}
        for edge in self.edges:
            values = supplies[edge.label] - edge.given if edge.label in first else frozenset()
            asked[edge.task].update(values)
            asked_again.update(values.intersection(edge.slots))
        is_shown = any(asked[e.task].intersection(e.slots) - e.given for e in self.edges)
        values = frozenset().union(*asked.values()).intersection(name for name, _ in self.slots)
        return set(values) if is_shown and not asked_again else set()

    @cached_property
    def needs(self) -> dict[tuple[str, str], frozenset[str]]:
        """By task and label, the values that the stories always have before it."""
        needs: dict[tuple[str, str], frozenset[str]] = {}
        for edge in self.edges:
            known = self.known_values(edge.given, edge.slots)
            needs[edge.task, edge.label] = needs.get((edge.task, edge.label), known) & known
        return needs

    def known_values(self, given: frozenset[str], slots: Collection[str]) -> frozenset[str]:
        return given | self.remembered.intersection(slots)

    def resumes(self, question: str, side_task: str) -> bool:
        """Whether the bot asks a question again after a side task, going by the likest stories."""
        topics = self.requests.topics
        own = [(asked, back) for asked, task, _, back in self._resumptions if task == side_task]
        alike = [
            (asked, back)
            for asked, task, gives_up, back in self._resumptions
            if (task in topics) == (side_task in topics) and not gives_up
        ]
        if together := [back for asked, back in own if asked == question]:
            return any(together)
        # Where no story has the two together, the side task and the question must both allow it.
        polls = [[back for _, back in own], [back for asked, back in alike if asked == question]]
        if any(polls):
            return all(2 * sum(votes) > len(votes) for votes in polls if votes)
        if alike:
            return all(back for _, back in alike)
        # No story tells, but a task cannot go on without its value.
        return side_task not in topics and bool(self.requests.supplies.get(question))

    @cached_property
    def _resumptions(self) -> set[tuple[str, str, bool, bool]]:
        """A question, a side task at it, whether that gives it up, and if the bot returns."""
        found, asked_again = set(), self.requests.asked_again
        for edge in self.edges:
            here, returns = edge.situation, edge.label == RESUME
            if here.reply and here.suspended and not here.state.loop:
                task = here.suspended[-1]
                is_over = edge.label == LISTEN and not self.reader.ends_in_question(here)
                # Not coming back tells nothing, unless it was a question and still stood.
                is_due = self.kinds.asks.get(task.question) or task.question in asked_again
                is_due = is_due and (task.status == OPEN or task.question == here.question)
                if (returns or (is_over and is_due)) and self.requests.awaits_answer(task.question):
                    gives_up = self.requests.is_reaction(edge.task, here.reply[0])
                    found.add((task.question, edge.task, gives_up, returns))
        return found
