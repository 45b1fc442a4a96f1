"""One step of a conversation: what Rasa's ensemble would run next."""

from __future__ import annotations

import copy
import os
from dataclasses import dataclass, replace
from typing import Any, Container, Sequence

from rasa.core.policies.policy import PolicyPrediction
from rasa.shared.core.constants import (
    ACTION_DEFAULT_FALLBACK_NAME,
    ACTION_LISTEN_NAME,
    ACTION_SESSION_START_NAME,
    ACTION_UNLIKELY_INTENT_NAME,
    FOLLOWUP_ACTION,
)
from rasa.shared.core.events import (
    ActionExecuted,
    ActionExecutionRejected,
    Event,
    SlotSet,
    UserUttered,
)
from rasa.shared.core.trackers import DialogueStateTracker

from ted_policy.rasa_io.applied import action_of
from ted_policy.rasa_io.archives import TrainedModel, is_learned_actor, is_rules
from ted_policy.stories.states import APOLOGY
from ted_policy.tools.results import Choice, StepResult

CIRCUIT_BREAKER = "circuit breaker tripped"  # Rasa's words for too many actions in one turn


@dataclass(frozen=True)
class Moment:
    """A step with what led to it. `tracker` moves on when the next moment is asked for."""

    step: StepResult
    tracker: DialogueStateTracker
    predictions: Sequence[PolicyPrediction] = ()  # of `model.policies`; empty if none was asked
    winner: PolicyPrediction | None = None  # the ensemble's, with the events that it adds
    position: int = 0  # of its action among the conversation's events


def decide_step(
    model: TrainedModel, tracker: DialogueStateTracker, event: ActionExecuted, features: Any
) -> Moment:
    """Return the model's choice where a story has the action `event`."""
    expected = action_of(event)
    moment = decide_as_if_forms_ran(model, tracker, expected, features)
    if moment.step.predicted == ACTION_UNLIKELY_INTENT_NAME != expected:
        # Only a warning: the bot goes on to choose its real action.
        tracker.update(ActionExecuted(ACTION_UNLIKELY_INTENT_NAME))
        moment = decide_as_if_forms_ran(model, tracker, expected, features)
    # A policy chooses `utter_faq`, and NLU, which does not run here, then picks `utter_faq/hours`.
    base = retrieval_action(event.action_name or "", model.domain.action_names_or_texts)
    if base and moment.step.predicted != expected:
        return replace(moment, step=replace(moment.step, expected=base))
    return moment


def decide_recorded(
    model: TrainedModel, tracker: DialogueStateTracker, event: ActionExecuted, features: Any
) -> Moment | None:
    """Return the model's choice where a real bot ran `event`, or None if no policy chose that."""
    unasked = (ACTION_SESSION_START_NAME, ACTION_UNLIKELY_INTENT_NAME)
    if event.action_name in unasked or action_of(event) == tracker.followup_action:
        return None
    moment = decide(model, tracker, action_of(event), features)
    if moment.step.predicted != ACTION_UNLIKELY_INTENT_NAME:
        return moment
    warned = tracker.copy()
    warned.update(ActionExecuted(ACTION_UNLIKELY_INTENT_NAME))
    return decide(model, warned, action_of(event), features)


def retrieval_action(name: str, actions: Container[str]) -> str | None:
    """Return the retrieval action that sends the response, as `utter_faq` does `utter_faq/hours`.

    Return None for any other name.
    """
    base, slash, _ = name.partition("/")
    return base if slash and base.startswith("utter_") and base in actions else None


def as_scored(event: ActionExecuted, step: StepResult) -> ActionExecuted:
    """Return the story's action as it joins the history: under the name that the step expected."""
    if action_of(event) != step.expected:
        event = copy.copy(event)
        event.action_name = step.expected
    return event


def decide(
    model: TrainedModel, tracker: DialogueStateTracker, expected: str, precomputations: Any = None
) -> Moment:
    """Return the moment at which the model chooses its next action, as Rasa would run it."""
    after = latest_input(tracker.latest_message)
    if actions_this_turn(tracker.events) >= action_limit():
        return Moment(StepResult(expected, CIRCUIT_BREAKER, 0.0, after=after), tracker)
    if tracker.followup_action in model.domain.action_names_or_texts:
        followup = StepResult(
            expected, tracker.followup_action, policy=FOLLOWUP_ACTION, after=after
        )
        return Moment(followup, tracker)

    winner, predictions = model.predict(tracker, precomputations)
    choice = _choice(model, winner)
    learned = [
        prediction
        for loaded, prediction in zip(model.policies, predictions)
        if is_learned_actor(type(loaded.policy))
    ]
    under_threshold = any(
        winner.policy_name == type(rules).__name__ and choice == _fallback_offer(rules.config)
        for rules in model.find(is_rules)
    )
    learned_won = any(winner.policy_name == prediction.policy_name for prediction in learned)
    step = StepResult(
        expected,
        choice.action,
        choice.confidence,
        policy=winner.policy_name,
        fell_back=under_threshold or choice.action == ACTION_DEFAULT_FALLBACK_NAME,
        after=after,
    )
    if learned and (learned_won or under_threshold):
        best = max(learned, key=lambda prediction: prediction.max_confidence)
        lost, guard = map((best.action_metadata or {}).get, ("abstained", "guard"))
        step = replace(step, learned=_choice(model, best), abstained=lost, guard=guard)
        if lost and choice.action == APOLOGY:
            step = replace(step, fell_back=True)
    return Moment(step, tracker, predictions, winner)


def advance(tracker: DialogueStateTracker, event: Event) -> None:
    """Give the tracker an event without altering the event. Skip a slot that the tracker lacks."""
    if isinstance(event, SlotSet) and event.key not in tracker.slots:
        return  # of another domain
    # Later events edit a user's message in place, which must not reach the next replay.
    tracker.update(copy.deepcopy(event) if isinstance(event, UserUttered) else event)


def decide_as_if_forms_ran(
    model: TrainedModel, tracker: DialogueStateTracker, expected: str, features: Any
) -> Moment:
    """Return the model's choice, taking a form that the story leaves to have rejected the message.

    No form runs in a replay, so the rejection has to be inferred.
    """
    moment = decide(model, tracker, expected, features)
    form = tracker.active_loop_name
    if moment.step.predicted == form != expected and form in model.domain.form_names:
        tracker.update(ActionExecutionRejected(form))
        return decide(model, tracker, expected, features)
    return moment


def _choice(model: TrainedModel, prediction: PolicyPrediction) -> Choice:
    action = model.domain.action_names_or_texts[prediction.max_confidence_index]
    return Choice(action, float(prediction.max_confidence))


def _fallback_offer(config: dict[str, Any]) -> Choice:
    return Choice(config["core_fallback_action_name"], config["core_fallback_threshold"])


def latest_input(message: UserUttered | None) -> str:
    """Return the message's intent, or else its text, or else an empty string."""
    return (message.intent_name or message.text or "") if message else ""


def actions_this_turn(events: Sequence[Event]) -> int:
    count = 0
    for event in reversed(events):
        if isinstance(event, ActionExecuted):
            if event.action_name in (ACTION_LISTEN_NAME, ACTION_SESSION_START_NAME):
                break
            count += 1
    return count


def action_limit() -> int:
    """Return the number of actions after which Rasa ends a turn."""
    return int(os.environ.get("MAX_NUMBER_OF_PREDICTIONS", "10"))
