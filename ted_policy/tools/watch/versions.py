"""A bot as it was at one save, with the best model of it so far, and the builder's talk with it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Sequence

from rasa.shared.core.trackers import DialogueStateTracker

from ted_policy.rasa_io.archives import TrainedModel
from ted_policy.rasa_io.bot import Bot
from ted_policy.rasa_io.findings import Finding
from ted_policy.tools.payloads import offline_bot, read_effect, read_message
from ted_policy.tools.replay import ReplayCache, story_result
from ted_policy.tools.results import StepResult, StoryResult
from ted_policy.tools.simulate import Acted
from ted_policy.tools.testing.cases import Case
from ted_policy.tools.watch.carried_cache import CarriedCache
from ted_policy.tools.watch.preview import needs_network

SETS = "sets "


@dataclass
class Version:
    """A bot as it was at one save, with its preview and, later, its trained model."""

    bot: Bot
    findings: Sequence[Finding]
    tests: Sequence[DialogueStateTracker]
    cases: Sequence[Case]
    inputs: Any  # equal where a training would give the same model
    preview: CarriedCache | None = None
    trained: ReplayCache | None = None

    @property
    def model(self) -> TrainedModel | None:
        best = self.trained or self.preview
        return best.model if best else None

    @property
    def stories(self) -> list[DialogueStateTracker]:
        return [tracker for tracker in self.bot.trackers if not tracker.is_rule_tracker]

    def is_undecided(self, step: StepResult) -> bool:
        """Return whether the step must wait for the network to be trained."""
        return not self.trained and needs_network(step)

    def replay(self) -> tuple[list[StoryResult], list[StoryResult]]:
        """Replay the test stories and the training stories, and return the results of each."""
        best = self.trained or self.preview
        assert best
        tests = [story_result(story, best.replay(story)) for story in self.tests]
        return tests, [story_result(story, self._replay(story)) for story in self.stories]

    def _replay(self, story: DialogueStateTracker) -> list[StepResult]:
        """Replay a training story, with the trained model only if the preview is unsure or wrong.

        Training stories are many, and the preview settles nearly all of them.
        """
        steps = self.preview.replay(story) if self.preview else []
        if self.trained and (not steps or any(needs_network(s) or not s.is_right for s in steps)):
            return self.trained.replay(story)
        return steps


@dataclass(frozen=True)
class ChatExchange:
    """A message that the builder typed, and the bot's reply."""

    message: str
    reply: list[Acted]
    skipped: list[str]  # custom actions that did nothing


def talk(model: TrainedModel, lines: list[str]) -> tuple[list[ChatExchange], DialogueStateTracker]:
    """Play all the lines typed so far, and return the exchanges and the tracker.

    A line that starts with `SETS` says what a custom action does.
    """
    bot, exchanges = offline_bot(model), []
    for line in lines:
        if line.startswith(SETS):
            action, stub = read_effect(line[len(SETS) :], model, repr(line))
            bot.actions.stubs[action] = [stub]
        else:
            known = set(bot.actions.unanswered)
            reply = bot.answer(read_message(line, model, repr(line)))
            exchanges.append(ChatExchange(line, reply, sorted(bot.actions.unanswered - known)))
    return exchanges, bot.tracker
