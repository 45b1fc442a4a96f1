"""Steps that look the same to the policy, and that stories want answered differently."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from itertools import accumulate
from typing import Mapping, NamedTuple, Sequence

from ted_policy.stories.states import State, Story, window


class StoryStep(NamedTuple):
    """One action of one story."""

    story: Story
    position: int

    @property
    def state(self) -> State:
        return self.story.states[self.position]

    @property
    def action(self) -> str:
        return self.story.labels[self.position] or ""

    def describe(self) -> str:
        source = f" ({self.story.file})" if self.story.file else ""
        return f"'{self.story.name}'{source} has {self.action}"


@dataclass(frozen=True)
class Conflict:
    steps: tuple[StoryStep, ...]  # one for each of the actions
    history_needed: int | None  # the `max_history` that tells them apart, if any does

    def describe(self) -> str:
        sides = ", but ".join(step.describe() for step in self.steps[:2])
        if self.history_needed:
            return f"{sides}. It takes max_history: {self.history_needed} to tell them apart."
        return f"{sides} after the same conversation."


class StepIndex:
    """The stories' steps, by the window of states that the network sees at each."""

    def __init__(self, stories: Sequence[Story], history: int) -> None:
        self.history = history
        states = dict.fromkeys(state for story in stories for state in story.states)
        self._numbers = {state: number for number, state in enumerate(states)}
        self._by_window: dict[int, dict[str, list[StoryStep]]] = {}
        for story in stories:
            for position, (key, label) in enumerate(zip(self._keys(story.states), story.labels)):
                if label is not None:
                    by_action = self._by_window.setdefault(key, defaultdict(list))
                    by_action[label].append(StoryStep(story, position))

    def alike(self, states: Sequence[State]) -> list[Mapping[str, Sequence[StoryStep]]]:
        """Return for each state the stories' steps that look the same there, by their action."""
        return [self._by_window.get(key, {}) for key in self._keys(states)]

    def first_positions(self, story: Story) -> list[int]:
        """Return the positions of the story's steps that no earlier story has already."""
        steps = enumerate(zip(self.alike(story.states), story.labels))
        return [
            position
            for position, (by_action, label) in steps
            if label
            and by_action[label][0].story is story
            and by_action[label][0].position == position
        ]

    def conflicts(self) -> list[Conflict]:
        sides = [
            tuple(steps[0] for steps in by_action.values())
            for by_action in self._by_window.values()
            if len(by_action) > 1
        ]
        return [Conflict(steps, history_to_tell_apart(*steps[:2])) for steps in sides]

    def departures(self) -> tuple[int, int]:
        """Return two counts: departures from a conversation's commonest action, and recurrences."""
        departures = recurrences = 0
        for by_action in self._by_window.values():
            counts = [sum(step.position > 0 for step in steps) for steps in by_action.values()]
            departures += sum(counts) - max(counts)
            recurrences += max(0, sum(counts) - 1)
        return departures, recurrences

    def _keys(self, states: Sequence[State]) -> list[int]:
        """Return a hash of the window at each state."""
        numbers = tuple(self._numbers.get(state, -1) for state in states)
        # Until the window is full, each is the one before it with one more state.
        growing = numbers[: max(0, self.history - 1)]
        _, *keys = accumulate(growing, lambda key, number: hash((key, number, None)), initial=0)
        full = range(len(keys), len(numbers))
        return keys + [hash(window(numbers, end, self.history)) for end in full]


def history_to_tell_apart(one: StoryStep, other: StoryStep) -> int | None:
    pairs = zip(one.story.states[one.position :: -1], other.story.states[other.position :: -1])
    return next((length for length, (a, b) in enumerate(pairs, 1) if a != b), None)
