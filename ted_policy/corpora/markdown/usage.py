"""The names that a bot's stories and NLU data use, which its domain must declare."""

from __future__ import annotations

from typing import Any

from ted_policy.corpora.markdown.annotations import annotated_entities
from ted_policy.corpora.markdown.stories import EVENTS_KEPT
from ted_policy.corpora.project.contents import Project, Step


class Usage:
    def __init__(self, project: Project) -> None:
        self.intents: set[str] = set()
        self.entities: set[str] = set()
        self.actions: set[str] = set()
        self.slot_values: dict[str, list[Any]] = {}
        for story in project.stories:
            for step in story.steps:
                for alternative in step.get("or", [step]):
                    self._add(alternative)
        for rule in project.rules:
            self.actions.update(step["action"] for step in rule["steps"] if "action" in step)
        for item in project.nlu:
            for text in item["examples"] if "intent" in item else ():
                self._add({"intent": item["intent"], "user": text})

    def _add(self, step: Step) -> None:
        if "intent" in step:
            self.intents.add(step["intent"].partition("/")[0])
            self.entities.update(annotated_entities(step.get("user", "")))
        for entity in step.get("entities", ()):
            self.entities.update([entity] if isinstance(entity, str) else entity)
        for slot in step.get("slot_was_set", ()):
            for name, value in slot.items():
                self.slot_values.setdefault(name, []).append(value)
        if "action" in step and step["action"] not in EVENTS_KEPT:
            self.actions.add(step["action"])
