"""Deals a bot's written stories into folds, and finds the conversations that test each of them.

The unit is the story as written, with all its `or` branches. Training sees the bot as if the
held-out stories had never been written. A held-out story that starts at a checkpoint is reached
through the stories before it, but only its own turns are scored. A story that is the only way to
another one always stays in training, as rules do, since the other would be lost with it.
"""

from __future__ import annotations

from collections import defaultdict
from random import Random
from typing import Iterable, Iterator, NamedTuple, Sequence, Tuple

from rasa.shared.core.domain import Domain
from rasa.shared.core.events import ActionExecuted, Event, UserUttered
from rasa.shared.core.generator import TrainingDataGenerator
from rasa.shared.core.training_data.structures import RuleStep, StoryGraph, StoryStep

Name = Tuple[str, str]  # a story's file and title


class Turn(NamedTuple):
    events: Sequence[Event]  # from a message up to and including the next listening
    scored: bool


class Path(NamedTuple):
    story: Name
    turns: Sequence[Turn]


def name_of(step: StoryStep) -> Name:
    return step.source_name, step.block_name


def deal(steps: Sequence[StoryStep], folds: int, seed: int) -> list[list[Name]]:
    stories = [step for step in steps if not isinstance(step, RuleStep)]
    leading, following = defaultdict(set), defaultdict(set)
    for step in stories:
        for checkpoint in step.end_checkpoints:
            leading[checkpoint.name].add(name_of(step))
        for checkpoint in step.start_checkpoints:
            following[checkpoint.name].add(name_of(step))
    names = set(map(name_of, stories))
    for checkpoint, ways in leading.items():
        if len(ways) == 1 and following[checkpoint] - ways:
            names -= ways
    shuffled = Random(seed).sample(sorted(names), len(names))
    return [shuffled[fold::folds] for fold in range(folds)]


def without(steps: Sequence[StoryStep], held_out: Iterable[Name]) -> list[StoryStep]:
    held_out = set(held_out)
    return [step for step in steps if isinstance(step, RuleStep) or name_of(step) not in held_out]


class Paths:
    """The conversations that Rasa generates from all the stories."""

    def __init__(self, domain: Domain, steps: Sequence[StoryStep]) -> None:
        stories = [step for step in steps if not isinstance(step, RuleStep)]
        # Rasa's trackers hold the stories' own event objects, between those that it inserts.
        self._story_of = {id(event): name_of(step) for step in stories for event in step.events}
        self._through: dict[Name, dict[tuple, list]] = defaultdict(dict)
        generator = TrainingDataGenerator(StoryGraph(stories), domain, augmentation_factor=0)
        for tracker in generator.generate():
            turns = list(_split(tracker.events))
            ends = {name: end for end, turn in enumerate(turns, 1) for name in self._stories(turn)}
            for name, end in ends.items():
                self._through[name].setdefault(self._written(turns[:end]), turns[:end])

    def through(self, story: Name, most: int) -> Iterator[Path]:
        """At most so many, lest `or` and checkpoints outweigh the other stories."""
        paths = list(self._through[story].values())
        counted = set()  # a turn that several paths share, with its history, counts once
        for turns in Random(str(story)).sample(paths, min(most, len(paths))):
            marked = []
            for end, events in enumerate(turns, 1):
                history = self._written(turns[:end])
                is_own = isinstance(events[0], UserUttered) and story in self._stories(events)
                marked.append(Turn(events, is_own and history not in counted))
                counted.add(history)
            yield Path(story, marked)

    def _stories(self, events: Sequence[Event]) -> set[Name]:
        return {self._story_of[id(event)] for event in events if id(event) in self._story_of}

    def _written(self, turns: Sequence[Sequence[Event]]) -> tuple[int, ...]:
        return tuple(id(event) for turn in turns for event in turn if id(event) in self._story_of)


def _split(events: Iterable[Event]) -> Iterator[list[Event]]:
    turn: list[Event] = []
    for event in events:
        if isinstance(event, UserUttered) and turn:
            yield turn
            turn = []
        turn.append(event)
    if any(isinstance(event, ActionExecuted) for event in turn):
        yield turn
