"""Story files as trackers, expanded as `rasa test core` expands them."""

from __future__ import annotations

import logging
import re
from pathlib import Path
from typing import Container, Sequence

from rasa.shared.core.domain import Domain
from rasa.shared.core.events import ActionExecuted, Event, SlotSet, UserUttered
from rasa.shared.core.trackers import DialogueStateTracker
from rasa.shared.core.training_data.structures import StoryStep

from ted_policy.errors import InputError, nearest
from ted_policy.rasa_io.applied import event_identity
from ted_policy.rasa_io.bot_files import data_files
from ted_policy.rasa_io.domains import domain_names, names_in
from ted_policy.rasa_io.expansion import story_trackers
from ted_policy.rasa_io.loading import find_story_files
from ted_policy.rasa_io.output import muted_rasa
from ted_policy.rasa_io.story_files import place_of, read_written_stories
from ted_policy.support.files import read_text

logger = logging.getLogger(__name__)

_NAMES_REPORTED = 10
_STORIES_KEY = re.compile("^stories:", re.MULTILINE)  # Rasa's own sign of a story file


def read_test_stories(path: Path, domain: Domain) -> list[DialogueStateTracker]:
    """Return one tracker for each way through `or` and checkpoints. Rules are left out.

    Like Rasa, it keeps one of several stories that a policy could not tell apart.
    """
    stories = story_trackers(_story_steps(path, domain), domain, use_story_concatenation=False)
    if not any(_has_a_decision(story) for story in stories):
        raise InputError(
            f"{path}: no test stories found. They go in a .yml file, under the key 'stories:'."
        )
    return stories


def read_test_stories_for_each(
    path: Path, domains: Sequence[Domain]
) -> list[list[DialogueStateTracker]]:
    """Return the same stories for each domain, with the slots that its own mappings fill.

    A domain decides which stories are duplicates. Here, a story stays if any domain keeps it.
    """
    written = {}
    for domain in domains:
        for story in read_test_stories(path, domain):
            events = _without_filled_slots(story, domain)
            key = (story.sender_id, story.sender_source, *map(event_identity, events))
            written[key] = story, events
    return [[_with_filled_slots(*pair, domain) for pair in written.values()] for domain in domains]


def event_places(story: DialogueStateTracker) -> list[str]:
    """Return each event's file and line.

    One that Rasa adds, such as a listen, gets the line before.
    """
    places, latest = [], story.sender_source or ""
    for event in story.events:
        latest = str(place_of(event) or latest)
        places.append(latest)
    return places


def has_stories(path: Path) -> bool:
    return any(_STORIES_KEY.search(read_text(file)) for file in data_files(path))


def needs_nlu(path: Path, domain: Domain) -> bool:
    """Return whether the stories hold `bot:` text, or `user:` text without an intent."""
    return any(_is_text(event) for step in _story_steps(path, domain) for event in step.events)


def report_unknown_names(
    stories: Sequence[DialogueStateTracker],
    domain: Domain,
    whose: str = "the domain",
    excused: Container[str] = (),
) -> None:
    """Warn once about each name that the model cannot know. Rasa scores such stories, as we do."""
    known = domain_names(domain)
    first_use: dict[tuple[str, str], DialogueStateTracker] = {}
    for story in stories:
        for kind, name in (used for event in story.events for used in names_in(event)):
            if name not in known[kind] and name not in excused:
                first_use.setdefault((kind, name), story)
    for (kind, name), story in list(first_use.items())[:_NAMES_REPORTED]:
        hint = f" The nearest is '{nearest(name, known[kind])}'." if known[kind] else ""
        logger.warning(
            "Warning: %s, story %r: the %s %r is not in %s.%s",
            *(story.sender_source, story.sender_id, kind, name, whose, hint),
        )
    if len(first_use) > _NAMES_REPORTED:
        logger.warning("Nor are %d more names.", len(first_use) - _NAMES_REPORTED)


def _without_filled_slots(story: DialogueStateTracker, domain: Domain) -> list[Event]:
    events = list(story.events)
    for position in reversed(range(len(events))):
        del events[position + 1 : position + 1 + len(_slots_filled_by(events[position], domain))]
    return events


def _with_filled_slots(
    story: DialogueStateTracker, written: Sequence[Event], domain: Domain
) -> DialogueStateTracker:
    events = [each for event in written for each in (event, *_slots_filled_by(event, domain))]
    with muted_rasa():
        return DialogueStateTracker.from_events(
            story.sender_id, events, domain.slots, sender_source=story.sender_source
        )


def _slots_filled_by(event: Event, domain: Domain) -> list[SlotSet]:
    return domain.slots_for_entities(event.entities) if isinstance(event, UserUttered) else []


def _is_text(event: Event) -> bool:
    if isinstance(event, UserUttered):
        return bool(event.text and not event.intent_name)
    return isinstance(event, ActionExecuted) and bool(event.action_text)


def _has_a_decision(story: DialogueStateTracker) -> bool:
    return any(isinstance(event, ActionExecuted) for event in list(story.events)[1:])


def _story_steps(path: Path, domain: Domain) -> list[StoryStep]:
    steps = []
    for file in find_story_files(path):
        written, remarks = read_written_stories(file, domain)
        steps += [block for story in written if not story.is_rule for block in story.blocks]
        for remark in remarks:
            logger.warning("Warning: %s: %s", remark.place, remark.message)
    return steps
