"""Saves real conversations as test cases."""

from __future__ import annotations

from collections import Counter
from contextlib import suppress
from typing import Any, Sequence

from rasa.shared.core.constants import (
    ACTION_SESSION_START_NAME,
    ACTION_UNLIKELY_INTENT_NAME,
    DEFAULT_ACTION_NAMES,
    DEFAULT_SLOT_NAMES,
)
from rasa.shared.core.domain import Domain
from rasa.shared.core.events import ActionExecuted, Event, SlotSet, UserUttered

from ted_policy.corpora.project.escaping import Escaper
from ted_policy.rasa_io.applied import action_of
from ted_policy.rasa_io.domains import read_action_kinds
from ted_policy.rasa_io.sessions import Featurizer
from ted_policy.stories.actions import SAFE_PREFIX
from ted_policy.stories.states import LISTEN, NLU_FALLBACK
from ted_policy.tools.review.reviewing import Review
from ted_policy.tools.review.story_yaml import StoryWriter, Unwritable
from ted_policy.tools.stores.conversation import Conversation
from ted_policy.tools.stores.events import as_event
from ted_policy.tools.testing.writing import (
    Script,
    cases_text,
    idle_stub,
    payload,
    slot_stub,
    user_step,
)

_INNER = ("validate_", "action_validate_", SAFE_PREFIX)
_UNTESTED = (LISTEN, ACTION_SESSION_START_NAME, ACTION_UNLIKELY_INTENT_NAME)


def sessions_text(
    review: Review, chosen: Sequence[Conversation], domain: Domain, with_text: bool
) -> str | None:
    """Return test cases for the chosen conversations, or else for the review's examples.

    A chosen session asserts all that the bot did. An example asserts that its fault is gone.
    """
    sessions = (session for conversation in chosen for session in conversation.sessions())
    scripts = [
        as_script(f"session {number}", list(map(as_event, session)), domain, with_text)
        for number, session in enumerate(sessions, 1)
    ]
    faults = [] if chosen else [case for case in (*review.interrupted, *review.open) if case.logged]
    for number, case in enumerate(faults, 1):
        script = as_script(
            f"example {number}: {case.listed.title}", case.session, domain, with_text
        )
        *earlier, last = (step["user"] for step in script.steps)
        mended = user_step(last, barred=[case.logged])
        if case.logged == LISTEN:
            mended["assertions"] = [{"bot_uttered": {"text_matches": "."}}]
        scripts.append(script._replace(steps=[*map(user_step, earlier), mended]))
    scripts = [script for script in scripts if script.steps]
    return cases_text(scripts) if scripts else None


def as_script(name: str, session: Sequence[Event], domain: Domain, with_text: bool) -> Script:
    """Return the session as a test case, with a stub that repeats what each custom action did.

    Without `with_text`, messages are intents, and values are made up from their features.
    """
    values = _Values(domain, with_text)
    kinds = read_action_kinds(domain)
    turns: list[tuple[str, list[str]]] = []
    opening: dict[str, Any] = {}
    effects: dict[str, dict[str, Any]] = {}
    setting: dict[str, Any] | None = opening
    for event in session:
        if isinstance(event, UserUttered):
            turns.append((values.message(event), []))
            setting = None
        elif isinstance(event, ActionExecuted) and action_of(event) not in _UNTESTED:
            action = action_of(event)
            is_first_call = (
                action in domain.user_actions and kinds.is_custom(action) and action not in effects
            )
            setting = effects.setdefault(action, {}) if is_first_call else None
            for _, reply in turns[-1:]:
                reply.append(action)
        elif isinstance(event, SlotSet) and setting is not None and event.key in values.slots:
            setting[event.key] = values.slot(event.key, event.value)
    # Validations and a form's own questions run inside other actions, and leave no event.
    inner = [a for a in domain.user_actions if a.startswith(_INNER) or a in DEFAULT_ACTION_NAMES]
    stubs = {action: idle_stub(action) for action in inner}
    stubs.update(
        (a, slot_stub(slots)) for a, slots in effects.items() if a not in DEFAULT_ACTION_NAMES
    )
    return Script(name, [user_step(*turn) for turn in turns], opening, stubs)


class _Values:
    """Gives a user's own values if they are allowed, and else stand-ins that act the same."""

    def __init__(self, domain: Domain, with_text: bool) -> None:
        self._featurizer, self._with_text = Featurizer.of(domain), with_text
        self._writer = StoryWriter(domain, Escaper(Counter()), with_text)
        self._stand_ins: dict[str, str] = {}
        self.slots = {s.name: s for s in domain.slots if s.name not in DEFAULT_SLOT_NAMES}

    def message(self, event: UserUttered) -> str:
        if self._with_text and event.text:
            return event.text
        entities = [
            (e["entity"], self._entity(e["entity"], e.get("value"))) for e in event.entities
        ]
        return payload(event.intent_name or NLU_FALLBACK, entities)

    def slot(self, name: str, value: Any) -> Any:
        if self._with_text or value is None:
            return value
        if name in self._featurizer.slots and self.slots[name].type_name != "text":
            with suppress(Unwritable):
                return self._writer.value(name, self._featurizer.slot(name, value))
        return self._stand_in(value)

    def _entity(self, name: str, value: Any) -> Any:
        filled = [
            s.name for s in self.slots.values() if any(m.get("entity") == name for m in s.mappings)
        ]
        return self.slot(filled[0], value) if filled else self._stand_in(value)

    def _stand_in(self, value: Any) -> str:
        """Return one stand-in for each distinct value, so that a correction stays one."""
        return self._stand_ins.setdefault(repr(value), f"value {len(self._stand_ins) + 1}")
