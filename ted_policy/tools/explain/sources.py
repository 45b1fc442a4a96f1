"""What a bot's present files add to an explanation: lines, and the findings of `check`."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Iterable, Sequence

from rasa.shared.core.events import UserUttered

from ted_policy.rasa_io.bot import Bot, doing, situation
from ted_policy.rasa_io.findings import ERROR, NOTE, Finding, Place
from ted_policy.rasa_io.story_files import WrittenStory, read_written_stories
from ted_policy.stories.conflicts import StepIndex, StoryStep
from ted_policy.stories.states import Story
from ted_policy.tools.explain.report import Cause

_CONFLICTS = ("story-conflict", "history-too-short")
_UNTRAINED = ("dropped-story", "unreachable-story", "loose-checkpoint")


class Sources:
    """The bot's present files, in which a model's story steps are looked up.

    A model names its files as they were when it was trained, or even before: Rasa's cache restores
    it after a renaming. So a step is looked up by its conversation.
    """

    def __init__(self, bot: Bot | None = None, findings: Sequence[Finding] = ()) -> None:
        self._bot, self._findings = bot, findings
        self._tests: dict[str, tuple[list[WrittenStory], list[Finding]]] = {}  # by file

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self._findings if finding.severity == ERROR]

    def place(self, step: StoryStep) -> Place | None:
        """Return the file and line at which the step now stands, or None if they are unknown."""
        return self._bot.place(step) if self._bot else None

    def located(self, step: StoryStep) -> StoryStep:
        """Return the step with its present "file:line" as its story's file, if that is known."""
        place = self.place(step)
        return step._replace(story=replace(step.story, file=str(place))) if place else step

    def findings(self, cause: Cause, same: Iterable[StoryStep], intent: str) -> list[Finding]:
        """Return the findings that bear on a step. `same` are the story steps that look like it."""
        places = set(filter(None, map(self.place, same)))
        found = [f for f in self._findings if f.place in places and f.severity != NOTE]
        if cause.kind == "uncovered":
            found += self._untrained(intent)
            found += [
                f for f in self._findings if f.code == "close-call" and f"/{intent}" in f.subjects
            ]
        return list(dict.fromkeys(found))

    def misread(self, place: str) -> Finding | None:
        """Return the finding for a test step that Rasa misreads, at or before this "file:line"."""
        file, _, line = place.rpartition(":")
        if not (self._bot and line.isdecimal() and Path(file).is_file()):
            return None
        if file not in self._tests:
            self._tests[file] = read_written_stories(file, self._bot.domain)
        stories, findings = self._tests[file]
        start = max((s.place.line for s in stories if s.place.line <= int(line)), default=0)
        # A listen has the line before it, and the misread step may be the very next one.
        own = (
            f for f in findings if start <= min(p.line for p in (f.place, *f.related)) <= int(line)
        )
        return next((finding for finding in own if finding.code == "misread-step"), None)

    def conflict_if_added(self, story: Story) -> str | None:
        """Return the words for a story or a rule that would contradict this one in training."""
        if self._bot is None or self._bot.is_corpus:
            return None
        alike = self._steps.alike(story.states)
        for position, action in enumerate(story.labels):
            rivals = [steps[0] for other, steps in alike[position].items() if other != action]
            if action not in alike[position] and not story.states[position].loop:
                winners = self._bot.rulebook.winners(story.states[: position + 1])
                rivals += [c.step for c in winners if self._bot.config.has_rules]
            for rival in (step for step in rivals if action and position and step.action != action):
                return f"{situation(rival)}, {doing(self._bot, rival, True)}"
        return None

    @cached_property
    def _steps(self) -> StepIndex:
        stories = self._bot.stories if self._bot else []
        return StepIndex(stories, 1 + max((len(story.states) for story in stories), default=0))

    def _untrained(self, intent: str) -> list[Finding]:
        """Return the findings on why stories with this intent, or leading to one, never train."""
        if self._bot is None:
            return []
        lost: dict[WrittenStory | None, list[Finding]] = {}
        for finding in self._findings:
            if finding.code in _UNTRAINED:
                lost.setdefault(self._bot.written_at(finding.place), []).append(finding)
        own = [story for story in lost if story and intent in _intents(story)]
        checkpoints = {name for story in own for name in story.checkpoints}
        leading = [s for s in lost if s and s not in own and checkpoints & s.checkpoints.keys()]
        return [finding for story in (*leading, *own) for finding in lost[story]]


def sharpened(cause: Cause, findings: Sequence[Finding]) -> Cause:
    """Return the cause in the words of the findings that account for it, if any do.

    A finding knows what the model cannot, such as a slot that is no feature.
    """
    is_clash = cause.kind in ("conflict", "max_history")
    codes = _CONFLICTS if is_clash else _UNTRAINED if cause.kind == "uncovered" else ()
    telling = [finding for finding in findings if finding.code in codes]
    if not telling:
        return cause
    text = " ".join(f"{finding.place}: {finding.message}" for finding in telling)
    return Cause(cause.kind if is_clash else "dropped", text, telling[0].fix)


def _intents(story: WrittenStory) -> set[str]:
    return {event.intent_name for event in story.events if isinstance(event, UserUttered)}
