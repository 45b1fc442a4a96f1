"""Reads a bot's domain, stories and config as `rasa train` would."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any, Callable, Iterable, Sequence

from rasa.shared.core.domain import Domain
from rasa.shared.core.events import ActionExecuted
from rasa.shared.data import get_data_files, is_likely_yaml_file
from rasa.shared.utils.io import is_key_in_yaml

from ted_policy.importing.readers import read_document
from ted_policy.rasa_io.bot import Bot
from ted_policy.rasa_io.config import read_config, read_policy_config
from ted_policy.rasa_io.domains import read_action_kinds
from ted_policy.rasa_io.expansion import StoryPath, expand
from ted_policy.rasa_io.findings import Finding, Place
from ted_policy.rasa_io.lines import LineFinder
from ted_policy.rasa_io.loading import faults_of, find_story_files, load_domain
from ted_policy.rasa_io.output import muted_rasa
from ted_policy.rasa_io.story_files import StoryFile, WrittenStory, read_written_stories
from ted_policy.stories.recorded import is_corpus

SECTIONS = ("intents", "entities", "slots", "responses", "actions", "forms")


def read_bot(
    domain: Path | Domain,
    data: Path | Sequence[Path],
    config: Path | None = None,
    story_reader: Callable[[str, Domain], StoryFile] = read_written_stories,
) -> Bot:
    """Return the bot in these files, or raise `InputError` on one that Rasa could not read.

    Without a config, defaults hold. `story_reader` reads each file of stories or rules.
    """
    folders = [data] if isinstance(data, Path) else list(data)
    policies = read_policy_config(read_config(config) if config else None)
    with muted_rasa():
        rasa_domain = domain if isinstance(domain, Domain) else load_domain(domain)
    written: list[WrittenStory] = []
    remarks: list[Finding] = []
    for file in find_story_files(folders):
        stories, findings = story_reader(file, rasa_domain)
        written += stories
        remarks += [
            f for f in findings if not (f.code == "skipped-file" and policies.has_our_importer)
        ]
    responses, examples = _read_nlu(folders)
    rasa_domain = _completed(rasa_domain, folders, written, responses, examples)
    with faults_of(", ".join(map(str, folders))):
        paths, counts, is_sampled, trackers = expand(written, rasa_domain)
    story_paths, rule_paths = _by_kind(paths)
    return Bot(
        rasa_domain,
        policies,
        read_action_kinds(rasa_domain),
        written,
        story_paths,
        rule_paths,
        is_corpus([path.story for path in story_paths], policies.settings.data_kind),
        defaultdict(dict) if isinstance(domain, Domain) else _declarations(domain),
        counts,
        is_sampled,
        set() if isinstance(domain, Domain) else _words_in_code(domain.parent),
        remarks,
        trackers,
        examples,
    )


def _read_nlu(folders: Sequence[Path]) -> tuple[dict[str, Any], dict[str, list[str]]]:
    """Return the responses in the NLU files, and each intent's examples."""
    responses: dict[str, Any] = {}
    examples: dict[str, list[str]] = defaultdict(list)
    for file in get_data_files([str(folder) for folder in folders], is_likely_yaml_file):
        with faults_of(file):
            document = read_document(file) if is_key_in_yaml(file, "nlu", "responses") else {}
            responses.update(document.get("responses") or {})
            for item in document.get("nlu") or []:
                if isinstance(item, dict):
                    examples[str(item.get("intent"))] += str(item.get("examples")).splitlines()
    return responses, dict(examples)


def _completed(
    domain: Domain,
    folders: Sequence[Path],
    written: Iterable[WrittenStory],
    responses: dict[str, Any],
    intents: Iterable[str],
) -> Domain:
    """Return the domain with what training adds to it.

    Those are the responses and retrieval actions from NLU data, and the `bot:` texts.
    """
    retrieval = {name.partition("/")[0] for name in intents if "/" in name}
    events = [event for story in written for event in story.events]
    texts = {e.action_text for e in events if isinstance(e, ActionExecuted) and e.action_text}
    if not (responses or retrieval or texts):
        return domain
    added = {
        # Rasa declares a retrieval intent anew, and so drops its `use_entities`.
        "intents": [{name: {"is_retrieval_intent": True}} for name in sorted(retrieval)],
        "responses": responses,
        "actions": [f"utter_{name}" for name in sorted(retrieval)],
        "e2e_actions": sorted(texts),
    }
    with faults_of(", ".join(map(str, folders))), muted_rasa():
        return domain.merge(Domain.from_dict(added), override=True)


def _declarations(domain: Path) -> dict[str, dict[str, Place]]:
    files = get_data_files(str(domain), is_likely_yaml_file) if os.path.isdir(domain) else [domain]
    finders = [LineFinder(str(file)) for file in files]
    return {
        section: {name: at for lines in finders for name, at in lines.names(section).items()}
        for section in SECTIONS
    }


def _words_in_code(folder: Path) -> set[str]:
    """Return the responses that the custom actions name, where Rasa's layout has their code."""
    files = filter(Path.is_file, [folder / "actions.py", *folder.glob("actions/**/*.py")])
    with faults_of(folder / "actions"):
        code = b"\n".join(file.read_bytes() for file in files).decode(errors="replace")
    return set(re.findall(r"utter_\w+", code))


def with_domain(bot: Bot, domain: Domain) -> Bot:
    """Return the bot as it would be with another domain."""
    paths, _, _, trackers = expand(bot.written, domain)
    stories, rules = _by_kind(paths)
    kinds = read_action_kinds(domain)
    return replace(
        bot, domain=domain, kinds=kinds, story_paths=stories, rule_paths=rules, trackers=trackers
    )


def _by_kind(paths: Sequence[StoryPath]) -> tuple[list[StoryPath], list[StoryPath]]:
    """Return the stories that have a step to learn, and the rules."""
    stories = [path for path in paths if not path.is_rule and any(path.story.labels)]
    return stories, [path for path in paths if path.is_rule]
