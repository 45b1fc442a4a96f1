"""Reads a bot, and trains it through Rasa's graph."""

from __future__ import annotations

import copy
import json
import tempfile
from pathlib import Path
from typing import Any, NamedTuple, Sequence

import yaml
from rasa.shared.core.constants import DEFAULT_INTENTS
from rasa.shared.core.domain import Domain
from rasa.shared.core.events import ActionExecuted, UserUttered
from rasa.shared.core.training_data.structures import StoryStep

from benchmarks.held_out.locations import bot_files
from benchmarks.scripted.bots import BOTS
from benchmarks.scripted.project import domain_of, draw, training_data
from fitting.catalogue import Source
from fitting.conversations import Conversation, from_script, read_conversations
from fitting.generating import GeneratedBot
from ted_policy.rasa_io.bot import Bot
from ted_policy.rasa_io.reading import read_bot

OURS = "ted_policy.TransformerPolicy"
SCRIPTED_CONVERSATIONS = 60


class Project(NamedTuple):
    bot: Bot
    policies: list[dict[str, Any]]
    conversations: Sequence[Conversation]

    @property
    def steps(self) -> list[StoryStep]:
        return [block for story in self.bot.written for block in story.blocks]


def read_project(source: Source, stories: int = 100, seed: int = 0) -> Project:
    """`stories` and `seed` say what is drawn for a scripted bot."""
    if source.folder:
        conversations = [c for file in source.conversations for c in read_conversations(file)]
        config = source.folder / "config.yml"
        is_kept = source.group == "cases" and config.exists()
        return _read(source.folder, config if is_kept else None, conversations)
    if source.group == "generated":
        generated = GeneratedBot(int(source.name.partition("-")[2]))
        return _of_documents(generated.domain, {"version": "3.1", "stories": generated.stories}, [])
    program = BOTS[source.name.partition("-")[2]]
    # The scripted benchmark draws under other names, so the two share no conversation.
    drawn = draw(program, SCRIPTED_CONVERSATIONS, f"fitted conversations {stories} {seed}")
    data = training_data(program, draw(program, stories, f"fitted stories {seed}"))
    conversations = [from_script(f"{number}", turns) for number, turns in enumerate(drawn)]
    return _of_documents(domain_of(program), data, conversations)


def _of_documents(domain: dict, data: dict, conversations: Sequence[Conversation]) -> Project:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "data").mkdir()
        for name, document in (("domain.yml", domain), ("data/stories.yml", data)):
            (folder / name).write_text(
                yaml.safe_dump(json.loads(json.dumps(document)), sort_keys=False), "utf-8"
            )
        return _read(folder, None, conversations)


def _read(folder: Path, config: Path | None, conversations: Sequence[Conversation]) -> Project:
    bot = read_bot(*bot_files(folder), config)
    policies = [{"name": "RulePolicy"}, {"name": OURS}]
    if config:
        policies = yaml.safe_load(config.read_text("utf-8"))["policies"]
    for policy in policies:  # some public bots' rules contradict their stories
        if policy["name"] == "RulePolicy":
            policy.update(check_for_contradictions=False, restrict_rules=False)
    bot.domain = _with_used_names(bot)
    return Project(bot, policies, conversations)


def _with_used_names(bot: Bot) -> Domain:
    """The public bots lack the NLU files from which Rasa would add their retrieval actions."""
    events = [event for story in bot.written for event in story.events]
    actions = {e.action_name for e in events if isinstance(e, ActionExecuted)} - {None, "..."}
    intents = {e.intent_name for e in events if isinstance(e, UserUttered)} - {None}
    missing = {
        "actions": sorted(actions.difference(bot.domain.action_names_or_texts)),
        "intents": sorted(intents.difference(bot.domain.intents)),
    }
    return bot.domain.merge(Domain.from_dict(missing)) if any(missing.values()) else bot.domain


def with_opaque_intents(project: Project) -> Project:
    """Return the project with a number for the name of each intent that is not Rasa's own."""
    project = copy.deepcopy(project)
    own = [intent for intent in project.bot.domain.intents if intent not in DEFAULT_INTENTS]
    names = {intent: f"i{number}" for number, intent in enumerate(own)}
    for step in project.steps:
        for event in step.events:
            if isinstance(event, UserUttered) and event.intent.get("name") in names:
                event.intent = {**event.intent, "name": names[event.intent["name"]]}
                event.parse_data["intent"] = event.intent

    def renamed(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(renamed, value))
        if isinstance(value, dict):
            return {names.get(key, key): each for key, each in value.items()}
        return names.get(value, value)

    domain = copy.deepcopy(project.bot.domain.as_dict())
    domain["intents"] = renamed(domain["intents"])
    mappings = [m for slot in domain.get("slots", {}).values() for m in slot.get("mappings", ())]
    for holder in (*mappings, *filter(None, domain.get("forms", {}).values())):
        for key in holder.keys() & {"intent", "not_intent", "ignored_intents"}:
            holder[key] = renamed(holder[key])
    project.bot.domain = Domain.from_dict(domain)

    def message(text: str) -> str:
        intent, brace, entities = text[1:].partition("{")
        return text[0] + names.get(intent, intent) + brace + entities if text[0] in "/@" else text

    conversations = [
        c._replace(lines=[line._replace(message=message(line.message)) for line in c.lines])
        for c in project.conversations
    ]
    return project._replace(conversations=conversations)
