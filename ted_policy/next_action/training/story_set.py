"""Written stories as the examples of an epoch: each distinct step, and fresh variations."""

from __future__ import annotations

from typing import Callable, Sequence

import numpy as np

from ted_policy.next_action.features.examples import Example, keep_steps
from ted_policy.next_action.training.trainer import Trainer
from ted_policy.stories.conflicts import StepIndex, StoryStep
from ted_policy.stories.states import Story

VARIED_STATES_AN_EPOCH = (2_500, 6_000)  # at least, and at most
MAX_VARIED_STATES = 15_000  # after that many, they are used again


class StorySet:
    """The examples of written stories, and their variations.

    `originals` has each step once, however many stories share it through `or` or checkpoints.
    """

    def __init__(
        self, trainer: Trainer, stories: Sequence[Story], vary: Callable[[], Story] | None
    ) -> None:
        """Cut the stories into examples. `vary` draws a variation of the stories."""
        self._trainer, self._vary = trainer, vary
        self._index = StepIndex(stories, trainer.predictor.history)
        self._varied: list[Example] = []
        self._varied_states = 0
        self.originals: list[Example] = []
        contested: list[bool] = []
        for story in stories:
            example, alike = trainer.example(story), self._index.alike(story.states)
            is_first = np.isin(example.positions, self._index.first_positions(story))
            for index, position in enumerate(example.positions.tolist()):
                by_action = alike[position]
                steps = by_action[StoryStep(story, position).action]
                # Where stories conflict, the majority should win.
                example.weights[index] = len(steps) / max(map(len, by_action.values()))
                contested += [len(by_action) > 1] if is_first[index] else []
            self.originals += trainer.predictor.cut(keep_steps(example, is_first))
        self._is_contested = np.array(contested, bool)
        self.steps = len(contested)
        self.unlearnable = sum(len(conflict.steps) - 1 for conflict in self._index.conflicts())

    def draw_variations(self) -> list[Example]:
        drawn: list[Example] = []
        states = np.clip(sum(len(e.rows) for e in self.originals), *VARIED_STATES_AN_EPOCH)
        while self._vary and states > 0:
            if self._varied_states < MAX_VARIED_STATES or not self._varied:
                story = without_contradictions(self._vary(), self._index)
                pieces = list(self._trainer.predictor.cut(self._trainer.example(story, False)))
                self._varied += pieces
                self._varied_states += len(story.states)
            else:
                pieces = [self._varied[self._trainer.rng.integers(len(self._varied))]]
            drawn += pieces
            states -= max(1, sum(len(piece.rows) for piece in pieces))
        return drawn

    def unlearned(self, mistakes: np.ndarray) -> list[Example]:
        """Return the wrong steps that no other story contests.

        `mistakes` has a flag for each step of the originals.
        """
        ends = np.cumsum([len(example.positions) for example in self.originals])
        wrong = np.split(mistakes & ~self._is_contested, ends[:-1])
        cut = self._trainer.predictor.cut
        return [p for e, kept in zip(self.originals, wrong) for p in cut(keep_steps(e, kept))]


def without_contradictions(story: Story, index: StepIndex) -> Story:
    """Return the variation, unlabelled where it looks just like a story with another action."""
    steps = zip(index.alike(story.states), story.labels)
    labels = [label if shown.keys() <= {label} else None for shown, label in steps]
    return Story(story.states, tuple(labels))
