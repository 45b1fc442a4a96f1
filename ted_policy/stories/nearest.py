"""The steps of the training stories that are most like a conversation."""

from __future__ import annotations

from collections import defaultdict
from typing import Any, Callable, NamedTuple, Sequence

import numpy as np

from ted_policy.stories.conflicts import StepIndex, StoryStep
from ted_policy.stories.states import LISTEN, Slots, State, Story

DEPTH = 12  # states compared
DECAY = 0.7  # of a state's weight, for each step back
DETAILS_SHARE = 0.4  # of a state's likeness, the part that entities, slots and form decide


class Neighbour(NamedTuple):
    step: StoryStep
    similarity: float  # 1 where the states compared are all equal


class StoryIndex:
    """Finds the training steps that equal, or most resemble, the end of a conversation."""

    def __init__(
        self,
        stories: Sequence[Story],
        history: int,
        located: Callable[[StoryStep], StoryStep] = lambda step: step,
    ) -> None:
        """Index the steps.

        `located` adds to a step where it is written, so that it can be named.
        """
        self.history, self.located = history, located
        self._depth = min(DEPTH, history)
        self._steps: list[StoryStep] = []
        self._by_window = StepIndex(stories, history)
        numbers: dict[State, int] = {}
        windows = []
        for story in stories:
            rows = [-1] * self._depth + [numbers.setdefault(s, len(numbers)) for s in story.states]
            for position, label in enumerate(story.labels):
                if label:
                    self._steps.append(StoryStep(story, position))
                    windows.append(rows[position + 1 : position + 1 + self._depth])
        # [steps, depth], the latest state first; -1 before a story's start
        self._windows = np.array(windows, np.int32).reshape(-1, self._depth)[:, ::-1]
        self._actions = np.array([step.action for step in self._steps], object)
        self._state_count = len(numbers)
        self._by_event: dict[Any, list[tuple[int, State, frozenset]]] = defaultdict(list)
        for state, number in numbers.items():
            self._by_event[_event(state)].append((number, state, _details(state)))

    def same(self, states: Sequence[State]) -> list[StoryStep]:
        """Return the steps that the policy cannot tell from the end of `states`."""
        by_action = self._by_window.alike(states[-self.history :])[-1]
        return [step for steps in by_action.values() for step in steps]

    def nearest(
        self, states: Sequence[State], count: int, action: str | None = None
    ) -> list[Neighbour]:
        """Return the most similar step of each of `count` stories, with `action` if it is given."""
        recent = list(states[-self._depth :])[::-1]
        weights = DECAY ** np.arange(len(recent))
        weights[0] *= 3  # what is being answered matters most
        scores = np.zeros(len(self._steps))
        for back, state in enumerate(recent):
            scores += weights[back] * self._likeness(state)[self._windows[:, back]]
        if action is not None:
            scores[self._actions != action] = -1
        found: dict[tuple[str, str], Neighbour] = {}
        for number in np.argsort(-scores, kind="stable"):
            # A story that has the action is worth naming, however unlike it is.
            if len(found) == count or scores[number] < 0 or not (scores[number] or action):
                break
            step = self._steps[number]
            neighbour = Neighbour(step, float(scores[number] / weights.sum()))
            found.setdefault((step.story.name, step.story.file), neighbour)
        return list(found.values())

    def has_intent(self, intent: str) -> bool:
        return (LISTEN, intent, "") in self._by_event

    def slots_after(self, state: State) -> list[Slots]:
        """Return the slots that stories have after the same message or action."""
        return [other.slots for _, other, _ in self._by_event.get(_event(state), ())]

    def _likeness(self, state: State) -> np.ndarray:
        """Return the state's likeness to each distinct story state, and a last zero for padding."""
        likeness = np.zeros(self._state_count + 1)
        details = _details(state)
        for number, _, other in self._by_event.get(_event(state), ()):
            differing = len(details ^ other) / max(1, len(details | other))
            likeness[number] = 1 - DETAILS_SHARE * differing
        return likeness


def _event(state: State) -> tuple[str, str, str]:
    return state.action, state.intent, state.text


def _details(state: State) -> frozenset:
    return frozenset([*state.entities, *state.slots, *([("loop", state.loop)] * bool(state.loop))])
