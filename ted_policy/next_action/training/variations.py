"""Variations of the stories for training, in the place of Rasa's story gluing.

A variation changes only what should make no difference, so each step keeps its story's action. A
step has no label where the change might decide.
"""

from __future__ import annotations

import random
from collections import defaultdict
from typing import Collection, List, Mapping, NamedTuple, Optional, Tuple

from ted_policy.guard import StoryGraph
from ted_policy.guard.branches import deciding_slots
from ted_policy.stories.conflicts import StoryStep
from ted_policy.stories.states import LISTEN, Message, SlotValue, State, Story
from ted_policy.stories.text_evidence import is_sentence
from ted_policy.stories.turns import split_turns

RUN_LENGTHS = (1, 1, 1, 2, 2, 3, 4, 7)  # digressions in a row
GLUED_STATES = 48  # no story is added to a walk this long

Steps = List[Tuple[State, Optional[str]]]


class SideTurn(NamedTuple):
    message: Message
    reply: tuple[str, ...]
    returns: bool  # the bot then asks its question again


class Variations:
    """Draws stories one after another, with side turns, left-over slots and stray entities."""

    def __init__(self, graph: StoryGraph, kinds: Collection[str], seed: int) -> None:
        self._graph, self._kinds, self._random = graph, kinds, random.Random(seed)
        self._openings = [
            edge.step
            for edge in graph.edges
            if edge.is_request and edge.situation.state.intent
            if not (edge.situation.question or edge.situation.state.loop)
            if edge.intent not in graph.roles.answer_intents
        ]
        self._openings += _sentences(graph)
        self._deciding = deciding_slots(graph)
        # The task in hand wherever a story waits for a message, by the conversation up to there.
        self._tasks = {
            edge.step.story.states[: edge.step.position + 1]: edge.task
            for edge in graph.edges
            if edge.label == LISTEN and edge.situation.state.action in graph.roles.answers
        }
        self._at_question, self._anywhere = _side_turns(graph, self._tasks)

    def draw(self) -> Story:
        choice, left_over = self._random.choice, {}
        if self._graph.slots and self._chance("slots", 0.4):
            left_over = dict(choice(self._graph.slots) for _ in range(self._random.randint(1, 4)))
        steps: Steps = []
        while True:
            start = StoryStep(choice(self._graph.stories), int(bool(steps)))
            if self._openings and self._chance("topics", 0.3):
                start = choice(self._openings)
                steps = steps or [(State(slots=tuple(sorted(left_over.items()))), LISTEN)]
            is_whole = self._walk(start, left_over, steps)
            last = steps[-1][0]
            is_long = len(steps) > GLUED_STATES
            if not is_whole or last.loop or is_long or not self._chance("topics", 0.6):
                states, labels = zip(*steps)
                return Story(states, labels)
            left_over = dict(last.slots) if "slots" in self._kinds else {}

    def vet(self, glued: Story) -> Story:
        """Return a story that Rasa glued, unlabelled from any answer that lacks its question."""
        roles = self._graph.roles
        strays = (
            turn.start
            for turn in split_turns(glued.states)
            if turn.intent in roles.answer_intents
            and turn.intent not in roles.replies.get(turn.prompt or "", ())
        )
        end = next(strays, len(glued.labels))
        return Story(glued.states, (*glued.labels[:end], *[None] * (len(glued.labels) - end)))

    def _chance(self, kind: str, probability: float) -> bool:
        return kind in self._kinds and self._random.random() < probability

    def _walk(self, start: StoryStep, left_over: dict[str, SlotValue], steps: Steps) -> bool:
        """Add the story from `start` on. Return whether it could be followed to its end."""
        graph, (story, first) = self._graph, start
        states = story.states
        if steps and not (states[first:] and self._may_open(states[first])):
            return False
        skipped = set(states[first - 1].slots) - graph.initial_slots if first > 1 else set()
        turns = [at for at in range(first + 1, len(states)) if states[at].follows_message]
        count = self._random.randint(1, 2) * self._chance("digressions", 0.6)
        interrupted = self._random.sample(turns, min(len(turns), count))
        for position in range(first, len(states)):
            state, label = states[position], story.labels[position]
            if position in interrupted:
                self._digress(steps, self._tasks.get(states[:position], ""))
            if left_over or skipped:  # each lasts until the story sets that slot
                skipped &= set(state.slots)
                own = set(state.slots) - skipped
                taken = {name for name, _ in own - graph.initial_slots}
                left_over = {name: value for name, value in left_over.items() if name not in taken}
                state = state.with_slots(tuple(sorted({**dict(own), **left_over}.items())))
                if not self._deciding[state.cue].isdisjoint([*left_over, *dict(skipped)]):
                    steps.append((state, None))
                    return False
            entities = graph.roles.entities.get(state.intent)
            if entities and len(graph.followers[state.cue]) == 1 and self._chance("entities", 0.05):
                stray = {*state.entities, self._random.choice(sorted(entities))}
                state = state._replace(entities=tuple(sorted(stray)))
            steps.append((state, label))
        return True

    def _may_open(self, state: State) -> bool:
        is_answer = state.intent in self._graph.roles.answer_intents and not state.text
        return state.follows_message and not is_answer

    def _digress(self, steps: Steps, task: str) -> None:
        """Add side turns that leave the open question as it was."""
        last = steps[-1][0]
        question, slots, loop = last.action, last.slots, last.loop
        choices = [*self._at_question.get((task, question), ()), *self._anywhere]
        if question not in self._graph.roles.answers or not choices:
            return
        turn = self._random.choice(choices)
        for _ in range(self._random.choice(RUN_LENGTHS)):
            reply = [*turn.reply, question] if turn.returns or question == loop else turn.reply
            states = [State(LISTEN, *turn.message)._replace(slots=slots, loop=loop)]
            states += [State(action, slots=slots, loop=loop) for action in reply]
            # Whether the bot comes back to a question after other side turns is for the guard.
            steps += zip(states, [*reply, LISTEN if reply[-1] == question else None])
            if self._random.random() < 0.3:
                turn = self._random.choice(choices)


def _sentences(graph: StoryGraph) -> list[StoryStep]:
    """Return the whole sentences that always get one reply, since they need no question."""
    steps = defaultdict(list)
    for story in graph.stories:
        for position, state in enumerate(story.states):
            if state.text and is_sentence(state.text) and not state.loop:
                steps[state.text].append(StoryStep(story, position))
    return [own[0] for own in steps.values() if len({step.action for step in own}) == 1]


def _side_turns(
    graph: StoryGraph, tasks: Mapping[tuple[State, ...], str]
) -> tuple[dict[tuple[str, str], list[SideTurn]], list[SideTurn]]:
    """Return the side turns at each task's question, and those with one reply everywhere."""
    roles, settings = graph.roles, graph.settings
    by_place, by_intent = defaultdict(set), defaultdict(set)
    for story in graph.stories:
        for turn in split_turns(story.states):
            returns = len(turn.reply) > 1 and turn.reply[-1] == turn.prompt
            side = SideTurn(
                story.states[turn.start].message, turn.reply[: -1 if returns else None], returns
            )
            by_intent[turn.intent].add(side)
            is_aside = (
                returns and story.states[turn.start - 1].slots == story.states[turn.end - 1].slots
            )
            place = tasks.get(story.states[: turn.start], ""), turn.prompt or ""
            by_place[place, side.message].add(side if is_aside else None)
    at_question: dict[tuple[str, str], list[SideTurn]] = defaultdict(list)
    for (place, _), turns_there in sorted(by_place.items()):
        # Where the stories count a side turn, as by handing over at the second, it is left alone.
        at_question[place] += filter(None, turns_there if len(turns_there) == 1 else ())
    anywhere = []
    for intent, turns in sorted(by_intent.items()):
        side = max(turns, key=lambda turn: (turn.returns, turn))
        is_plain = {turn.reply for turn in turns} == {side.reply} and not side.message.entities
        is_aside = side.returns or not (intent in roles.answer_intents or roles.leaves(intent))
        asks = any(graph.kinds.asks.get(a) or a in roles.answers for a in side.reply)
        is_repair = intent in (*settings.cancel.intents, *settings.repeat.intents)
        if intent and side.reply and is_plain and is_aside and not (asks or is_repair):
            anywhere.append(side)
    return dict(at_question), anywhere
