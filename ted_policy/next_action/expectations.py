"""How far the story graph expects a message where it comes."""

from __future__ import annotations

from collections import defaultdict
from enum import Enum
from typing import Sequence

from ted_policy.guard import Guard, GuardSettings, Position, StoryGraph
from ted_policy.stories.actions import ActionKinds
from ted_policy.stories.states import State, Story
from ted_policy.stories.turns import always_ruled, split_turns

PATH_SEPARATOR = " > "  # in Rasa's name for a path through several stories


class Expected(Enum):
    SHOWN = "a story has the intent at this question"
    COVERED = "the stories or a rule have a reply to it here, as for a request"
    NOT = "nothing has a reply to it here"


class Expectations:
    def __init__(
        self,
        stories: Sequence[Story],
        rules: Sequence[Story],
        kinds: ActionKinds,
        settings: GuardSettings,
        is_corpus: bool,
    ) -> None:
        """`settings` are those of our next-action policy in the same config, if there is one."""
        self.graph = StoryGraph(stories, rules, kinds, settings, is_corpus)
        self._guard, self._ruled = Guard(self.graph), always_ruled(rules)
        self.novelty = novelty(stories)

    def of(self, history: Sequence[State], messages: Sequence[State]) -> list[Expected]:
        """Of each of `messages`, if it came after `history`."""
        before = self._guard.read(history)
        return [self._of(self._guard.advance(before, message)) for message in messages]

    def _of(self, at: Position) -> Expected:
        here, replies = at.situation, self.graph.roles.replies
        intent, places = here.state.intent, (here.prompt, here.question or here.prompt)
        is_in_stories = here.state.cue in self.graph.followers
        if is_in_stories and any(intent in replies.get(place, ()) for place in places):
            return Expected.SHOWN
        settings = self.graph.settings
        if intent in (*settings.cancel.intents, *settings.repeat.intents) and here.question:
            return Expected.SHOWN
        if self._guard.recorded.applies(here):
            is_covered = self._guard.recorded.permitted(here) is not None
        else:
            is_request = is_in_stories and intent not in self.graph.roles.answer_intents
            is_covered = is_request or bool(
                here.state.entities and not self._guard.decide(at).is_lost
            )
        return Expected.COVERED if is_covered or intent in self._ruled else Expected.NOT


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
