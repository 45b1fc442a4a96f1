"""Talking to a model with neither NLU nor an action server."""

from __future__ import annotations

import asyncio
import copy
import logging
import re
from typing import Any, Sequence

from rasa.core.actions.action import (
    ActionExecutionRejection,
    ActionRetrieveResponse,
    action_for_name_or_text,
)
from rasa.core.channels.channel import CollectingOutputChannel
from rasa.core.nlg import TemplatedNaturalLanguageGenerator
from rasa.core.policies.ensemble import DefaultPolicyPredictionEnsemble
from rasa.core.policies.policy import PolicyPrediction
from rasa.shared.core.constants import ACTION_EXTRACT_SLOTS, ACTION_SESSION_START_NAME
from rasa.shared.core.domain import Domain
from rasa.shared.core.events import ActionExecuted, ActionExecutionRejected, Event, UserUttered
from rasa.shared.core.trackers import DialogueStateTracker

from ted_policy.errors import InputError, nearest
from ted_policy.evaluation.models import TrainedModel
from ted_policy.evaluation.stepping import CIRCUIT_BREAKER, decide
from ted_policy.stories.states import LISTEN
from ted_policy.support.files import parse_json

logger = logging.getLogger(__name__)

_PAYLOAD = re.compile(r"/([^{]*)(.*)", re.DOTALL)
_EXAMPLE = """/greet or '/inform{"city": "Rome"}'"""


def converse(model: TrainedModel, messages: Sequence[str]) -> DialogueStateTracker:
    """Responses, forms and slot mappings run as in Rasa. Custom actions do nothing."""
    events = [read_message(message, model) for message in messages]
    bot = _OfflineBot(model)
    for event in events:
        bot.answer(event)
    if bot.skipped:
        logger.warning(
            "Warning: custom actions are not run, so any slots that these set are missing: %s.",
            ", ".join(sorted(bot.skipped)),
        )
    return bot.tracker


def read_message(message: str, model: TrainedModel) -> UserUttered:
    place = f"--messages {message!r}"
    payload = _PAYLOAD.fullmatch(message.strip())
    if not payload:
        if model.featurize_text and message.strip():
            return UserUttered(message)
        raise InputError(f"{place}: NLU is not run here, so write an intent, as in {_EXAMPLE}.")
    intent = _known(payload[1].strip(), "intent", model.domain.intents, place)
    try:
        given = parse_json(payload[2] or "{}", place)
    except InputError as error:
        raise InputError(f"{error} Quote it for the shell, as in {_EXAMPLE}.") from None
    entities = [
        {"entity": _known(name, "entity", model.domain.entities, place), "value": value}
        for name, values in given.items()
        for value in (values if isinstance(values, list) else [values])
    ]
    return UserUttered(message.strip(), {"name": intent, "confidence": 1.0}, entities)


def _known(name: str, kind: str, names: Sequence[str], place: str) -> str:
    if name not in names:
        hint = f" The nearest is '{nearest(name, names)}'." if names else ""
        raise InputError(f"{place}: the {kind} '{name}' is not in the model's domain.{hint}")
    return name


class _OfflineBot:
    def __init__(self, model: TrainedModel) -> None:
        self.tracker = DialogueStateTracker("messages", model.domain.slots)
        self.tracker.update(ActionExecuted(LISTEN))
        self.skipped: set[str] = set()
        self._model = model
        self._domain = _without_custom_actions(model.domain)
        self._custom = set(model.domain.user_actions) - set(self._domain.user_actions)

    def answer(self, message: UserUttered) -> None:
        self.tracker.update(message)
        self._log(self._run(ACTION_EXTRACT_SLOTS, self.tracker))
        while True:
            moment = decide(self._model, self.tracker, "")
            name = moment.step.predicted
            if name == CIRCUIT_BREAKER:
                self.tracker.update(ActionExecuted(LISTEN))
                return
            winner = PolicyPrediction([1.0], moment.step.policy)
            if moment.predictions:
                winner = DefaultPolicyPredictionEnsemble().combine_predictions(
                    list(moment.predictions), self.tracker, self._model.domain
                )
            self._act(name, winner)
            if name in (LISTEN, ACTION_SESSION_START_NAME):
                return

    def _act(self, name: str, winner: PolicyPrediction) -> None:
        trial = self.tracker.copy()
        trial.update_with_events(winner.events, self._domain)
        try:
            results = self._run(name, trial)
        except ActionExecutionRejection:
            last = self.tracker.events[-1]
            if not (isinstance(last, ActionExecutionRejected) and last.action_name == name):
                self.tracker.update(ActionExecutionRejected(name))
                return
            results = []  # chosen again though it refused; it must count towards the turn's end
        is_text = name in self._domain.action_texts
        executed = ActionExecuted(
            None if is_text else name,
            action_text=name if is_text else None,
            hide_rule_turn=winner.hide_rule_turn,
        )
        self._log([*winner.events, executed, *results])

    def _run(self, name: str, tracker: DialogueStateTracker) -> list[Event]:
        self.skipped |= self._custom & {name, f"validate_{name}"}
        if name not in self._domain.action_names_or_texts:
            return []
        action = action_for_name_or_text(name, self._domain, None)
        if isinstance(action, ActionRetrieveResponse):  # its text is chosen by NLU
            return []
        responses = TemplatedNaturalLanguageGenerator(self._domain.responses)
        loop = asyncio.new_event_loop()  # `asyncio.run` would unset the caller's loop
        try:
            running = action.run(CollectingOutputChannel(), responses, tracker, self._domain)
            return loop.run_until_complete(running)
        finally:
            loop.close()

    def _log(self, events: Sequence[Event]) -> None:
        for event in events:
            self.tracker.update(event)


def _without_custom_actions(domain: Domain) -> Domain:
    """Rasa then looks for no validation, and runs its own version of a default action."""
    document: dict[str, Any] = copy.deepcopy(domain.as_dict())
    document["actions"] = [name for name in domain.user_actions if name.startswith("utter_")]
    for slot in document.get("slots", {}).values():
        for mapping in slot.get("mappings", ()):
            mapping.pop("action", None)
    return Domain.from_dict(document)
