"""Whether training will take the stories for a corpus, told without importing TensorFlow."""

from __future__ import annotations

from typing import Sequence

from ted_policy.next_action.settings import NetworkSettings
from ted_policy.stories.recorded import recorded_stories
from ted_policy.stories.states import Story


def counts_as_corpus(stories: Sequence[Story], settings: NetworkSettings) -> bool:
    """A test holds this to training's own verdict."""
    if settings.data_kind != "auto":
        return settings.data_kind == "corpus" and len(stories) > 1
    return bool(recorded_stories(stories))
