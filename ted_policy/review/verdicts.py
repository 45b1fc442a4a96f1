"""Whether the present model still goes wrong where a conversation did."""

from __future__ import annotations

from typing import Sequence

from rasa.shared.core.events import ActiveLoop, Event
from rasa.shared.core.trackers import DialogueStateTracker

from ted_policy.conversations.conversation import EventDict
from ted_policy.evaluation.models import TrainedModel
from ted_policy.evaluation.replay import advance, decide
from ted_policy.evaluation.scoring import Step
from ted_policy.review import signs
from ted_policy.review.replaying import action_of
from ted_policy.stories.states import LISTEN

_SET_BY_PREDICTION = ("entities", "user_featurization", "loop_interrupted")


def decide_again(model: TrainedModel, events: Sequence[EventDict]) -> Step:
    """The model's choice in the place of the last event, which is an action."""
    *history, action = events
    while history[-1]["event"] in _SET_BY_PREDICTION:
        history.pop()
    tracker = DialogueStateTracker("review", model.domain.slots)
    for event in map(Event.from_parameters, history):
        is_gone = (
            isinstance(event, ActiveLoop) and event.name not in model.domain.action_names_or_texts
        )
        advance(tracker, ActiveLoop(None) if is_gone else event)
    return decide(model, tracker, action_of(action)).step


def still_fails(kind: str, step: Step) -> bool:
    if kind == signs.GUESS:
        return True  # it was found on the present stories
    is_unsure = step.learned is not None and step.learned.confidence < signs.SURE_ACTION
    is_same = step.predicted == step.expected and kind != signs.UNSURE
    is_silent = step.predicted == LISTEN and kind == signs.FALLBACK
    if kind in (signs.SILENCE, signs.CUT_SHORT) and step.guard and not step.abstained:
        is_same = False  # a story now says that the turn ends here
    return bool(step.fell_back or step.abstained or is_unsure or is_same or is_silent)
