"""The responses of a bot's stories, each with the plan that a conditioned generator would get."""

from __future__ import annotations

import re
from collections import Counter
from pathlib import Path
from typing import Any, Mapping

from rasa.shared.core.domain import Domain
from rasa.shared.core.events import ActionExecuted
from rasa.shared.core.slots import BooleanSlot, CategoricalSlot

from ted_policy.errors import InputError, nearest
from ted_policy.seq2seq.data.plans import (
    Plan,
    PlannedResponse,
    delexicalise,
    placeholder,
    placeholders,
)
from ted_policy.seq2seq.data.variations import act_of, as_values, best_variations, text_of

# A `bot:` step has no action's name of its own, so its text starts with one.
_NAMED = re.compile(r"(utter_[^\s:]+):\s*(\S.*)", re.DOTALL)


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
