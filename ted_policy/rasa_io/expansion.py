"""Written stories as paths through `or` and checkpoints, by Rasa's own generator."""

from __future__ import annotations

import copy
from collections import Counter
from typing import Any, NamedTuple, Sequence

from rasa.shared.core.constants import RULE_SNIPPET_ACTION_NAME
from rasa.shared.core.domain import Domain
from rasa.shared.core.events import Event, SlotSet
from rasa.shared.core.generator import TrackerWithCachedStates, TrainingDataGenerator
from rasa.shared.core.trackers import DialogueStateTracker
from rasa.shared.core.training_data.structures import STORY_START
from rasa.shared.core.training_data.structures import StoryGraph as BlockGraph

from ted_policy.rasa_io.output import muted_rasa
from ted_policy.rasa_io.stories import read_with_events
from ted_policy.rasa_io.story_files import WrittenStory, place_of
from ted_policy.stories.conflicts import StoryStep
from ted_policy.stories.states import Story

# Past this many more paths than stories, paths that meet at a checkpoint go on as one.
MOST_EXTRA_PATHS = 5_000


class StoryPath(NamedTuple):
    """One way through `or` and checkpoints, with the events from which its states were made."""

    story: Story
    events: Sequence[Event]
    actions: Sequence[int]  # for each label, its place among the events
    is_rule: bool

    @property
    def is_open_rule(self) -> bool:
        """Whether it holds after any history, and not only at a conversation's start."""
        return self.events[self.actions[0]].action_name == RULE_SNIPPET_ACTION_NAME


class Expansion(NamedTuple):
    paths: list[StoryPath]
    counts: dict[WrittenStory, int]  # how many paths end in each
    is_sampled: bool
    trackers: list[DialogueStateTracker]


def expand(written: Sequence[WrittenStory], domain: Domain) -> Expansion:
    blocks = BlockGraph([block for story in written for block in story.blocks])
    counts = _count_paths(blocks, written)
    is_vast = sum(counts.values()) > len(written) + MOST_EXTRA_PATHS
    domain = _with_used_slots(domain, blocks)
    trackers = story_trackers(
        blocks.story_steps, domain, unique_last_num_states=1 if is_vast else None
    )
    return Expansion(
        [*_paths(trackers, domain, False, blocks), *_paths(trackers, domain, True, blocks)],
        counts,
        is_vast,
        trackers,
    )


def _with_used_slots(domain: Domain, blocks: BlockGraph) -> Domain:
    """Rasa featurizes every slot at every event, and copies each for every path."""
    events = [event for block in blocks.story_steps for event in block.explicit_events(domain)]
    named = {event.key for event in events if isinstance(event, SlotSet)}
    filled = {e.key for e in events if isinstance(e, SlotSet) and not place_of(e)}  # by entities
    tested = {
        name
        for b in blocks.story_steps
        for point in b.start_checkpoints
        for name in point.conditions
    }
    smaller = copy.copy(domain)
    smaller.slots = [
        slot
        for slot in domain.slots
        if slot.name in (named if slot.influence_conversation else filled)
        or slot.name in tested
        or any(slot.as_feature())
    ]
    return smaller


def _count_paths(blocks: BlockGraph, written: Sequence[WrittenStory]) -> dict[WrittenStory, int]:
    """Without going round cycles, and as if every checkpoint's condition held."""
    arriving = Counter({STORY_START: 1})
    through = {}
    for block in blocks.ordered_steps():
        through[block.id] = sum(arriving[start.name] for start in block.start_checkpoints)
        for end in block.end_checkpoints:
            arriving[end.name] += through[block.id]
    starts = {start.name for block in blocks.story_steps for start in block.start_checkpoints}
    return {
        story: sum(
            through[block.id]
            for block in story.blocks
            if starts.isdisjoint(end.name for end in block.end_checkpoints)
        )
        for story in written
    }


def story_trackers(
    blocks: Sequence[StoryStep], domain: Domain, **options: Any
) -> list[TrackerWithCachedStates]:
    """Return one tracker for each path through `or` and checkpoints.

    `options` go to Rasa's `TrainingDataGenerator`. No stories are glued together.
    """
    with muted_rasa():
        graph = BlockGraph(list(blocks))
        return TrainingDataGenerator(graph, domain, augmentation_factor=0, **options).generate()


def _paths(
    trackers: Sequence[DialogueStateTracker], domain: Domain, are_rules: bool, blocks: BlockGraph
) -> list[StoryPath]:
    chosen = [tracker for tracker in trackers if tracker.is_rule_tracker == are_rules]
    paths = []
    stories = read_with_events(chosen, domain, are_rules, blocks.story_steps)
    for tracker, (story, actions) in zip(chosen, stories):
        events = tracker.applied_events()
        # Round a cycle the same event comes again, so each search goes on from the last.
        numbered = iter(enumerate(events))
        positions = [next(at for at, event in numbered if event is action) for action in actions]
        paths += [StoryPath(story, events, positions, are_rules)] if actions else []
    return paths
