"""Variations of the stories that must not change the bot's actions.

They stand in for Rasa's story gluing. Each kind leaves alone what the stories branch on.
"""

from __future__ import annotations

import random
from collections import Counter, defaultdict
from typing import Collection, Iterable, Iterator, List, Sequence, Tuple, TypeVar

from ted_policy.stories.robustness.branches import UNSET, Branches
from ted_policy.stories.robustness.digressions import Digressions, Segment, Step
from ted_policy.stories.robustness.roles import Roles
from ted_policy.stories.states import LISTEN, Slots, SlotValue, State, Story
from ted_policy.stories.turns import START, StoryTurn, split_turns

KINDS = ("topics", "digressions", "slots", "entities")

RUN_LENGTHS = (1, 1, 1, 2, 2, 3, 4, 7)  # digressions in a row
GLUED_STATES = 48  # no topic is put in front of a variation this long

Steps = List[Step]
Key = TypeVar("Key", str, Tuple[str, str])


class Variations:
    def __init__(self, roles: Roles, branches: Branches, kinds: Collection[str], seed: int) -> None:
        self._roles, self._branches, self._kinds = roles, branches, kinds
        self._random = random.Random(seed)
        self._stories = [list(zip(story.states, story.labels)) for story in roles.stories]
        self._finished = [
            steps
            for steps in self._stories
            if steps[-1][0].action in roles.closings and not steps[-1][0].loop
        ]
        states = {state for story in roles.stories for state in story.states}
        self._slot_values = sorted({slot for state in states for slot in state.slots})
        # What most stories start with is a slot's `initial_value`: as good as unset.
        at_start = Counter(slot for story in roles.stories for slot in story.states[0].slots)
        self._initial = dict(s for s, count in at_start.items() if 2 * count > len(roles.stories))
        self._entities = _grouped((s.intent, entity) for s in states for entity in s.entities)
        self._digressions = Digressions(roles, branches)
        self._replies_after_topic = self._collect_replies_after_topic()

    def draw(self) -> Story:
        steps = self._random.choice(self._stories)
        if self._chance("topics", 0.5):
            steps = self._some_episodes(steps)
        if self._chance("slots", 0.4):
            steps = self._with_left_over_slots(steps)
        if self._chance("entities", 0.3):
            steps = self._with_stray_entity(steps)
        if self._chance("digressions", 0.6):
            steps = self._with_digressions(steps)
        while len(steps) < GLUED_STATES and self._chance("topics", 0.6):
            steps = self._after_finished_topic(steps)
        states, labels = zip(*steps)
        return Story(states, labels)

    def vet(self, glued: Story) -> Story:
        """A story that Rasa glued, without the steps where gluing went against a story."""
        labels = list(glued.labels)
        for place, situation in enumerate(self._branches.situations(glued.states)):
            label = labels[place]
            if label and self._branches.contradicts(situation, glued.states[place], label):
                labels[place] = None
        for turn in split_turns(glued.states):
            if self._is_answered_otherwise(turn.prompt, turn):
                labels[turn.start : turn.end] = [None] * (turn.end - turn.start)
        return Story(glued.states, tuple(labels))

    def _chance(self, kind: str, probability: float) -> bool:
        return kind in self._kinds and self._random.random() < probability

    def _is_answered_otherwise(self, prompt: str | None, turn: StoryTurn) -> bool:
        shown = self._roles.replies.get(turn.intent, {}).get(prompt or START)
        return shown is not None and turn.first_action not in shown

    # Topics

    def _some_episodes(self, steps: Steps) -> Steps:
        """A run of the story's topics as a story of its own, without the ones before it."""
        roles = self._roles
        starts = [
            turn.start
            for turn in _turns(steps)[1:]
            if (turn.prompt in roles.closings or turn.prompt in roles.preambles)
            and not steps[turn.start][0].loop
            and (turn.intent in roles.starters or turn.intent in roles.interruptions)
            and not self._is_answered_otherwise(START, turn)
        ]
        if not starts:
            return steps
        first, end = sorted(self._random.sample([1, *starts, len(steps)], 2))
        if first == 1:
            return steps[:end]
        before = steps[first - 1][0].slots
        episodes = [(State(slots=before), LISTEN), *steps[first:end]]
        stale = self._not_mattering(episodes, before)
        cleared = []
        for state, label in episodes:
            # A slot stays stale until the story changes it, or gives its entity anew.
            slots = dict(state.slots)
            stale = {
                n: v for n, v in stale.items() if slots.get(n) == v and n not in state.entities
            }
            slots.update({name: self._initial.get(name, UNSET) for name in stale})
            kept = tuple(slot for slot in slots.items() if slot[1] != UNSET)
            cleared.append((state.with_slots(kept), label))
        return cleared

    def _after_finished_topic(self, steps: Steps) -> Steps:
        turns = _turns(steps)
        if not self._finished or not turns:
            return steps
        earlier = self._random.choice(self._finished)
        if self._random.random() < 0.5:
            earlier = self._some_episodes(earlier)
        if self._chance("digressions", 0.2):
            earlier = self._with_digressions(earlier)
        last = earlier[-1][0]
        if turns[0].start != 1:  # it opens with an action, which a rule gives to some message
            earlier = [*earlier, (State(LISTEN, slots=last.slots), None)]
        elif self._is_answered_otherwise(last.action, turns[0]):
            return steps
        for topic in {state.intent for state, _ in earlier} & self._roles.starters:
            for turn in turns:
                shown = self._replies_after_topic.get((topic, turn.intent))
                if shown and turn.first_action not in shown and not steps[turn.start][0].loop:
                    return steps
        return [*earlier, *self._with_slots(steps, last.slots, 1)[1:]]

    def _collect_replies_after_topic(self) -> dict[tuple[str, str], list[str]]:
        """How a starter is answered in stories where another topic came before it.

        Inside a form that topic is unfinished, and the form already tells the two cases apart.
        """
        pairs: set[tuple[tuple[str, str], str]] = set()
        for story, turns in zip(self._roles.stories, self._roles.turns):
            topics: set[str] = set()
            for turn in turns:
                if turn.intent in self._roles.starters:
                    if not story.states[turn.start].loop:
                        pairs.update(((topic, turn.intent), turn.first_action) for topic in topics)
                    topics.add(turn.intent)
        return _grouped(pairs)

    # Slots and entities

    def _with_left_over_slots(self, steps: Steps) -> Steps:
        count = min(len(self._slot_values), self._random.randint(1, 4))
        slots = tuple(dict(self._random.sample(self._slot_values, count)).items())
        # From the start, as a session carries them over, or filled by a stray entity.
        starts = [turn.start for turn in _turns(steps)]
        return self._with_slots(steps, slots, self._random.choice([0, 0, *starts[:4]]))

    def _with_slots(self, steps: Steps, slots: Slots, first: int) -> Steps:
        """Sets `slots` from step `first` on, but for those that matter somewhere in `steps`."""
        extra = self._not_mattering(steps, slots)
        changed = steps[:first]
        for state, label in steps[first:]:
            for name, value in state.slots:
                if name in extra and value != self._initial.get(name):
                    del extra[name]  # the story takes the slot over from here
            if extra:
                state = state.with_slots(tuple(sorted({**dict(state.slots), **extra}.items())))
            changed.append((state, label))
        return changed

    def _not_mattering(self, steps: Steps, slots: Slots) -> dict[str, SlotValue]:
        free = dict(slots)
        for situation in self._branches.situations([state for state, _ in steps]) if free else ():
            for name in self._branches.slots_that_matter(situation):
                free.pop(name, None)
        return free

    def _with_stray_entity(self, steps: Steps) -> Steps:
        situations = list(self._branches.situations([state for state, _ in steps]))
        # An entity may settle a later fork, so only messages after the last one get a stray.
        last_fork = max(
            (place for place, s in enumerate(situations) if self._branches.is_fork(s)), default=-1
        )
        turns = [t for t in _turns(steps) if t.start > last_fork and t.intent in self._entities]
        if not turns:
            return steps
        turn = self._random.choice(turns)
        by_prompt = self._roles.replies[turn.intent]
        is_starter = turn.intent in self._roles.starters
        replies = (
            set().union(*by_prompt.values()) if is_starter else by_prompt.get(turn.prompt or START)
        )
        if replies != {turn.first_action}:
            return steps
        state, label = steps[turn.start]
        entities = sorted({*state.entities, self._random.choice(self._entities[turn.intent])})
        stray = (state._replace(entities=tuple(entities)), label)
        return [*steps[: turn.start], stray, *steps[turn.start + 1 :]]

    # Digressions

    def _with_digressions(self, steps: Steps) -> Steps:
        states = [state for state, _ in steps]
        topics = self._roles.topics_before(states)
        places = [turn.start for turn in split_turns(states) if turn.prompt]
        chosen = self._random.sample(places, min(len(places), self._random.randint(1, 2)))
        for place in sorted(chosen, reverse=True):
            before = states[place - 1]
            # A correction must not be the first to give its entity: that may decide a later step.
            given = {entity for state in states[:place] for entity in state.entities}
            choices = [
                segment
                for segment in self._digressions.at(topics[place], before)
                if all(given.issuperset(state.entities) for state, _ in segment)
            ]
            asides = self._digressions.asides_at(before)
            choices += self._random.sample(asides, min(len(asides), 1))
            if choices:
                inserted = [(s.with_slots(before.slots), a) for s, a in self._run_of(choices)]
                steps = [*steps[:place], *inserted, *steps[place:]]
        return steps

    def _run_of(self, choices: Sequence[Segment]) -> Iterator[Step]:
        segment = self._random.choice(choices)
        for _ in range(self._random.choice(RUN_LENGTHS)):
            yield from segment
            if self._random.random() < 0.5:
                segment = self._random.choice(choices)


def _turns(steps: Steps) -> list[StoryTurn]:
    return split_turns([state for state, _ in steps])


def _grouped(pairs: Iterable[tuple[Key, str]]) -> dict[Key, list[str]]:
    groups = defaultdict(list)
    for key, value in sorted(set(pairs)):
        groups[key].append(value)
    return dict(groups)
