"""Reads what a builder types to a model that has no NLU and no action server."""

from __future__ import annotations

import logging
import re
from typing import Any, Sequence

from rasa.shared.core.events import ActionExecuted, SlotSet, UserUttered
from rasa.shared.core.trackers import DialogueStateTracker

from ted_policy.errors import InputError, nearest
from ted_policy.rasa_io.archives import TrainedModel
from ted_policy.stories.states import LISTEN
from ted_policy.support.files import parse_json
from ted_policy.tools.simulate import SimulatedBot, Stub, StubbedActions

_PAYLOAD = re.compile(r"/([^{]*)(.*)", re.DOTALL)
_EXAMPLE = """/greet or '/inform{"city": "Rome"}'"""

logger = logging.getLogger(__name__)


def converse(
    model: TrainedModel, messages: Sequence[str], sets: Sequence[str] = ()
) -> DialogueStateTracker:
    """Return the conversation that the messages lead to. A custom action does what `sets` say."""
    events = [read_message(message, model, f"--messages {message!r}") for message in messages]
    bot = offline_bot(model)
    for told in sets:
        action, stub = read_effect(told, model, f"--sets {told!r}")
        bot.actions.stubs.setdefault(action, []).append(stub)
    for event in events:
        bot.answer(event)
    if bot.actions.unanswered:
        logger.warning(
            "Warning: custom actions are not run, so any slots that these set are missing: %s. "
            "--sets says what one does.",
            ", ".join(sorted(bot.actions.unanswered)),
        )
    return bot.tracker


def offline_bot(model: TrainedModel) -> SimulatedBot:
    """Return a bot that is listening, and whose custom actions do nothing until they get stubs."""
    bot = SimulatedBot(model, StubbedActions())
    bot.tracker.update(ActionExecuted(LISTEN))
    return bot


def read_effect(told: str, model: TrainedModel, place: str) -> tuple[str, Stub]:
    """Parse `action{"slot": value}` into the action and a stub that sets those slots."""
    name, brace, rest = told.partition("{")
    domain = model.domain
    validations = {f"validate_{form}" for form in domain.form_names}
    if name.strip() in validations:
        raise InputError(f"{place}: a form's validation does not run here. Send the right value.")
    custom = [action for action in domain.user_actions if not action.startswith("utter_")]
    action = _known(name.strip(), "custom action", custom, place)
    slots = [slot.name for slot in domain.slots]
    values = _values(brace + rest, place, """'action_look_up{"found": true}'""")
    events = [SlotSet(_known(key, "slot", slots, place), values[key]) for key in values]
    return action, {"events": [event.as_dict() for event in events]}


def read_message(message: str, model: TrainedModel, place: str) -> UserUttered:
    """Parse `/intent{"entity": value}` into a message. An end-to-end model also takes a text."""
    payload = _PAYLOAD.fullmatch(message.strip())
    if not payload:
        if model.featurize_text and message.strip():
            return UserUttered(message)
        raise InputError(f"{place}: NLU is not run here, so write an intent, as in {_EXAMPLE}.")
    intent = _known(payload[1].strip(), "intent", model.domain.intents, place)
    given = _values(payload[2], place, _EXAMPLE)
    entities = [
        {"entity": _known(name, "entity", model.domain.entities, place), "value": value}
        for name, values in given.items()
        for value in (values if isinstance(values, list) else [values])
    ]
    return UserUttered(message.strip(), {"name": intent, "confidence": 1.0}, entities)


def _values(text: str, place: str, example: str) -> dict[str, Any]:
    try:
        return parse_json(text or "{}", place)
    except InputError as error:
        hint = "Quote it for the shell" if place.startswith("--") else "Write JSON"
        raise InputError(f"{error} {hint}, as in {example}.") from None


def _known(name: str, kind: str, names: Sequence[str], place: str) -> str:
    if name not in names:
        hint = f" The nearest is '{nearest(name, names)}'." if names else ""
        raise InputError(f"{place}: the {kind} '{name}' is not in the model's domain.{hint}")
    return name
