"""Variations of the stories for training: random walks with the story graph's own moves.

They stand in for Rasa's story gluing. A step is taught only where the graph supports it, so the
network and the guard cannot disagree.
"""

from __future__ import annotations

import random
from typing import Collection, List, Optional, Tuple

from ted_policy.stories.alignment import Aligner
from ted_policy.stories.graph import StoryGraph
from ted_policy.stories.situations import Situation
from ted_policy.stories.states import LISTEN, Message, SlotValue, State, Story

KINDS = ("topics", "digressions", "slots", "entities")

RUN_LENGTHS = (1, 1, 1, 2, 2, 3, 4, 7)  # digressions in a row
GLUED_STATES = 48  # no story is added to a walk this long
LONGEST_DIGRESSION = 6  # actions

Steps = List[Tuple[State, Optional[str]]]


class Variations:
    """Draws stories one after another, with side turns, left-over slots and stray entities."""

    def __init__(self, graph: StoryGraph, kinds: Collection[str], seed: int) -> None:
        self._graph, self._kinds, self._random = graph, kinds, random.Random(seed)
        self._aligner, self._advance = Aligner(graph), graph.reader.advance
        requests = [edge for edge in graph.edges if edge.is_request and edge.situation.state.intent]
        messages = {edge.situation.message for edge in requests}
        self._asides = sorted(m for m in messages if m.intent not in graph.requests.topics)
        is_asked = graph.requests.awaits_answer
        self._openings = [edge.step for edge in requests if not is_asked(edge.situation.question)]
        # After an action that every story follows in one way, the graph need not be asked.
        self._plain = {cue for cue, after in graph.followers.items() if len(after) == 1}
        self._plain &= graph.actions

    def draw(self) -> Story:
        choice, here, left_over = self._random.choice, Situation(), {}
        if self._graph.slots and self._chance("slots", 0.4):
            left_over = dict(choice(self._graph.slots) for _ in range(self._random.randint(1, 4)))
        steps: Steps = []
        while True:
            story, first = choice(self._graph.stories), int(bool(steps))
            if self._openings and self._chance("topics", 0.3):
                story, first = choice(self._openings)
                steps = steps or [(State(slots=tuple(sorted(left_over.items()))), LISTEN)]
            reached = self._walk(story, first, here, left_over, steps)
            is_long = len(steps) > GLUED_STATES
            if reached is None or reached.state.loop or is_long or not self._chance("topics", 0.6):
                states, labels = zip(*steps)
                return Story(states, labels)
            here, left_over = reached, dict(reached.state.slots) if "slots" in self._kinds else {}

    def vet(self, glued: Story) -> Story:
        """A story that Rasa glued, without the steps that the graph does not support."""
        supports = self._aligner.supports(glued.states, range(len(glued.states)))
        labels = [a if s.actions == (a,) else None for s, a in zip(supports, glued.labels)]
        return Story(glued.states, tuple(labels))

    def _chance(self, kind: str, probability: float) -> bool:
        return kind in self._kinds and self._random.random() < probability

    def _walk(
        self,
        story: Story,
        first: int,
        here: Situation,
        left_over: dict[str, SlotValue],
        steps: Steps,
    ) -> Situation | None:
        """Adds the story from `first` on. None if the graph stopped supporting it."""
        states = story.states
        if steps and not (states[first:] and states[first].follows_message):
            return None
        skipped = set(states[first - 1].slots) - self._graph.initial_slots if first > 1 else set()
        is_altered = bool(left_over or skipped)
        turns = [at for at in range(first + 1, len(states)) if states[at].follows_message]
        count = self._random.randint(1, 2) * self._chance("digressions", 0.6)
        interrupted = self._random.sample(turns, min(len(turns), count))
        for position in range(first, len(states)):
            state, label = states[position], story.labels[position]
            if position in interrupted:
                here = self._digress(here, steps)
            if left_over or skipped:  # each lasts until the story sets that slot
                skipped &= set(state.slots)
                own = set(state.slots) - skipped
                taken = {name for name, _ in own - self._graph.initial_slots}
                left_over = {name: value for name, value in left_over.items() if name not in taken}
                state = state.with_slots(tuple(sorted({**dict(own), **left_over}.items())))
            entities = self._graph.requests.entities.get(state.intent)
            if entities and self._chance("entities", 0.05):
                stray = {*state.entities, self._random.choice(sorted(entities))}
                state, is_altered = state._replace(entities=tuple(sorted(stray))), True
            here = self._advance(here, state)
            is_plain = not label or state.cue in self._plain
            actions = (label,) if is_plain else self._aligner.support(here).actions
            # Where the graph leaves the choice open, an altered slot or entity may be what decides.
            is_taught = label in actions and not (is_altered and len(actions) > 1)
            steps.append((state, label if is_taught else None))
            if label not in actions:
                return None
        return here

    def _digress(self, here: Situation, steps: Steps) -> Situation:
        """Adds side turns that leave the open question as it was."""
        question = self._advance(here, State(LISTEN)).question
        message = self._random.choice(self._asides) if question and self._asides else None
        for _ in range(self._random.choice(RUN_LENGTHS)):
            if message is None:
                break
            turn, after = self._side_turn(here, message)
            stands = len(turn) > 1 and self._advance(after, State(LISTEN)).question == question
            if stands:
                here = after
                steps += turn
            if not stands or self._random.random() < 0.3:
                message = self._random.choice(self._asides)
        return here

    def _side_turn(self, here: Situation, message: Message) -> tuple[Steps, Situation]:
        """The turn that the graph alone would make of a message; empty if it leaves any choice."""
        slots, loop = here.state.slots, here.state.loop
        state = State(LISTEN, *message, slots, loop)
        turn: Steps = []
        while len(turn) < LONGEST_DIGRESSION:
            here = self._advance(here, state)
            actions = self._aligner.support(here).actions
            if len(actions) != 1:
                break
            turn.append((state, actions[0]))
            if actions[0] == LISTEN:
                return turn, here
            state = State(actions[0], slots=slots, loop=loop)
        return [], here
