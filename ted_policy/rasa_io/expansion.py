"""Written stories as paths through `or` and checkpoints, by Rasa's own generator."""

from __future__ import annotations

import copy
from collections import Counter
from typing import Any, Hashable, NamedTuple, Sequence

from rasa.shared.core.constants import RULE_SNIPPET_ACTION_NAME
from rasa.shared.core.domain import Domain
from rasa.shared.core.events import Event, SlotSet
from rasa.shared.core.generator import TrackerWithCachedStates, TrainingDataGenerator
from rasa.shared.core.trackers import DialogueStateTracker
from rasa.shared.core.training_data.structures import STORY_START, StoryStep
from rasa.shared.core.training_data.structures import StoryGraph as BlockGraph

from ted_policy.rasa_io.output import muted_rasa
from ted_policy.rasa_io.stories import read_with_events
from ted_policy.rasa_io.story_files import WrittenStory, place_of
from ted_policy.stories.states import Story

# Past this many more paths than stories, paths that meet at a checkpoint go on as one.
MOST_EXTRA_PATHS = 5_000
ENDLESS_PATHS = 100_000  # with more, Rasa runs out of memory before it has made them all
MANY_SLOTS, STORIES_A_GROUP = 100, 25  # with more slots, stories are expanded in groups
MOST_ROUNDS = 10  # that are counted, through checkpoints that loop


class StoryPath(NamedTuple):
    """One way through `or` and checkpoints, with the events from which its states were made."""

    story: Story
    events: Sequence[Event]
    actions: Sequence[int]  # for each label, its place among the events
    tracker: TrackerWithCachedStates

    @property
    def is_rule(self) -> bool:
        return self.tracker.is_rule_tracker

    @property
    def is_open_rule(self) -> bool:
        """Whether the rule holds after any history, and not only at a conversation's start."""
        return self.events[self.actions[0]].action_name == RULE_SNIPPET_ACTION_NAME


class Expansion(NamedTuple):
    paths: list[StoryPath]
    counts: dict[WrittenStory, int]  # how many paths end in each
    is_sampled: bool
    trackers: list[DialogueStateTracker]


@muted_rasa()
def expand(written: Sequence[WrittenStory], domain: Domain) -> Expansion:
    """Return the stories' paths. If there are too many, only a sample is made."""
    blocks = BlockGraph([block for story in written for block in story.blocks])
    counts = _count_paths(blocks, written)
    is_vast = sum(counts.values()) > len(written) + MOST_EXTRA_PATHS
    domain = _with_used_slots(domain, blocks.story_steps)
    kept_states = 1 if is_vast else None
    if len(domain.slots) > MANY_SLOTS:
        trackers = _trackers_by_group(written, domain, kept_states)
    else:
        trackers = story_trackers(blocks.story_steps, domain, unique_last_num_states=kept_states)
    paths = [
        *read_paths(trackers, domain, False, blocks.story_steps),
        *read_paths(trackers, domain, True),
    ]
    return Expansion(paths, counts, is_vast, trackers)


def _trackers_by_group(
    written: Sequence[WrittenStory], domain: Domain, kept_states: int | None
) -> list[TrackerWithCachedStates]:
    """Return the trackers of all stories, making a few at a time with only their own slots.

    Stories with checkpoints stay together. Of equal trackers one is kept, as in Rasa.
    """
    alone = [story for story in written if not story.checkpoints]
    groups = [alone[at : at + STORIES_A_GROUP] for at in range(0, len(alone), STORIES_A_GROUP)]
    distinct: dict[Hashable, TrackerWithCachedStates] = {}
    for group in [*groups, [story for story in written if story.checkpoints]]:
        blocks = [block for story in group for block in story.blocks]
        own = _with_used_slots(domain, blocks)
        for tracker in story_trackers(blocks, own, unique_last_num_states=kept_states):
            tracker.domain = domain  # the other slots are unset, so its cached states hold
            states = tuple(tracker.past_states_for_hashing(domain))
            distinct.setdefault((states, tracker.is_rule_tracker), tracker)
    return list(distinct.values())


def _with_used_slots(domain: Domain, blocks: Sequence[StoryStep]) -> Domain:
    """Return a copy of the domain with only the slots that matter to these stories.

    Rasa featurizes every slot at every event, and copies each for every path.
    """
    smaller = copy.copy(domain)
    smaller.slots = [s for s in domain.slots if any("entity" in m for m in s.mappings)]
    events = [event for block in blocks for event in block.explicit_events(smaller)]
    named = {event.key for event in events if isinstance(event, SlotSet)}
    filled = {e.key for e in events if isinstance(e, SlotSet) and not place_of(e)}  # by entities
    tested = {name for b in blocks for point in b.start_checkpoints for name in point.conditions}
    smaller.slots = [
        slot
        for slot in domain.slots
        if slot.name in (named if slot.influence_conversation else filled)
        or slot.name in tested
        or any(slot.as_feature())
    ]
    return smaller


def _count_paths(blocks: BlockGraph, written: Sequence[WrittenStory]) -> dict[WrittenStory, int]:
    """Return how many paths end in each story, as if every checkpoint's condition held.

    Where checkpoints loop, Rasa goes round again until that leaves the same ones waiting.
    """
    acyclic = BlockGraph(_detached(blocks.story_steps)).with_cycles_removed()
    order, leads_back = acyclic.ordered_steps(), acyclic.story_end_checkpoints
    through: Counter[str] = Counter()
    arriving, passed, waiting = Counter({STORY_START: 1}), set(), {STORY_START}
    for _ in range(MOST_ROUNDS):
        before, waiting = waiting, set()
        for block in order:
            entered = [start.name for start in block.start_checkpoints if arriving[start.name]]
            count = sum(arriving[name] for name in entered)
            through[block.id] += count
            passed.update(entered)
            for name in (
                leads_back.get(end.name, end.name) for end in block.end_checkpoints if count
            ):
                arriving[name] += count
                waiting.update({name} & passed)
        waiting.update(name for name in +arriving if name not in passed)
        arriving = Counter({name: arriving[name] for name in waiting})
        if waiting in (before, set()):
            break
    starts = {start.name for block in blocks.story_steps for start in block.start_checkpoints}
    looping = {source for source, _ in blocks.cyclic_edge_ids}
    return {
        story: sum(
            through[block.id]
            for block in story.blocks
            if block.id in looping or starts.isdisjoint(end.name for end in block.end_checkpoints)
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
        graph = BlockGraph(_detached(blocks))
        return TrainingDataGenerator(graph, domain, augmentation_factor=0, **options).generate()


def read_paths(
    trackers: Sequence[TrackerWithCachedStates],
    domain: Domain,
    are_rules: bool,
    blocks: Sequence[StoryStep] = (),
) -> list[StoryPath]:
    """Return the paths of those trackers that are rules, or of those that are stories."""
    chosen = [tracker for tracker in trackers if tracker.is_rule_tracker == are_rules]
    paths = []
    stories = read_with_events(chosen, domain, are_rules, blocks)
    for tracker, (story, actions) in zip(chosen, stories):
        events = tracker.applied_events()
        # Round a cycle the same event comes again, so each search goes on from the last.
        numbered = iter(enumerate(events))
        positions = [next(at for at, event in numbered if event is action) for action in actions]
        paths += [StoryPath(story, events, positions, tracker)] if actions else []
    return paths


def _detached(blocks: Sequence[StoryStep]) -> list[StoryStep]:
    """Return copies of the blocks, since Rasa adds to their checkpoints as it removes cycles."""
    copies = [copy.copy(block) for block in blocks]
    for block in copies:
        block.start_checkpoints = list(block.start_checkpoints)
    return copies
