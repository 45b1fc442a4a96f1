"""Talking to a model with neither NLU nor an action server."""

from __future__ import annotations

import asyncio
import copy
import logging
import re
from typing import Any, NamedTuple, Sequence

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
from rasa.shared.core.events import (
    ActionExecuted,
    ActionExecutionRejected,
    BotUttered,
    Event,
    SlotSet,
    UserUttered,
)
from rasa.shared.core.trackers import DialogueStateTracker

from ted_policy.errors import InputError, nearest
from ted_policy.evaluation.models import TrainedModel
from ted_policy.evaluation.recent import for_an_action
from ted_policy.evaluation.scoring import Step
from ted_policy.evaluation.stepping import CIRCUIT_BREAKER, decide
from ted_policy.importing.replaying import ReplayTracker
from ted_policy.stories.states import LISTEN
from ted_policy.support.files import parse_json

logger = logging.getLogger(__name__)

_PAYLOAD = re.compile(r"/([^{]*)(.*)", re.DOTALL)
_EXAMPLE = """/greet or '/inform{"city": "Rome"}'"""


class Acted(NamedTuple):
    """An action that ran, and what it said."""

    step: Step
    texts: list[str]


def converse(
    model: TrainedModel, messages: Sequence[str], sets: Sequence[str] = ()
) -> DialogueStateTracker:
    """Responses, forms and slot mappings run as in Rasa. A custom action does what `sets` say."""
    events = [read_message(message, model, f"--messages {message!r}") for message in messages]
    bot = OfflineBot(model)
    for told in sets:
        bot.tell(*read_effect(told, model, f"--sets {told!r}"))
    for event in events:
        bot.answer(event)
    if bot.skipped:
        logger.warning(
            "Warning: custom actions are not run, so any slots that these set are missing: %s. "
            "--sets says what one does.",
            ", ".join(sorted(bot.skipped)),
        )
    return bot.tracker


def read_effect(told: str, model: TrainedModel, place: str) -> tuple[str, list[Event]]:
    """From `action{"slot": value}`, the action and the events that it returns."""
    name, brace, rest = told.partition("{")
    domain = model.domain
    validations = {f"validate_{form}" for form in domain.form_names}
    if name.strip() in validations:
        raise InputError(f"{place}: a form's validation does not run here. Send the right value.")
    custom = [action for action in domain.user_actions if not action.startswith("utter_")]
    action = _known(name.strip(), "custom action", custom, place)
    slots = [slot.name for slot in domain.slots]
    values = _values(brace + rest, place, """'action_look_up{"found": true}'""")
    return action, [SlotSet(_known(key, "slot", slots, place), values[key]) for key in values]


def read_message(message: str, model: TrainedModel, place: str) -> UserUttered:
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


class OfflineBot:
    """One conversation with a model."""

    def __init__(self, model: TrainedModel) -> None:
        self.tracker = ReplayTracker("messages", model.domain.slots)
        self.tracker.update(ActionExecuted(LISTEN))
        self.skipped: set[str] = set()
        self._model = model
        self._effects: dict[str, list[list[Event]]] = {}
        self._domain = _without_custom_actions(model.domain)
        self._custom = set(model.domain.user_actions) - set(self._domain.user_actions)

    def tell(self, action: str, events: list[Event], from_now_on: bool = False) -> None:
        """What a custom action returns at its next call. The last that is told goes on holding."""
        earlier = [] if from_now_on else self._effects.get(action, [])
        self._effects[action] = [*earlier, events]

    def answer(self, message: UserUttered) -> list[Acted]:
        reply: list[Acted] = []
        self.tracker.update(message)
        self._log(self._run(ACTION_EXTRACT_SLOTS, for_an_action(self.tracker)))
        while True:
            moment = decide(self._model, self.tracker, "")
            name = moment.step.predicted
            if name == CIRCUIT_BREAKER:
                self.tracker.update(ActionExecuted(LISTEN))
                return [*reply, Acted(moment.step, [])]
            winner = PolicyPrediction([1.0], moment.step.policy)
            if moment.predictions:
                winner = DefaultPolicyPredictionEnsemble().combine_predictions(
                    list(moment.predictions), self.tracker, self._model.domain
                )
            results = self._act(name, winner)
            if results is not None:
                texts = [e.text for e in results if isinstance(e, BotUttered) and e.text]
                reply.append(Acted(moment.step, texts))
            if name in (LISTEN, ACTION_SESSION_START_NAME):
                return reply

    def _act(self, name: str, winner: PolicyPrediction) -> list[Event] | None:
        """The action's events, or None if it refused to run."""
        trial = for_an_action(self.tracker)
        trial.update_with_events(winner.events, self._domain)
        try:
            results = self._run(name, trial)
        except ActionExecutionRejection:
            last = self.tracker.events[-1]
            if not (isinstance(last, ActionExecutionRejected) and last.action_name == name):
                self.tracker.update(ActionExecutionRejected(name))
                return None
            results = []  # chosen again though it refused; it must count towards the turn's end
        is_text = name in self._domain.action_texts
        executed = ActionExecuted(
            None if is_text else name,
            action_text=name if is_text else None,
            hide_rule_turn=winner.hide_rule_turn,
        )
        self._log([*winner.events, executed, *results])
        return results

    def _run(self, name: str, tracker: DialogueStateTracker) -> list[Event]:
        if calls := self._effects.get(name):
            return copy.deepcopy(calls.pop(0) if len(calls) > 1 else calls[0])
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
