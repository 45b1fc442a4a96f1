"""The decisions on which models differ."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Sequence

from ted_policy.tools.results import StepResult, StoryResult

WORSE, BETTER, STILL_WRONG, UNKNOWN = VERDICTS = ("worse", "better", "still wrong", "unknown")


@dataclass(frozen=True)
class ChangedDecision:
    """A step at which the old model and the new one choose differently."""

    story: str
    source: str
    number: int  # the story's first predicted action is 1
    verdict: str
    old: StepResult
    new: StepResult
    place: str = ""  # "file:line", in a written story

    @property
    def kind(self) -> str:
        if self.old.fell_back == self.new.fell_back:
            return "another action"
        return "now falls back" if self.new.fell_back else "no longer falls back"


@dataclass(frozen=True)
class Disagreement:
    """A step at which several models do not all choose alike."""

    story: str
    source: str
    number: int
    steps: Sequence[StepResult]  # one for each model


def disagreements(results: Sequence[Sequence[StoryResult]]) -> list[Disagreement]:
    """Return the steps at which the models do not all choose alike.

    `results` holds the same stories, in the same order, for each model.
    """
    return [
        Disagreement(stories[0].name, stories[0].source, number, steps)
        for stories in zip(*results)
        for number, steps in enumerate(zip(*(story.steps for story in stories)), 1)
        if len({step.predicted for step in steps}) > 1
    ]


def changed_decisions(
    old: Sequence[StoryResult], new: Sequence[StoryResult], right_is_known: bool = True
) -> list[ChangedDecision]:
    """Return the steps at which the old and the new model differ, each with a verdict."""
    return [
        ChangedDecision(
            before.name,
            before.source,
            number,
            _verdict(one, other) if right_is_known else UNKNOWN,
            one,
            other,
            before.places[number - 1] if before.places else "",
        )
        for before, after in zip(old, new)
        for number, (one, other) in enumerate(zip(before.steps, after.steps), 1)
        if one.predicted != other.predicted
    ]


def _verdict(old: StepResult, new: StepResult) -> str:
    if old.is_right:
        return WORSE
    return BETTER if new.is_right else STILL_WRONG
