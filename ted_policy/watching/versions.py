"""A bot as it was at one save, with the best model that there is of it so far."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Sequence

from rasa.shared.core.trackers import DialogueStateTracker

from ted_policy.checking.bot import WrittenBot
from ted_policy.checking.findings import Finding
from ted_policy.evaluation.known_steps import KnownSteps
from ted_policy.evaluation.models import TrainedModel
from ted_policy.evaluation.scoring import Step, StoryResult
from ted_policy.evaluation.stories import story_result
from ted_policy.watching.carrying import CarriedSteps
from ted_policy.watching.guard_only import needs_network


@dataclass
class Version:
    bot: WrittenBot
    findings: Sequence[Finding]
    tests: Sequence[DialogueStateTracker]
    inputs: Any  # equal where a training would give the same model
    draft: CarriedSteps | None = None
    trained: KnownSteps | None = None

    @property
    def model(self) -> TrainedModel | None:
        best = self.trained or self.draft
        return best.model if best else None

    @property
    def stories(self) -> list[DialogueStateTracker]:
        return [tracker for tracker in self.bot.trackers if not tracker.is_rule_tracker]

    def is_open(self, step: Step) -> bool:
        return not self.trained and needs_network(step)

    def replay(self) -> tuple[list[StoryResult], list[StoryResult]]:
        """The test stories, and the training stories."""
        best = self.trained or self.draft
        assert best
        tests = [story_result(story, best.replay(story)) for story in self.tests]
        return tests, [story_result(story, self._replay(story)) for story in self.stories]

    def _replay(self, story: DialogueStateTracker) -> list[Step]:
        """Training stories are many, and the draft has settled nearly all of them."""
        steps = self.draft.replay(story) if self.draft else []
        if self.trained and (not steps or any(needs_network(s) or not s.is_right for s in steps)):
            return self.trained.replay(story)
        return steps
