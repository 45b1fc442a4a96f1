"""What a policy learns from. It needs neither Rasa nor TensorFlow."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Collection, Sequence

from ted_policy.next_action.features.entity_tagger import UserText
from ted_policy.next_action.features.text import NO_NLU, NluFeatures
from ted_policy.stories.actions import ActionKinds
from ted_policy.stories.states import FALLBACK, Story


@dataclass(frozen=True)
class TrainingData:
    """All that a policy learns from, free of Rasa's types."""

    stories: Sequence[Story]
    glued: Sequence[Story] = ()  # Rasa's augmented stories
    bot_texts: Collection[str] = ()
    messages: Sequence[UserText] = ()  # `user:` texts, with the entities marked in them
    rules: Sequence[Story] = ()
    kinds: ActionKinds = field(default_factory=ActionKinds)
    nlu: NluFeatures = NO_NLU
    fallback: str = FALLBACK  # the action with which Rasa falls back


def in_fixed_order(stories: Sequence[Story]) -> list[Story]:
    """Return the stories longest first, then by content, so that their order changes nothing."""
    return sorted(stories, key=lambda s: (-len(s.states), s.states, [a or "" for a in s.labels]))
