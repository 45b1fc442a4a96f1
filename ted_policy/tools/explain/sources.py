"""What a bot's present files add to an explanation: lines, and the findings of `check`."""

from __future__ import annotations

from dataclasses import replace
from typing import Iterable, Sequence

from rasa.shared.core.events import UserUttered

from ted_policy.rasa_io.bot import Bot
from ted_policy.rasa_io.findings import ERROR, NOTE, Finding, Place
from ted_policy.rasa_io.story_files import WrittenStory
from ted_policy.stories.conflicts import StoryStep
from ted_policy.tools.explain.report import Cause

_CONFLICTS = ("story-conflict", "history-too-short")
_UNTRAINED = ("dropped-story", "unreachable-story", "loose-checkpoint")


class Sources:
    """A model names its files as they were when it was trained, or even before: Rasa's cache
    restores it after a renaming. So a step is looked up by its conversation."""

    def __init__(self, bot: Bot | None = None, findings: Sequence[Finding] = ()) -> None:
        self._bot, self._findings = bot, findings

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self._findings if finding.severity == ERROR]

    def place(self, step: StoryStep) -> Place | None:
        return self._bot.place(step) if self._bot else None

    def located(self, step: StoryStep) -> StoryStep:
        """The same step, with its line in the name of its file."""
        place = self.place(step)
        return step._replace(story=replace(step.story, file=str(place))) if place else step

    def findings(self, cause: Cause, same: Iterable[StoryStep], intent: str) -> list[Finding]:
        """Those that bear on a step. `same` are the stories' steps that look like it."""
        places = set(filter(None, map(self.place, same)))
        found = [f for f in self._findings if f.place in places and f.severity != NOTE]
        if cause.kind == "uncovered":
            found += self._untrained(intent)
            found += [
                f for f in self._findings if f.code == "close-call" and f"/{intent}" in f.subjects
            ]
        return list(dict.fromkeys(found))

    def _untrained(self, intent: str) -> list[Finding]:
        """Why stories with this intent never train, and the same for those that lead to them."""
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
    """A finding knows what the model cannot, such as a slot that is no feature."""
    is_clash = cause.kind in ("conflict", "max_history")
    codes = _CONFLICTS if is_clash else _UNTRAINED if cause.kind == "uncovered" else ()
    telling = [finding for finding in findings if finding.code in codes]
    if not telling:
        return cause
    text = " ".join(f"{finding.place}: {finding.message}" for finding in telling)
    return Cause(cause.kind if is_clash else "dropped", text, telling[0].fix)


def _intents(story: WrittenStory) -> set[str]:
    return {event.intent_name for event in story.events if isinstance(event, UserUttered)}
