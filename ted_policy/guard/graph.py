"""The story graph: each distinct step of the stories as an edge, filed under what it follows."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Iterator, Sequence

from ted_policy.guard.reader import NEW_SESSION, Reader
from ted_policy.guard.roles import Roles
from ted_policy.guard.settings import GuardSettings
from ted_policy.guard.situation import OFF_THE_STORIES, Situation
from ted_policy.guard.trees import Weights, load_weights
from ted_policy.stories.actions import ActionKinds
from ted_policy.stories.conflicts import StoryStep
from ted_policy.stories.recorded import followed_and_recorded
from ted_policy.stories.states import LISTEN, State, Story

# Labels for an action that only comes back to a question, whichever question that is.
ASK_AGAIN, RESUME, ACTIVE_FORM = "<ask again>", "<resume>", "<active form>"


@dataclass(eq=False)
class Edge:
    """One distinct step of the stories."""

    situation: Situation
    label: str  # the action, or what it stands for
    step: StoryStep
    prefix: int  # the node of the conversation up to here, in the trie of the stories
    custom: list[str] = field(
        default_factory=list
    )  # the custom actions from here to the turn's end
    ahead: set[str] = field(default_factory=set)  # all actions from here to the turn's end
    values: set[tuple[str, str]] = field(default_factory=set)  # (entity, value) so far

    @property
    def intent(self) -> str:
        return self.situation.said.intent

    @property
    def task(self) -> str:
        return self.situation.task.intent

    @property
    def is_request(self) -> bool:
        return self.situation.is_request

    @cached_property
    def slots(self) -> dict:
        return dict(self.situation.state.slots)


class StoryGraph:
    """A bot's stories and rules, arranged so that any conversation can be laid against them."""

    def __init__(
        self,
        stories: Sequence[Story],
        rules: Sequence[Story] = (),
        kinds: ActionKinds = ActionKinds(),
        settings: GuardSettings = GuardSettings(),
        is_corpus: bool = False,
        weights: Weights | None = None,
    ) -> None:
        """Build the graph.

        With `is_corpus`, recorded conversations offer the ranker no candidates, since they show
        what people did and not what the bot must do. A few are still followed word for word.
        """
        self.stories, self.rules, self.kinds, self.settings = stories, rules, kinds, settings
        self.is_corpus, self.weights = is_corpus, weights or load_weights()
        self.roles = Roles(stories, rules, kinds, settings, self.weights)
        self.followers = _followers(stories)  # by cue, which is the latest intent or action
        self.reader = Reader(self.roles, kinds, settings, _followers([*stories, *rules]))
        self.rule_endings = {r.states[-1].action for r in rules if r.labels[-1:] == (LISTEN,)}
        states = {state for story in stories for state in story.states}
        self.actions = {state.action for state in states}
        self.slots = sorted({slot for state in states for slot in state.slots})
        self.initial_slots = {(n, tuple(value)) for n, value in kinds.initial_slots.items()}
        self._slot_names = {name for name, _ in self.slots}
        self._key = lru_cache(4096)(self._plain)

        followed, recorded = followed_and_recorded(stories, is_corpus)
        self.recorded_cues = {state.cue for story in recorded for state in story.states}
        self._prefixes: dict[tuple[int, State], int] = {}  # a trie of the stories
        self.written: dict[int, dict[str, Edge]] = defaultdict(dict)  # by prefix and action
        self.edges: list[Edge] = []
        self._known: dict[tuple, Situation] = {}
        for story in followed:
            self._add(story)
        del self._known
        self.written = dict(self.written)
        samples = set(map(id, recorded))
        self.edges = [edge for edge in self.edges if id(edge.step.story) not in samples]
        self._by_cue: dict[str, list[Edge]] = defaultdict(list)
        for edge in self.edges:
            self._by_cue[edge.situation.state.cue].append(edge)

    def edges_after(self, cue: str) -> list[Edge]:
        return self._by_cue.get(cue, [])

    def prefix_after(self, prefix: int, here: Situation) -> int:
        """Return the trie's node after the latest state, or `OFF_THE_STORIES` if it has none."""
        return self._prefixes.get(self._link(prefix, here), OFF_THE_STORIES)

    def without_stray_entities(self, state: State) -> State:
        """Return the state without the entities that no story has with its intent."""
        known = self.roles.entities.get(state.intent, ())
        return state._replace(entities=tuple(name for name in state.entities if name in known))

    def label(self, here: Situation, action: str) -> str:
        """Return the action, or what it stands for if it only comes back to a question."""
        if action == here.state.loop:
            return ACTIVE_FORM
        if self.reader.resumes(here, action):
            return RESUME
        return ASK_AGAIN if action == here.task.question else action

    def _link(self, prefix: int, here: Situation) -> tuple[int, State]:
        is_start = here.state.action in NEW_SESSION
        state = State() if is_start else here.state.plain()
        slots = tuple(slot for slot in here.state.slots if slot not in here.before_restart)
        return 0 if is_start else prefix, self._key(state.with_slots(slots))

    def _plain(self, state: State) -> State:
        slots = tuple(slot for slot in state.slots if slot[0] in self._slot_names)
        state = self.without_stray_entities(state) if self.settings.ignore_stray_entities else state
        return state.with_slots(slots)

    def _add(self, story: Story) -> None:
        prefix, here = 0, Situation()
        for position, (state, action) in enumerate(zip(story.detailed_states(), story.labels)):
            # Stories that begin alike share their situations, so each is worked out once.
            key = id(here) if position else None, state
            here = self._known.get(key) or self._known.setdefault(
                key, self.reader.advance(here, state)
            )
            prefix = self._prefixes.setdefault(self._link(prefix, here), len(self._prefixes) + 1)
            if not action or (action in NEW_SESSION and not position):
                continue
            edge = self.written[prefix].get(action)
            if edge is None:
                edge = Edge(here, self.label(here, action), StoryStep(story, position), prefix)
                self.written[prefix][action] = edge
                self.edges.append(edge)
            if new := [a for a in _rest_of_turn(story, position) if a not in edge.ahead]:
                edge.ahead.update(new)
                edge.custom += filter(self.kinds.is_custom, new)
            edge.values.update(here.values)


def _followers(stories: Sequence[Story]) -> dict[str, set[str]]:
    followers = defaultdict(set)
    for story in stories:
        for state, label in zip(story.states, story.labels):
            followers[state.cue].add(label)
    return {cue: set(filter(None, labels)) for cue, labels in followers.items()}


def _rest_of_turn(story: Story, start: int) -> Iterator[str]:
    """Yield the story's actions from `start` on, until it listens or runs the active form."""
    for position in range(start, len(story.labels)):
        action = story.labels[position]
        if not action or action in (LISTEN, story.states[position].loop):
            return
        yield action
