"""Reads a bot's domain, stories and config as `rasa train` would."""

from __future__ import annotations

import logging
import os
from collections import Counter
from pathlib import Path
from typing import Any, Iterable, Sequence

from rasa.shared.core.domain import Domain
from rasa.shared.core.events import ActionExecuted
from rasa.shared.core.generator import TrainingDataGenerator
from rasa.shared.core.trackers import DialogueStateTracker
from rasa.shared.core.training_data.structures import STORY_START
from rasa.shared.core.training_data.structures import StoryGraph as BlockGraph
from rasa.shared.data import get_data_files, is_likely_yaml_file
from rasa.shared.utils.io import is_key_in_yaml

from ted_policy.checking.bot import StoryPath, WrittenBot
from ted_policy.checking.config import read_policy_config
from ted_policy.checking.corpus import counts_as_corpus
from ted_policy.checking.findings import Finding, Place
from ted_policy.checking.lines import LineFinder
from ted_policy.checking.story_files import WrittenStory, rasas_remarks, read_written_stories
from ted_policy.importing.action_kinds import read_action_kinds
from ted_policy.importing.loading import faults_of, find_story_files, load_domain
from ted_policy.importing.readers import read_document
from ted_policy.importing.trackers import read_with_events
from ted_policy.support.config_file import read_config

SECTIONS = ("intents", "entities", "slots", "responses", "actions", "forms")

# Past this many more paths than stories, paths that meet at a checkpoint go on as one.
MOST_EXTRA_PATHS = 5_000


def read_bot(domain: Path, data: Path | Sequence[Path], config: Path | None = None) -> WrittenBot:
    """Raises `InputError` on a file that Rasa could not read. Without a config, defaults hold."""
    folders = [data] if isinstance(data, Path) else list(data)
    policies = read_policy_config(read_config(config) if config else None)
    with rasas_remarks():
        rasa_domain = load_domain(domain)
    written: list[WrittenStory] = []
    remarks: list[Finding] = []
    for file in find_story_files(folders):
        stories, findings = read_written_stories(file, rasa_domain)
        written += stories
        remarks += findings
    rasa_domain = _completed(rasa_domain, folders, written)
    blocks = BlockGraph([block for story in written for block in story.blocks])
    counts = _count_paths(blocks, written)
    is_vast = sum(counts.values()) > len(written) + MOST_EXTRA_PATHS
    with faults_of(", ".join(map(str, folders))):
        trackers = _expand(blocks, rasa_domain, is_vast)
        story_paths, rule_paths = (_paths(trackers, rasa_domain, kind) for kind in (False, True))
    story_paths = [path for path in story_paths if any(path.story.labels)]
    return WrittenBot(
        rasa_domain,
        policies,
        read_action_kinds(rasa_domain),
        written,
        story_paths,
        rule_paths,
        counts_as_corpus([path.story for path in story_paths], policies.settings),
        _declarations(domain),
        counts,
        remarks,
    )


def _completed(domain: Domain, folders: Sequence[Path], written: Iterable[WrittenStory]) -> Domain:
    """With what training adds: responses and retrieval actions from NLU data, and `bot:` texts."""
    responses: dict[str, Any] = {}
    actions: set[str] = set()
    for file in get_data_files([str(folder) for folder in folders], is_likely_yaml_file):
        with faults_of(file):
            document = read_document(file) if is_key_in_yaml(file, "nlu", "responses") else {}
            responses.update(document.get("responses") or {})
            intents = [
                str(i.get("intent")) for i in document.get("nlu") or [] if isinstance(i, dict)
            ]
            actions.update(f"utter_{name.partition('/')[0]}" for name in intents if "/" in name)
    events = [event for story in written for event in story.events]
    texts = {e.action_text for e in events if isinstance(e, ActionExecuted) and e.action_text}
    if not (responses or actions or texts):
        return domain
    added = {"responses": responses, "actions": sorted(actions), "e2e_actions": sorted(texts)}
    with faults_of(", ".join(map(str, folders))), rasas_remarks():
        return domain.merge(Domain.from_dict(added))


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


def _expand(blocks: BlockGraph, domain: Domain, is_vast: bool) -> list[DialogueStateTracker]:
    # The tracker logs each slot that the domain lacks. The linter names it once, with its line.
    log = logging.getLogger(DialogueStateTracker.__module__)
    was_disabled, log.disabled = log.disabled, True
    try:
        with rasas_remarks():
            return TrainingDataGenerator(
                blocks, domain, unique_last_num_states=1 if is_vast else None, augmentation_factor=0
            ).generate()
    finally:
        log.disabled = was_disabled


def _paths(
    trackers: Sequence[DialogueStateTracker], domain: Domain, are_rules: bool
) -> list[StoryPath]:
    chosen = [tracker for tracker in trackers if tracker.is_rule_tracker == are_rules]
    paths = []
    for tracker, (story, actions) in zip(chosen, read_with_events(chosen, domain, are_rules)):
        events = tracker.applied_events()
        # Round a cycle the same event comes again, so each search goes on from the last.
        numbered = iter(enumerate(events))
        positions = [next(at for at, event in numbered if event is action) for action in actions]
        paths += [StoryPath(story, events, positions)] if actions else []
    return paths


def _declarations(domain: Path) -> dict[str, dict[str, Place]]:
    files = get_data_files(str(domain), is_likely_yaml_file) if os.path.isdir(domain) else [domain]
    finders = [LineFinder(str(file)) for file in files]
    return {
        section: {name: at for lines in finders for name, at in lines.names(section).items()}
        for section in SECTIONS
    }
