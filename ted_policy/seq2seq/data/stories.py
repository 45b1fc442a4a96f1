"""A Rasa project's stories as conversations.

Its `bot:` steps are what is learned or, by a conditioned generator, its responses.
"""

from __future__ import annotations

import re
from collections import Counter
from pathlib import Path
from typing import Any, Iterator, Mapping

from rasa.shared.core.constants import DEFAULT_CATEGORICAL_SLOT_VALUE
from rasa.shared.core.domain import KEY_E2E_ACTIONS, Domain
from rasa.shared.core.events import ActionExecuted, SlotSet, UserUttered
from rasa.shared.core.slots import BooleanSlot, CategoricalSlot
from rasa.shared.core.trackers import DialogueStateTracker

from ted_policy.corpora.dialogue import SYSTEM, TEST, TRAIN, USER
from ted_policy.errors import InputError, nearest
from ted_policy.rasa_io.bot_files import DOMAIN_NAMES, first_existing
from ted_policy.rasa_io.expansion import story_trackers
from ted_policy.rasa_io.loading import load_domain, load_story_steps
from ted_policy.seq2seq.data.dataset import Dataset, Utterance, responses
from ted_policy.seq2seq.data.plans import (
    Plan,
    PlannedResponse,
    delexicalise,
    placeholder,
    placeholders,
)
from ted_policy.seq2seq.data.variations import (
    act_of,
    as_values,
    best_variations,
    templates_by_act,
    text_of,
)

# A `bot:` step has no action's name of its own, so its text starts with one.
_NAMED = re.compile(r"(utter_[^\s:]+):\s*(\S.*)", re.DOTALL)


def read_project(source: Path, conditioned: bool = False) -> Dataset:
    """Read the stories of a Rasa project as a dataset.

    `source` is a project with `data/` and perhaps `tests/`, or just a story file or folder.
    """
    domain = _domain_for(source)
    templates = templates_by_act(domain.responses) if conditioned else {}
    if conditioned and not templates:
        raise InputError(
            f"{source}: no domain with responses was found in this project, or beside a config.yml "
            "up to two folders above. A conditioned generator learns a bot's responses."
        )
    places = {TRAIN: source}
    if (source / "data").is_dir():
        places = {TRAIN: source / "data", TEST: source / "tests"}
    trackers = {
        split: _trackers(path, domain)
        for split, path in places.items()
        if split == TRAIN or path.is_dir()
    }
    planner = StoryPlanner(domain, source) if conditioned else None
    splits = {
        split: [list(_utterances(tracker, domain, planner)) for tracker in held]
        for split, held in trackers.items()
    }
    if not conditioned and not any(list(responses(conversation)) for conversation in splits[TRAIN]):
        raise InputError(
            f"{places[TRAIN]}: no story has a `bot:` step after a user's turn. "
            "A generator learns from end-to-end stories, with `user:` and `bot:` text. "
            "With --conditioned, it learns from the bot's responses."
        )
    listed = {
        str(value).lower()
        for slot in domain.slots
        if isinstance(slot, CategoricalSlot)
        for value in slot.values
        if value != DEFAULT_CATEGORICAL_SLOT_VALUE
    }
    marked = {
        split: {value for tracker in held for value in _entity_values(tracker)}
        for split, held in trackers.items()
    }
    return Dataset(
        splits,
        frozenset(listed.union(*marked.values())),
        frozenset(listed | marked[TRAIN]),
        templates=templates,
    )


def _domain_for(source: Path) -> Domain:
    """Return the domain of the project that `source` is or lies in, or else an empty domain."""
    nearby = list(source.resolve().parents)[:2]
    for folder in [source, *(parent for parent in nearby if (parent / "config.yml").exists())]:
        if domain := first_existing(folder, DOMAIN_NAMES):
            return load_domain(domain)
    return Domain.empty()


def _trackers(path: Path, domain: Domain) -> list[DialogueStateTracker]:
    """Return a tracker for every way through the stories' checkpoints and `or` steps."""
    steps = load_story_steps(path, domain)
    # Rasa complains of each `bot:` text that its importer has not added to the domain.
    texts = {getattr(event, "action_text", None) for step in steps for event in step.events}
    domain = domain.merge(Domain.from_dict({KEY_E2E_ACTIONS: sorted(filter(None, texts))}))
    return story_trackers(steps, domain, remove_duplicates=False)


def _utterances(
    tracker: DialogueStateTracker, domain: Domain, planner: StoryPlanner | None
) -> Iterator[Utterance | PlannedResponse]:
    slots = {s.name: s.initial_value for s in domain.slots if planner}
    for event in tracker.events:
        if isinstance(event, SlotSet):
            slots[event.key] = event.value
        elif isinstance(event, UserUttered):
            yield Utterance(USER, event.text or f"/{event.intent_name}")
        elif isinstance(event, ActionExecuted) and planner and (planned := planner(event, slots)):
            yield planned
        elif isinstance(event, ActionExecuted) and event.action_text:
            yield Utterance(SYSTEM, event.action_text, learn=not planner)
        elif isinstance(event, ActionExecuted):
            # A live conversation holds what the templates said, so the context must too.
            for variation in domain.responses.get(event.action_name, [])[:1]:
                text = re.sub(
                    r"{(\w+)}",
                    lambda name: str(slots.get(name[1], "")),
                    variation.get("text") or "",
                )
                if text:
                    yield Utterance(SYSTEM, text, learn=False)


def _entity_values(tracker: DialogueStateTracker) -> Iterator[str]:
    for event in tracker.events:
        if isinstance(event, UserUttered):
            for entity in event.entities:
                if event.text and entity.get("end"):
                    yield event.text[entity["start"] : entity["end"]].lower()
                if isinstance(entity.get("value"), str) and entity["value"]:
                    yield entity["value"].lower()


class StoryPlanner:
    """Reads `action: utter_x` as one of its variations, and `bot: "utter_x: text"` as `text`."""

    def __init__(self, domain: Domain, source: Path) -> None:
        self._responses, self._source = domain.responses, source
        self._kinds = {slot.name: type(slot) for slot in domain.slots}
        self._uses: Counter[str] = Counter()

    def __call__(self, event: ActionExecuted, slots: Mapping[str, Any]) -> PlannedResponse | None:
        named = _NAMED.fullmatch(event.action_text or "")
        name, values = named[1] if named else event.action_name, as_values(slots)
        if named and name not in self._responses:
            raise InputError(
                f"{self._source}: the step `bot: {event.action_text}` names no response of the "
                f"domain. Did you mean '{nearest(name, self._responses)}'?"
            )
        fitting = best_variations(self._responses, name, "", slots, values)
        self._uses[name] += 1  # the variations take turns
        variation = fitting[self._uses[name] % len(fitting)] if fitting else {}
        wording = self._wording(named[2], values) if named else text_of(variation)
        if not wording.strip():
            return None
        # What is no slot is a custom action's argument, whose value a story does not give.
        stated = {key: values.get(key, placeholder(key)) for key in placeholders(wording)}
        plan = Plan([act_of(name, variation)], stated, choices(values, self._kinds))
        return PlannedResponse(plan, wording)

    def _wording(self, text: str, values: Mapping[str, str]) -> str:
        sayable = {k: value for k, value in values.items() if self._kinds.get(k) is not BooleanSlot}
        wording = delexicalise(text, sayable)
        other = delexicalise(text, dict(reversed(list(sayable.items()))))
        if wording != other:
            raise InputError(
                f"{self._source}: two slots hold a value that '{text}' states, so it may mean "
                f"'{wording}' or '{other}'. Write the one that you mean, with its placeholders."
            )
        return wording


def choices(values: Mapping[str, str], kinds: Mapping[str, type]) -> dict[str, str]:
    """Return the boolean and categorical slots, which have few enough values to learn each."""
    return {k: v for k, v in values.items() if kinds.get(k) in (BooleanSlot, CategoricalSlot)}
