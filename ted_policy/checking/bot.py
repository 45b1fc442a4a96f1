"""A bot's files as stories and rules, with a file and a line for each step."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, Sequence

from rasa.shared.core.domain import Domain
from rasa.shared.core.events import Event

from ted_policy.checking.config import PolicyConfig
from ted_policy.checking.findings import Finding, Place
from ted_policy.checking.story_files import WrittenStory, place_of
from ted_policy.stories.actions import ActionKinds
from ted_policy.stories.conflicts import StoryStep
from ted_policy.stories.graph import StoryGraph
from ted_policy.stories.states import State, Story


class StoryPath(NamedTuple):
    """One way through `or` and checkpoints, with the events from which its states were made."""

    story: Story
    events: Sequence[Event]
    actions: Sequence[int]  # for each label, its place among the events


@dataclass(eq=False)
class WrittenBot:
    """What `read_bot` returns. `stories` and `rules` are those that training would see."""

    domain: Domain
    config: PolicyConfig
    kinds: ActionKinds
    written: list[WrittenStory]
    story_paths: list[StoryPath]
    rule_paths: list[StoryPath]
    is_corpus: bool
    # By section of the domain ("intents", "responses", "slots"...) and name.
    declared: dict[str, dict[str, Place]]
    path_counts: dict[WrittenStory, int]  # how many paths end in each
    remarks: list[Finding] = field(default_factory=list)  # made while reading

    @cached_property
    def stories(self) -> list[Story]:
        return [path.story for path in self.story_paths]

    @cached_property
    def rules(self) -> list[Story]:
        return [path.story for path in self.rule_paths]

    @cached_property
    def graph(self) -> StoryGraph:
        anywhere = self.config.settings.anywhere_intents
        return StoryGraph(self.stories, self.rules, self.kinds, anywhere, self.is_corpus)

    def place(self, step: StoryStep) -> Place | None:
        """The line of a step's action. A listen has none, and gets the line before it.

        The step may come from a trained model, whatever its files were called then: it is found
        by its conversation. None if no story or rule has that conversation and action any more.
        """
        found = self.find(step)
        return self.line_before(found, inclusive=True) if found else None

    def find(self, step: StoryStep) -> StoryStep | None:
        """The same step among this bot's own, in a story of the same name if there is one."""
        if id(step.story) in self._paths:
            return step
        end = step.position + 1
        same = [
            story
            for story in self._by_state.get((step.position, step.story.states[step.position]), ())
            if story.labels[step.position] == step.story.labels[step.position]
            and story.states[:end] == step.story.states[:end]
        ]
        same.sort(key=lambda story: story.name != step.story.name)
        return StoryStep(same[0], step.position) if same else None

    def line_before(self, step: StoryStep, inclusive: bool = False) -> Place:
        """For one of this bot's own steps: the last line before its action, such as the message."""
        path = self.path(step.story)
        earlier = path.events[: path.actions[step.position] + inclusive]
        places = filter(None, map(place_of, [*reversed(earlier), *path.events]))
        return next(places, Place(step.story.file))

    def path(self, story: Story) -> StoryPath:
        return self._paths[id(story)]

    def written_at(self, place: Place) -> WrittenStory | None:
        """The story or rule that holds a line."""
        above = [w for w in self.written if w.place.file == place.file and w.place <= place]
        return max(above, key=lambda written: written.place, default=None)

    @cached_property
    def _paths(self) -> dict[int, StoryPath]:
        return {id(path.story): path for path in (*self.story_paths, *self.rule_paths)}

    @cached_property
    def _by_state(self) -> dict[tuple[int, State], list[Story]]:
        stories: dict[tuple[int, State], list[Story]] = {}
        for story in (*self.stories, *self.rules):
            for key in enumerate(story.states):
                stories.setdefault(key, []).append(story)
        return stories
