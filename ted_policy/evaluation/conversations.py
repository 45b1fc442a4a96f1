"""Stepping a model through conversations that really took place."""

from __future__ import annotations

from dataclasses import replace
from typing import Iterator

from rasa.shared.core.constants import ACTION_SESSION_START_NAME, ACTION_UNLIKELY_INTENT_NAME
from rasa.shared.core.events import (
    ActionExecuted,
    ActiveLoop,
    DefinePrevUserUtteredFeaturization,
    EntitiesAdded,
    Event,
    LoopInterrupted,
    SessionStarted,
)
from rasa.shared.core.trackers import DialogueStateTracker

from ted_policy.conversations.conversation import Conversation
from ted_policy.evaluation.models import TrainedModel
from ted_policy.evaluation.scoring import StoryResult
from ted_policy.evaluation.stepping import Moment, action_of, advance, decide
from ted_policy.importing.replaying import ReplayTracker

# Rasa logs these before an action, but they are results of predicting it.
_SET_BY_PREDICTION = (DefinePrevUserUtteredFeaturization, EntitiesAdded, LoopInterrupted)


def as_tracker(conversation: Conversation) -> DialogueStateTracker:
    """The tracker only carries the events. It has no slots, so that any domain can replay it."""
    tracker = DialogueStateTracker(conversation.sender, [], sender_source=conversation.source)
    tracker.events.extend(map(Event.from_parameters, conversation.events))
    return tracker


def replay_conversation(model: TrainedModel, conversation: DialogueStateTracker) -> StoryResult:
    steps = [moment.step for moment in walk_conversation(model, conversation)]
    return StoryResult(conversation.sender_id, steps, conversation.sender_source)


def walk_conversation(model: TrainedModel, conversation: DialogueStateTracker) -> Iterator[Moment]:
    """Each action that a policy chose. A step's `expected` is what the bot did, right or not."""
    features = model.precompute([conversation])
    tracker = ReplayTracker(conversation.sender_id, model.domain.slots)
    held_back: list[Event] = []
    for position, event in enumerate(conversation.events):
        if isinstance(event, _SET_BY_PREDICTION):
            held_back.append(event)
            continue
        if isinstance(event, SessionStarted):  # as a store does; it keeps a long history cheap
            tracker = ReplayTracker(conversation.sender_id, model.domain.slots)
        if isinstance(event, ActiveLoop) and event.name not in model.domain.action_names_or_texts:
            event = ActiveLoop(None)  # a form of another domain, which the rules would try to run
        if _was_predicted(event, tracker):
            moment = decide(model, tracker, action_of(event), features)
            if moment.step.predicted == ACTION_UNLIKELY_INTENT_NAME:
                warned = tracker.copy()
                warned.update(ActionExecuted(ACTION_UNLIKELY_INTENT_NAME))
                moment = decide(model, warned, action_of(event), features)
            yield replace(moment, position=position)
        for passed in [*held_back, event]:
            advance(tracker, passed)
        held_back.clear()


def _was_predicted(event: Event, tracker: DialogueStateTracker) -> bool:
    if not isinstance(event, ActionExecuted):
        return False
    if event.action_name in (ACTION_SESSION_START_NAME, ACTION_UNLIKELY_INTENT_NAME):
        return False
    return tracker.followup_action != event.action_name
