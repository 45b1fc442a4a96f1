"""A converted corpus as stories, with the paper's bag of words for its texts."""

from __future__ import annotations

import math
import re
import warnings
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Mapping

from rasa.shared.core.events import ActionExecuted
from rasa.shared.core.trackers import DialogueStateTracker

from ted_policy.errors import InputError
from ted_policy.evaluation.scoring import read_label_map
from ted_policy.features.text import TEXT_NORM, NluFeatures
from ted_policy.features.vocabulary import Bag
from ted_policy.importing import load_domain, load_story_steps
from ted_policy.importing.trackers import read_stories
from ted_policy.stories.states import Story


class BagOfWords(NluFeatures):
    """Counts of lower-case words, in the place of a bot's NLU featurizers."""

    has_texts = True

    def __init__(self) -> None:
        super().__init__(None)

    def of_text(self, attribute: str, text: str) -> Bag:
        counts = Counter(re.findall(r"\w+", text.lower()))
        norm = math.hypot(*counts.values())
        return {f"{attribute}:{word}": TEXT_NORM * n / norm for word, n in counts.items()}


@dataclass(frozen=True)
class Split:
    """The stories of one split, and the bot texts in them."""

    stories: list[Story]
    bot_texts: frozenset[str]


@lru_cache(maxsize=8)
def read_split(folder: Path, file: str, digest: str, limit: int | None) -> Split:
    """The first `limit` stories of a file. `digest` keeps a worker from reusing older data.

    Equal dialogues all count, as in the published figures. Rasa's generator would keep one.
    """
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Rasa's advice to bot builders
        domain = load_domain(folder / "domain.yml")
        trackers = [
            DialogueStateTracker.from_events(
                step.block_name, step.explicit_events(domain), domain.slots
            )
            for step in load_story_steps(folder / file, domain)[:limit]
        ]
    if not trackers:
        raise InputError(f"{folder / file}: holds no stories.")
    actions = (e for tracker in trackers for e in tracker.events if isinstance(e, ActionExecuted))
    texts = frozenset(action.action_text for action in actions if action.action_text)
    return Split(read_stories(trackers, domain), texts)


def read_labels(folder: Path) -> Mapping[str, str]:
    """The label of each bot text. Without one, a text counts as itself."""
    path = folder / "label_map.json"
    return read_label_map(path) if path.exists() else {}


def scored_positions(story: Story) -> list[int]:
    """As in `rasa test core`, the action that opens a conversation is not scored."""
    return [position for position, label in enumerate(story.labels) if label and position]
