"""What a model chose at each step of a conversation. These are plain values, free of Rasa."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Iterable, Sequence


@dataclass(frozen=True)
class Choice:
    """An action that a policy chose, and how sure it was."""

    action: str
    confidence: float


@dataclass(frozen=True)
class StepResult:
    """One action of a story, beside the action that the model chose in its place."""

    expected: str
    predicted: str
    confidence: float = 1.0
    policy: str = ""  # the one that won
    fell_back: bool = False
    after: str = ""  # the user's latest intent or text
    # What a fallback threshold acts on. None where a rule or a memorised story decided.
    learned: Choice | None = None
    abstained: str | None = None  # why, if that policy is ours and found no story to follow
    guard: str | None = None  # why its guard set the confidence, which is then no probability

    @property
    def is_right(self) -> bool:
        return self.predicted == self.expected


@dataclass(frozen=True)
class StoryResult:
    """A replayed story, step by step."""

    name: str
    steps: Sequence[StepResult]
    source: str = ""
    places: Sequence[str] = ()  # "file:line" for each step of a written story

    @property
    def is_right(self) -> bool:
        return all(step.is_right for step in self.steps)


def all_steps(stories: Iterable[StoryResult]) -> list[StepResult]:
    return [step for story in stories for step in story.steps]
