"""A converted corpus as stories, the paper's bag of words for its texts, and its scored steps."""

from __future__ import annotations

import math
import re
import warnings
from collections import Counter
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Collection, Iterator, Mapping, Sequence

from rasa.shared.core.domain import Domain
from rasa.shared.core.events import ActionExecuted
from rasa.shared.core.trackers import DialogueStateTracker

from ted_policy.errors import InputError
from ted_policy.next_action.features.text import TEXT_NORM, NluFeatures
from ted_policy.next_action.features.vocabulary import Bag
from ted_policy.rasa_io.loading import load_domain, load_story_steps
from ted_policy.rasa_io.stories import read_stories
from ted_policy.stories.conflicts import StoryStep
from ted_policy.stories.states import LISTEN, Story
from ted_policy.tools.evaluate.scoring import read_label_map, score, share
from ted_policy.tools.results import StoryResult, all_steps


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


@contextmanager
def _without_advice() -> Iterator[None]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Rasa's advice to bot builders
        yield


@lru_cache(maxsize=8)
def read_domain(folder: Path, digest: str) -> Domain:
    with _without_advice():
        return load_domain(folder / "domain.yml")


@lru_cache(maxsize=8)
def read_split(folder: Path, file: str, digest: str, limit: int | None) -> Split:
    """Return a file's first `limit` stories. `digest` keeps a worker from reusing older data.

    Equal dialogues all count, as in the published figures. Rasa's generator would keep one.
    """
    domain = read_domain(folder, digest)
    with _without_advice():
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
    """Return the label of each bot text. Without one, a text counts as itself."""
    path = folder / "label_map.json"
    return read_label_map(path) if path.exists() else {}


def scored_positions(story: Story) -> list[int]:
    """Return the positions to score: as in `rasa test core`, not that of the opening action."""
    return [position for position, label in enumerate(story.labels) if label and position]


def scored_steps(stories: Sequence[Story], unscored: Collection[str] = ()) -> list[StoryStep]:
    steps = (StoryStep(story, at) for story in stories for at in scored_positions(story))
    return [step for step in steps if step.action not in unscored]


def summarise(outcome: Sequence[StoryResult]) -> dict[str, Any]:
    replies = [step.is_right for step in all_steps(outcome) if step.expected != LISTEN]
    return {**asdict(score(outcome)), "reply_accuracy": share(sum(replies), len(replies))}
