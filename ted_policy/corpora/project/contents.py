"""A Rasa project in memory, and the account of what went into it."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, Dict, NamedTuple

from ted_policy.corpora.dialogue import DEV, TEST, TRAIN, Skipped
from ted_policy.corpora.source import File

Step = Dict[str, Any]

LEFT_OUT, NOT_BOT_DATA = "left out", "not a bot's data"


class Fallback(NamedTuple):
    action: str
    core_threshold: float
    nlu_threshold: float
    ambiguity_threshold: float


class FileUse(NamedTuple):
    """What became of one file of the source."""

    use: str  # such as "training", "tests", "NLU" or "left out"
    counts: dict[str, int]
    reason: str = ""


@dataclass
class ProjectStory:
    """A story to be written, with its steps in the shape of Rasa's YAML."""

    name: str
    split: str
    steps: list[Step]
    turns: int


@dataclass
class Project:
    """A Rasa project in memory. Its domain, NLU data and rules have the shape of Rasa's YAML."""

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
    needs_rule_policy: bool = False  # even without rules or forms, as for /restart
    fallback: Fallback | None = None
    files: dict[str, FileUse] = field(default_factory=dict)  # by their paths within the source
    warnings: list[str] = field(default_factory=list)

    def count_file(self, file: File, use: str, **counts: int) -> None:
        earlier = self.files.get(str(file.path), FileUse(use, {})).counts
        added = {what: earlier.get(what, 0) + count for what, count in counts.items()}
        self.files[str(file.path)] = FileUse(use, {**earlier, **added})

    def leave_out(self, file: File, reason: str) -> None:
        self.files[str(file.path)] = FileUse(LEFT_OUT, {}, reason)

    def warn(self, sentence: str) -> None:
        """Warn once of something the user must see to, as the bot may not behave as it did."""
        sentence = f"{sentence.rstrip('.')}."
        if sentence not in self.warnings:
            self.warnings.append(sentence)

    def counts(self) -> dict[str, dict[str, dict[str, int]]]:
        """Return how many dialogues and turns of each split were read, written and skipped.

        The keys are the split, then "dialogues" or "turns", then "read", "written" or "skipped".
        """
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
    """Return a `slot_was_set` step that sets the given (name, value) pairs."""
    return {"slot_was_set": [{name: value} for name, value in slots]}


def slot_mappings(name: str, from_entity: bool) -> list[dict[str, str]]:
    return [{"type": "from_entity", "entity": name} if from_entity else {"type": "custom"}]


def stand_in_response(action: str) -> list[dict[str, str]]:
    """Return a response made from an action's name, for when the source gives it no words."""
    words = action.replace("utter_", "", 1).replace("_", " ")
    return [{"text": f"({words})".replace("{", "").replace("}", "")}]
