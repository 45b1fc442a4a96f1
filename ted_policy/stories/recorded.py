"""Telling recorded conversations, in which people differ, from written stories, which bind."""

from __future__ import annotations

from collections import Counter, defaultdict
from typing import Sequence

from ted_policy.stories.conflicts import StepIndex
from ted_policy.stories.states import LISTEN, Story

LEAST_RECORDED = 8
LEAST_MESSAGES = 3  # in a conversation; a shorter story is an FAQ
LEAST_SIGNS = 3  # such as places at which stories conflict
DISAGREEMENT = 0.1  # how often a conversation that recurs goes on differently
MOST_OF_A_FILE = 2 / 3
FEW_RECORDED = 100
LEAST_SLOT_SETS, STORIES_A_SLOT_SET = 8, 8  # with fewer, slots do not count as varied


def is_corpus(stories: Sequence[Story], data_kind: str) -> bool:
    """Return whether any stories are recorded conversations, in which people chose differently."""
    if data_kind != "auto":
        return data_kind == "corpus" and len(stories) > 1
    return bool(recorded_stories(stories))


def counted_as_recorded(stories: Sequence[Story], is_corpus: bool) -> Sequence[Story]:
    """Return a corpus's stories that look recorded, or all if only the builder calls it one."""
    return (recorded_stories(stories) or stories) if is_corpus else ()


def followed_and_recorded(
    stories: Sequence[Story], is_corpus: bool
) -> tuple[Sequence[Story], Sequence[Story]]:
    """Return the stories that are followed word for word, and those that are recorded.

    A few recorded conversations are among both, as far as they agree.
    """
    recorded = counted_as_recorded(stories, is_corpus)
    samples = set(map(id, recorded)) if len(recorded) >= FEW_RECORDED else ()
    return [story for story in stories if id(story) not in samples], recorded


def recorded_stories(stories: Sequence[Story]) -> list[Story]:
    """Return the stories, if any, that mostly use actions among which people chose differently."""
    long = [
        s for s in stories if sum(state.follows_message for state in s.states) >= LEAST_MESSAGES
    ]
    # Texts seldom recur, so their disagreement cannot be measured.
    noisy = [story for story in long if _is_mostly_text(story)]
    index = StepIndex(long, max((len(story.states) for story in long), default=1))
    # One slip that many stories repeat is still one slip. Varied slots are a sign of their own.
    if len(index.conflicts()) + has_varied_slots(long) >= LEAST_SIGNS:
        contested = [s for s in long if any(len(actions) > 1 for actions in index.alike(s.states))]
        departures, recurrences = StepIndex(_sharing(long, contested), index.history).departures()
        # A few conflicts among written stories are slips.
        least = max(DISAGREEMENT * recurrences, len(long) / 8)
        noisy += contested if departures >= least else []
    recorded = _sharing(stories, noisy)
    return _with_strays(stories, recorded) if len(recorded) >= LEAST_RECORDED else []


def is_text_only(stories: Sequence[Story]) -> bool:
    """Return whether users speak in `user:` texts throughout, and never by an intent."""
    messages = [state for story in stories for state in story.states if state.follows_message]
    return bool(messages) and all(state.text for state in messages)


def has_varied_slots(stories: Sequence[Story]) -> bool:
    """Return whether some intent brings values amid many sets of slots, and has several replies."""
    slot_sets, replies = defaultdict(set), defaultdict(set)
    for story in stories:
        for state, action in zip(story.states, story.labels):
            if state.entities and not state.loop:
                slot_sets[state.intent].add(state.slots)
                replies[state.intent].add(action)
    least = max(LEAST_SLOT_SETS, len(stories) / STORIES_A_SLOT_SET)
    return any(len(own) >= least and len(replies[i]) > 2 for i, own in slot_sets.items())


def _with_strays(stories: Sequence[Story], recorded: Sequence[Story]) -> list[Story]:
    """Return the recorded stories, and those on a rare subject that share intents but few actions.

    The latter must lie among recorded ones, with no custom action and no written story's response.
    """
    known = {id(story) for story in recorded}
    in_file, in_all = Counter(s.file for s in recorded), Counter(s.file for s in stories)
    intents = {part for story in recorded for message in _messages(story) for part in message}
    actions = {label for story in recorded for label in story.labels}

    def is_stray(story: Story) -> bool:
        messages = _messages(story)
        return (
            in_file[story.file] >= MOST_OF_A_FILE * in_all[story.file]
            and 2 * sum(not intents.isdisjoint(parts) for parts in messages) > len(messages)
            and all(a in actions or a.startswith("utter_") for a in story.labels if a)
        )

    written = [story for story in stories if id(story) not in known and not is_stray(story)]
    theirs = {label for story in written for label in story.labels} - actions
    return [s for s in stories if id(s) in known or (is_stray(s) and theirs.isdisjoint(s.labels))]


def _messages(story: Story) -> list[list[str]]:
    """Return the parts of each intent in the story, as `affirm+inform` has two."""
    return [state.intent.split("+") for state in story.states if state.follows_message]


def _sharing(stories: Sequence[Story], noisy: Sequence[Story]) -> list[Story]:
    """Return the stories with half of their actions in `noisy`, or in such stories, and so on."""
    found = list(noisy)
    while True:
        actions = {label for story in found for label in story.labels} - {LISTEN, None}
        more = []
        for story in stories:
            own = [label in actions for label in story.labels if label and label != LISTEN]
            if own and 2 * sum(own) >= len(own):
                more.append(story)
        if len(more) <= len(found):
            return more
        found = more


def _is_mostly_text(story: Story) -> bool:
    texts = [bool(state.text) for state in story.states if state.follows_message]
    return 2 * sum(texts) > len(texts)
