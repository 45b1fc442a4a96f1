"""Whether training will take the stories for a corpus, told without importing TensorFlow."""

from __future__ import annotations

from typing import Sequence

from ted_policy.next_action.settings import HISTORY_CAP, NetworkSettings
from ted_policy.stories.conflicts import StepIndex
from ted_policy.stories.states import Story

LEAST_STORIES, LEAST_TEXT_STORIES, DISAGREEMENT = 100, 300, 0.1


def counts_as_corpus(stories: Sequence[Story], settings: NetworkSettings) -> bool:
    """A test holds this to training's own verdict."""
    if settings.data_kind != "auto":
        return settings.data_kind == "corpus" and len(stories) > 1
    if len(stories) < LEAST_STORIES:
        return False
    texts = [bool(s.text) for story in stories for s in story.states if s.follows_message]
    if len(stories) >= LEAST_TEXT_STORIES and sum(texts) > len(texts) / 2:
        return True
    departures, recurrences = StepIndex(stories, HISTORY_CAP).departures()
    return departures > max(DISAGREEMENT * recurrences, len(stories) / 4)
