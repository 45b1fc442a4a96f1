"""A Rasa project in memory, and the account of what went into it."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, Dict

from ted_policy.corpora.dialogue import DEV, TEST, TRAIN, Skipped

Step = Dict[str, Any]


@dataclass
class ProjectStory:
    """A story to be written, with its steps in the shape of Rasa's YAML."""

    name: str
    split: str
    steps: list[Step]
    turns: int


@dataclass
class Project:
    """All but `stories` hold plain data in the shape of Rasa's YAML files."""

    format: str
    mode: str
    stories: list[ProjectStory] = field(default_factory=list)
    domain: dict[str, Any] = field(default_factory=dict)
    nlu: list[dict[str, Any]] = field(default_factory=list)
    rules: list[dict[str, Any]] = field(default_factory=list)
    language: str = "en"
    label_map: dict[str, str] = field(default_factory=dict)
    skipped: list[Skipped] = field(default_factory=list)
    substitutions: Counter[str] = field(default_factory=Counter)
    notes: Counter[str] = field(default_factory=Counter)

    def counts(self) -> dict[str, dict[str, dict[str, int]]]:
        """Split -> "dialogues" or "turns" -> "read", "written" or "skipped" -> how many."""
        splits = {story.split for story in self.stories} | {item.split for item in self.skipped}
        ordered = [split for split in (TRAIN, DEV, TEST) if split in splits]
        counts = {}
        for split in ordered + sorted(splits - set(ordered)):
            written = [story.turns for story in self.stories if story.split == split]
            skipped = [item.turns for item in self.skipped if item.split == split]
            counts[split] = {
                "dialogues": _tally(len(written), len(skipped)),
                "turns": _tally(sum(written), sum(skipped)),
            }
        return counts


def _tally(written: int, skipped: int) -> dict[str, int]:
    return {"read": written + skipped, "written": written, "skipped": skipped}


def slot_step(slots: Any) -> Step:
    """From (name, value) pairs."""
    return {"slot_was_set": [{name: value} for name, value in slots]}


def slot_mappings(name: str, from_entity: bool) -> list[dict[str, str]]:
    return [{"type": "from_entity", "entity": name} if from_entity else {"type": "custom"}]


def stand_in_response(action: str) -> list[dict[str, str]]:
    """For an action that the source gives no words for."""
    words = action.replace("utter_", "", 1).replace("_", " ")
    return [{"text": f"({words})".replace("{", "").replace("}", "")}]
