"""Writes states as the steps of a story. Values are made up from features, not from users' text."""

from __future__ import annotations

import math
from typing import Any, Iterator, Mapping, Sequence

import yaml
from rasa.shared.core.domain import Domain
from rasa.shared.core.events import UserUttered
from rasa.shared.core.slots import FloatSlot

from ted_policy.corpora.project.escaping import Escaper
from ted_policy.rasa_io.sessions import Featurizer
from ted_policy.stories.states import SlotValue, State
from ted_policy.tools.review.paths import StateDelta

PLACEHOLDER = "something"
SUGGESTION = "  # SUGGESTION"
OPEN_LINE = "WRITE_THE_REPLY_HERE"  # no domain has it, so `check` finds one that was left in


class Unwritable(Exception):
    """No story can be written for a path, and the message says why."""


class StoryWriter:
    def __init__(self, domain: Domain, escaper: Escaper, with_text: bool) -> None:
        self._domain, self._featurizer = domain, Featurizer.of(domain)
        self._escaper, self._with_text = escaper, with_text

    def story(self, name: str, path: Sequence[StateDelta], is_open: bool = False) -> list[str]:
        """Return the lines of one item of `stories`.

        An open story ends in a line for the builder to fill, and is commented out until then.
        """
        before = State(slots=self._featurizer.initial)
        steps: list[str] = []
        for delta in path:
            steps += self._steps(before, delta, SUGGESTION if delta.is_suggested else "")
            before = delta.state
        if is_open:
            steps.append(f"- action: {OPEN_LINE}")
        lines = [f"- story: {self.scalar(name)}", "  steps:", *(f"    {step}" for step in steps)]
        return [f"  # {line}" if is_open else f"  {line}" for line in lines]

    def scalar(self, value: Any) -> str:
        """Return the value as YAML on one line.

        All but a plain name is quoted, and so stays text.
        """
        if isinstance(value, list):
            return f"[{', '.join(map(self.scalar, value))}]"
        style = None
        if not isinstance(value, (bool, int, float, type(None))):
            value = self._escaper.characters(str(value))
            style = None if value.isidentifier() else '"'
        dumped = yaml.safe_dump(value, default_style=style, allow_unicode=True, width=math.inf)
        return dumped.splitlines()[0]

    def _steps(self, before: State, delta: StateDelta, mark: str) -> Iterator[str]:
        state, values = delta.state, dict(delta.state.slots)
        changed = {name for name, _ in set(before.slots) ^ set(state.slots)}
        loop = before.loop
        if state.follows_message:
            yield from self._message(state, delta.message)
            # Rasa's reader fills a slot from an entity whatever the mapping's conditions.
            changed.update(name for label in state.entities for name in self._filled_by(label))
        elif state.action:
            self._require(state.action, self._domain.action_names_or_texts)
            key = "bot" if state.action in self._domain.action_texts else "action"
            yield f"- {key}: {self.scalar(state.action)}{mark}"
            if state.action in self._domain.form_names and loop != state.action:
                loop = state.action
                yield f"- active_loop: {self.scalar(loop)}"
        if changed:
            yield "- slot_was_set:"
        for name in sorted(changed):
            yield f"    - {self.scalar(name)}: {self.scalar(self.value(name, values.get(name)))}"
        if state.loop != loop:
            yield f"- active_loop: {self.scalar(state.loop or None)}"

    def _message(self, state: State, said: UserUttered | None) -> Iterator[str]:
        if not state.intent:
            if said and not self._with_text:
                raise Unwritable("it needs a user's own words, which --with-text allows")
            yield f"- user: {self.scalar(self._escaper.user(state.text))}"
            return
        self._require(state.intent, self._domain.intents)
        said = said if self._with_text else None
        wording = f"  # {self.scalar(said.text)}" if said and said.text else ""
        yield f"- intent: {self.scalar(state.intent)}{wording}"
        given = (
            {label: e.get("value") for e in said.entities for label in _labels(e)} if said else {}
        )
        refined = {label.partition("#")[0] for label in state.entities if "#" in label}
        labels = [label for label in state.entities if label not in refined]
        if labels:
            yield "  entities:"
        for label in labels:
            name, _, part = label.partition("#")
            self._require(name, self._domain.entities)
            filled = [(n, v) for n, v in state.slots if n in self._filled_by(label)]
            value = self.scalar(given.get(label, self.value(*filled[0]) if filled else PLACEHOLDER))
            yield f"    - {self.scalar(name)}: {value}"
            if part:
                is_role = part in self._domain.entity_properties.roles.get(name, ())
                yield f"      {'role' if is_role else 'group'}: {self.scalar(part)}"

    def _filled_by(self, label: str) -> list[str]:
        entity = label.partition("#")[0]
        return [
            name
            for name, slot in self._featurizer.slots.items()
            if any(mapping.get("entity") == entity for mapping in slot.mappings)
        ]

    def value(self, name: str, features: SlotValue | None) -> Any:
        """Return a value that gives the slot these features."""
        if not features:
            return None
        slot = self._featurizer.slots[name]
        if isinstance(slot, FloatSlot):
            return round(slot.min_value + features[-1] * (slot.max_value - slot.min_value), 12)
        usual: dict[str, list[Any]] = {
            "bool": [True, False],
            "list": [[PLACEHOLDER]],
            "text": [PLACEHOLDER],
        }
        others = [*getattr(slot, "values", ()), PLACEHOLDER, True, False, 0, 1]
        for value in usual.get(slot.type_name, others):
            try:
                if self._featurizer.slot(name, value) == features:
                    return value
            except (TypeError, ValueError):  # a custom slot that wants another type
                continue
        raise Unwritable(f"no value is known that sets the slot '{name}' as it was")

    @staticmethod
    def _require(name: str, known: Sequence[str]) -> None:
        if name not in known:
            raise Unwritable(f"'{name}' is not in the domain")


def _labels(entity: Mapping[str, Any]) -> list[str]:
    """Return the names under which a state lists the entity: alone, and with its role and group."""
    name = entity["entity"]
    return [name, *(f"{name}#{entity[key]}" for key in ("role", "group") if key in entity)]
