"""Steps that look the same to the policy, and that stories want answered differently."""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Iterator, NamedTuple, Sequence

from ted_policy.stories.states import State, Story


class StoryStep(NamedTuple):
    story: Story
    place: int

    @property
    def action(self) -> str:
        return self.story.labels[self.place] or ""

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


def find_conflicts(stories: Sequence[Story], history: int) -> list[Conflict]:
    by_window: dict[int, dict[str, StoryStep]] = defaultdict(dict)
    for window, step in _windows(stories, history):
        by_window[window].setdefault(step.action, step)
    sides = [tuple(steps.values()) for steps in by_window.values() if len(steps) > 1]
    return [Conflict(steps, history_to_tell_apart(*steps[:2])) for steps in sides]


def history_to_tell_apart(one: StoryStep, other: StoryStep) -> int | None:
    pairs = zip(one.story.states[one.place :: -1], other.story.states[other.place :: -1])
    return next((length for length, (a, b) in enumerate(pairs, 1) if a != b), None)


def disagreement(stories: Sequence[Story], history: int) -> float:
    """Where a conversation recurs, how often it departs from its commonest action."""
    by_window: dict[int, Counter[str]] = defaultdict(Counter)
    for window, step in _windows(stories, history):
        if step.place:
            by_window[window][step.action] += 1
    departures = sum(sum(seen.values()) - max(seen.values()) for seen in by_window.values())
    recurrences = sum(sum(seen.values()) - 1 for seen in by_window.values())
    return departures / max(1, recurrences)


def _windows(stories: Sequence[Story], history: int) -> Iterator[tuple[int, StoryStep]]:
    numbers: dict[State, int] = {}
    for story in stories:
        rows = tuple(numbers.setdefault(state, len(numbers)) for state in story.states)
        for place, label in enumerate(story.labels):
            if label is not None:
                yield hash(rows[max(0, place + 1 - history) : place + 1]), StoryStep(story, place)
