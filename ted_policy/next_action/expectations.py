"""How far the story graph expects a message where it comes."""

from __future__ import annotations

from collections import defaultdict
from enum import Enum
from functools import reduce
from typing import Sequence

from ted_policy.stories.actions import ActionKinds
from ted_policy.stories.alignment import Aligner
from ted_policy.stories.graph import StoryGraph
from ted_policy.stories.situations import Situation
from ted_policy.stories.states import State, Story
from ted_policy.stories.turns import split_turns

PATH_SEPARATOR = " > "  # in Rasa's name for a path through several stories


class Expected(Enum):
    SHOWN = "a story has the intent at this question"
    COVERED = "the stories or a rule have a reply to it here, as for a request"
    NOT = "nothing has a reply to it here"


class Expectations:
    def __init__(
        self, stories: Sequence[Story], rules: Sequence[Story], kinds: ActionKinds, is_corpus: bool
    ) -> None:
        self.graph, self.rules = StoryGraph(stories, rules, kinds, is_corpus=is_corpus), rules
        self._aligner = Aligner(self.graph)
        self.novelty = novelty(stories)

    def of(self, history: Sequence[State], messages: Sequence[State]) -> list[Expected]:
        """Of each of `messages`, if it came after `history`."""
        advance = self.graph.reader.advance
        before = reduce(advance, history, Situation())
        return [self._of(advance(before, message)) for message in messages]

    def _of(self, here: Situation) -> Expected:
        intent, requests = here.state.intent, self.graph.requests
        places = here.prompt, here.question or None
        if any(sighting.place in places for sighting in requests.by_intent.get(intent, ())):
            return Expected.SHOWN
        is_covered = intent in requests.always_ruled or self._aligner.support(here).actions
        return Expected.COVERED if is_covered else Expected.NOT


def novelty(stories: Sequence[Story]) -> float:
    """The chance that a new story has a known intent after a prompt where no story has it.

    This is Good and Turing's estimate: the share of the messages that only one story has there.
    """
    paths: dict[tuple[str | None, str], set[tuple[str, ...]]] = defaultdict(set)
    for story in stories:
        for turn in split_turns(story.states):
            paths[turn.prompt, turn.intent].add(tuple(story.name.split(PATH_SEPARATOR)))
    counts = defaultdict(list)
    for (_, intent), names in paths.items():
        # Paths through checkpoints that all share a story may all have the message from it.
        is_single = set.intersection(*map(set, names))
        counts[intent].append(1 if is_single else len(names))
    known = [count for own in counts.values() if sum(own) > 1 for count in own]
    return (known.count(1) + 1) / (sum(known) + 1)
