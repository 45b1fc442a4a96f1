"""Story files, read by Rasa one story at a time, so that each event gets its line."""

from __future__ import annotations

import copy
import re
import warnings
from dataclasses import dataclass, field, replace
from typing import Any, Iterator, Mapping, NamedTuple, Sequence

from rasa.shared.core.domain import Domain
from rasa.shared.core.events import ActionExecuted, ActiveLoop, Event, SlotSet, UserUttered
from rasa.shared.core.training_data.story_reader.yaml_story_reader import YAMLStoryReader
from rasa.shared.core.training_data.structures import StoryStep
from rasa.shared.utils.validation import validate_training_data_format_version

from ted_policy.importing.readers import hides_key_behind_bom, read_story_document
from ted_policy.rasa_io.findings import Finding, Place
from ted_policy.rasa_io.lines import LineFinder
from ted_policy.rasa_io.loading import faults_of
from ted_policy.rasa_io.output import muted_rasa

_KINDS = {"stories": "story", "rules": "rule"}  # the key of an item under each key of a file
_PLACE = "ted_policy_place"  # in an event's metadata
_SAID_ELSEWHERE = re.compile("not part of the\\s+domain|has no steps")
_PREAMBLE = re.compile(r"^(Issue|Unexpected block) found in '.*?'( while parsing story \w+)?:\s*")


@dataclass(eq=False)
class WrittenStory:
    """A story or a rule as it stands in its file, before `or` and checkpoints are expanded."""

    name: str
    place: Place
    is_rule: bool
    blocks: list[StoryStep]  # Rasa's pieces of it, each between two checkpoints
    checkpoints: dict[str, Place]
    remarks: list[Finding] = field(default_factory=list)  # on steps that Rasa misreads

    @property
    def title(self) -> str:
        return f"{'rule' if self.is_rule else 'story'} '{self.name}'"

    @property
    def events(self) -> list[Event]:
        """Its events, each once, though the blocks of an `or` share what comes before it."""
        return list({id(event): event for block in self.blocks for event in block.events}.values())

    def moved_to(self, line: int) -> WrittenStory:
        """Return the story as it would be read if it started on another line of its file."""
        shift = line - self.place.line
        if not shift:
            return self

        def moved(place: Place) -> Place:
            return Place(place.file, place.line + shift)

        events = {id(event): copy.copy(event) for event in self.events}
        for event in events.values():
            if place := place_of(event):
                event.metadata = {**event.metadata, _PLACE: moved(place)}
        blocks = [copy.copy(block) for block in self.blocks]
        for block in blocks:
            block.events = [events[id(event)] for event in block.events]
        checkpoints = {name: moved(place) for name, place in self.checkpoints.items()}
        remarks = [
            replace(remark, place=moved(remark.place), related=tuple(map(moved, remark.related)))
            for remark in self.remarks
        ]
        return WrittenStory(
            self.name, moved(self.place), self.is_rule, blocks, checkpoints, remarks
        )


def place_of(event: Event) -> Place | None:
    """Return the event's line, or None for one that Rasa adds by itself, such as a listen."""
    return event.metadata.get(_PLACE)


class StoryFile(NamedTuple):
    """A file's stories and rules, and what Rasa passes over in it."""

    stories: list[WrittenStory]
    findings: list[Finding]


def read_written_stories(file: str, domain: Domain) -> StoryFile:
    """Read a story file, or raise `InputError` if Rasa could not."""
    with faults_of(file), muted_rasa():
        document = read_story_document(file)
    return stories_in(document, LineFinder(file), domain, {})


def stories_in(
    document: dict[str, Any], lines: LineFinder, domain: Domain, known: Mapping[Place, WrittenStory]
) -> StoryFile:
    """Return what a parsed story file holds. The stories that are `known` are not read again."""
    file, stories, findings = lines.file, [], []
    with faults_of(file), muted_rasa():
        is_readable = validate_training_data_format_version(document, file)
    if not is_readable:
        message = f"Rasa skips this file, because it cannot read version {document['version']}."
        fix = 'Write version: "3.1"'
        return StoryFile([], [Finding("dropped-story", lines.place("version"), message, fix)])
    if hides_key_behind_bom(file, "stories", "rules") and not YAMLStoryReader.is_stories_file(file):
        message = "Rasa skips this file, because a byte order mark hides its first key."
        fix = 'Start the file with the line version: "3.1"'
        findings.append(Finding("skipped-file", Place(file), message, fix))
    for key, kind in _KINDS.items():
        for number, item in enumerate(document.get(key) or []):
            place = lines.place(key, number)
            if isinstance(item, dict) and kind in item:
                stories.append(known.get(place) or _read_story(item, lines, (key, number), domain))
                findings += stories[-1].remarks
            else:
                message = f"Rasa skips this item, because under '{key}' it has no key '{kind}'."
                fix = f"Start it with '- {kind}: its name', or move it."
                findings.append(Finding("dropped-story", place, message, fix))
    return StoryFile(stories, findings)


def _read_story(
    item: dict[str, Any], lines: LineFinder, path: tuple[str, int], domain: Domain
) -> WrittenStory:
    key, place = path[0], lines.place(*path)
    with faults_of(str(place)), muted_rasa() as warned:
        blocks = YAMLStoryReader(domain, lines.file).read_from_parsed_yaml({key: [item]})
    steps = list(_steps(item, lines, path))
    checkpoints = {str(step["checkpoint"]): at for step, at in steps if "checkpoint" in step}
    story = WrittenStory(str(item[_KINDS[key]]), place, key == "rules", blocks, checkpoints)
    _mark_events(story.events, steps)
    story.remarks = [*_taken_for_events(story, domain), *_split_messages(steps)]
    story.remarks += [
        Finding("misread-step", place, _plain(warning), f"Correct the {story.title}.")
        for warning in warned
        if not _SAID_ELSEWHERE.search(str(warning.message))
    ]
    return story


def _taken_for_events(story: WrittenStory, domain: Domain) -> Iterator[Finding]:
    for event in story.events:
        name = event.type_name
        is_named = not isinstance(event, (ActionExecuted, UserUttered, SlotSet))
        if is_named and name in domain.action_names_or_texts:
            message = (
                f"Rasa reads the action '{name}' as its own event of that name, and runs none."
            )
            place = place_of(event) or story.place
            yield Finding("misread-step", place, message, f"Rename it, as in action_{name}.")


def _split_messages(steps: Sequence[tuple[dict[str, Any], Place]]) -> Iterator[Finding]:
    """Yield a finding where a dash has made two messages of one text and its intent."""
    for (one, first), (other, place) in zip(steps, steps[1:]):
        keys = [step.keys() & {"user", "intent"} for step in (one, other)]
        if keys in ([{"user"}, {"intent"}], [{"intent"}, {"user"}]):
            message = "A dash splits 'user:' from 'intent:', so Rasa reads two messages here."
            fix = "Remove this line's dash, and indent it like the key above."
            yield Finding("misread-step", place, message, fix, (first,))


def _plain(remark: warnings.WarningMessage) -> str:
    words = " ".join(str(remark.message).split())
    return "Rasa says: " + _PREAMBLE.sub("", words).partition(" More info at")[0]


def _steps(
    item: dict[str, Any], lines: LineFinder, path: tuple[str | int, ...]
) -> Iterator[tuple[dict[str, Any], Place]]:
    """Yield each step and its place in the order of Rasa's events.

    Each choice of an `or` is one.
    """
    for key in ("condition", "steps", "or"):
        for number, step in enumerate(item.get(key) or []):
            if isinstance(step, dict) and "or" in step:
                yield from _steps(step, lines, (*path, key, number))
            elif isinstance(step, dict):
                yield step, lines.place(*path, key, number)


def _mark_events(events: list[Event], steps: list[tuple[dict[str, Any], Place]]) -> None:
    """Note in each event's metadata the line of the step that it came from.

    A step gives any number of events, so each event takes the next step that could be its.
    """
    waiting = [(key, place) for step, place in steps for key in _keys_of_step(step)]
    keys, start = [key for key, _ in waiting], 0
    for event in events:
        if _key_of_event(event) in keys[start:]:
            start = keys.index(_key_of_event(event), start) + 1
            event.metadata = {**event.metadata, _PLACE: waiting[start - 1][1]}


def _keys_of_step(step: dict[str, Any]) -> list[tuple[str, Any]]:
    if "intent" in step or "user" in step:
        return [("user", None)]
    if "action" in step or "bot" in step:
        return [("action", step.get("action") or step.get("bot"))]
    if "checkpoint" in step:
        return []
    slots = [s if isinstance(s, dict) else [s] for s in step.get("slot_was_set") or []]
    keys: list[tuple[str, Any]] = [("slot", name) for names in slots for name in names]
    return [*keys, ("loop", None)] if "active_loop" in step else keys


def _key_of_event(event: Event) -> tuple[str, Any]:
    if isinstance(event, UserUttered):
        return "user", None
    if isinstance(event, ActionExecuted):
        return "action", event.action_name or event.action_text
    if isinstance(event, SlotSet):
        return "slot", event.key
    return ("loop", None) if isinstance(event, ActiveLoop) else ("action", event.type_name)
