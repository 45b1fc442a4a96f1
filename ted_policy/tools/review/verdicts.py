"""Whether the present model still goes wrong where a conversation did."""

from __future__ import annotations

from typing import Sequence

from rasa.shared.core.events import ActiveLoop, Event
from rasa.shared.core.trackers import DialogueStateTracker

from ted_policy.rasa_io.archives import TrainedModel
from ted_policy.stories.states import LISTEN
from ted_policy.tools.results import StepResult
from ted_policy.tools.review import sign_kinds, signs
from ted_policy.tools.review.gaps import Way
from ted_policy.tools.review.known import KnownBot
from ted_policy.tools.review.replaying import Featurizer, SessionReplay, action_of
from ted_policy.tools.stepping import advance, decide
from ted_policy.tools.stores.conversation import EventDict

_SET_BY_PREDICTION = ("entities", "user_featurization", "loop_interrupted")


def replayed(bot: KnownBot, way: Way) -> SessionReplay:
    """The example, up to the decision that went wrong."""
    return SessionReplay(bot, Featurizer(bot.domain)).take_all(way.session[: way.position])


def decide_again(model: TrainedModel, events: Sequence[EventDict]) -> StepResult:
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


def still_fails(bot: KnownBot, way: Way, step: StepResult) -> bool:
    if step.fell_back or step.abstained:
        return True
    replay = replayed(bot, way)
    if way.kind == sign_kinds.GUESS:
        return bool(bot.guesses.why(replay.beat.sets, replay.situation, step.predicted))
    if step.learned and signs.is_unsure(bot, replay.situation, step.learned.confidence):
        return True
    if step.predicted == LISTEN and way.kind in (sign_kinds.FALLBACK, sign_kinds.SILENCE):
        return not bot.shows(replay.beat.state.cue, LISTEN)
    return step.predicted == step.expected and way.kind not in (
        sign_kinds.UNSURE,
        sign_kinds.CUT_SHORT,
    )
