"""A bot's stories and rules, with a file and a line for each step, and words for those steps."""

from __future__ import annotations

from bisect import bisect_right
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from pathlib import Path

from rasa.shared.core.domain import Domain
from rasa.shared.core.trackers import DialogueStateTracker

from ted_policy.guard import Guard, StoryGraph
from ted_policy.rasa_io.config import PolicyConfig
from ted_policy.rasa_io.expansion import ENDLESS_PATHS, StoryPath
from ted_policy.rasa_io.findings import Finding, Place
from ted_policy.rasa_io.rulebook import Rulebook
from ted_policy.rasa_io.story_files import WrittenStory, place_of
from ted_policy.stories.actions import ActionKinds
from ted_policy.stories.conflicts import StoryStep
from ted_policy.stories.states import LISTEN, State, Story
from ted_policy.support.files import read_text


@dataclass(eq=False)
class Bot:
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
    is_sampled: bool  # there are too many paths, and only some are here
    words_in_code: set[str]  # the responses that custom actions name
    remarks: list[Finding] = field(default_factory=list)  # made while reading
    trackers: list[DialogueStateTracker] = field(default_factory=list)  # as Rasa trains on them
    examples: dict[str, list[str]] = field(default_factory=dict)  # NLU's, by intent

    @cached_property
    def stories(self) -> list[Story]:
        return [path.story for path in self.story_paths]

    @cached_property
    def rules(self) -> list[Story]:
        return [path.story for path in self.rule_paths]

    @property
    def is_endless(self) -> bool:
        """Whether `or` and checkpoints make more paths than Rasa's training can finish."""
        return sum(self.path_counts.values()) > ENDLESS_PATHS

    @property
    def story_with_most_paths(self) -> WrittenStory:
        return max(self.path_counts, key=self.path_counts.__getitem__)

    @cached_property
    def graph(self) -> StoryGraph:
        settings = self.config.settings.for_guard(self.config.fallback)
        return StoryGraph(self.stories, self.rules, self.kinds, settings, self.is_corpus)

    @cached_property
    def guard(self) -> Guard:
        return Guard(self.graph)

    @cached_property
    def rulebook(self) -> Rulebook:
        return Rulebook(self.rule_paths, self.domain)

    def place(self, step: StoryStep) -> Place | None:
        """Return the line of a step's action, or for a listen the line before it.

        The step may come from a trained model, whatever its files were called then: it is found by
        its conversation. The result is None if no story or rule has that conversation and action
        any more.
        """
        found = self.find(step)
        return self.line_before(found, inclusive=True) if found else None

    def find(self, step: StoryStep) -> StoryStep | None:
        """Return the same step among this bot's own, preferring a story of the same name."""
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
        """Return the last line before the action of one of this bot's steps, such as the message.

        With `inclusive`, the action's own line counts too.
        """
        path = self.path(step.story)
        earlier = path.events[: path.actions[step.position] + inclusive]
        places = filter(None, map(place_of, chain(reversed(earlier), path.events)))
        return next(places, Place(step.story.file))

    def path(self, story: Story) -> StoryPath:
        return self._paths[id(story)]

    def written_at(self, place: Place) -> WrittenStory | None:
        """Return the story or rule that holds a line."""
        above = self._headings[: bisect_right(self._headings, place)][-1:]
        return self._by_heading[above[0]] if above and above[0].file == place.file else None

    def line(self, place: Place) -> str:
        """Return the text of a line, which is empty if there is no such line."""
        if place.file not in self._texts:
            path = Path(place.file)
            self._texts[place.file] = read_text(path).split("\n") if path.is_file() else []
        return "".join(self._texts[place.file][place.line - 1 : place.line])

    @cached_property
    def _texts(self) -> dict[str, list[str]]:
        return {}

    @cached_property
    def _by_heading(self) -> dict[Place, WrittenStory]:
        return {written.place: written for written in self.written}

    @cached_property
    def _headings(self) -> list[Place]:
        return sorted(self._by_heading)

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


def situation(step: StoryStep) -> str:
    state = step.story.states[step.position]
    if state.follows_message:
        return f"After /{state.intent}" if state.intent else f'After "{state.text}"'
    return f"After {state.action}" if state.action else "At the start"


def title(bot: Bot, step: StoryStep) -> str:
    """Return the title of the story that has the step's line.

    The step's own story will not do, as a path through checkpoints has several names.
    """
    written = bot.written_at(bot.line_before(step, True))
    return written.title if written else f"story '{step.story.name}'"


def doing(bot: Bot, step: StoryStep, with_place: bool = False) -> str:
    place = f" ({bot.line_before(step, True)})" if with_place else ""
    verb = "waits for the user" if step.action == LISTEN else f"runs {step.action}"
    return f"{title(bot, step)}{place} {verb}"
