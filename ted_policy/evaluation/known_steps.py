"""Deciding each step once, however many stories share the conversation that leads to it."""

from __future__ import annotations

from typing import Any, Hashable, NamedTuple, Sequence

from rasa.shared.core.constants import IS_EXTERNAL
from rasa.shared.core.events import ActionExecuted, Event, UserUttered
from rasa.shared.core.trackers import DialogueStateTracker

from ted_policy.evaluation.models import TrainedModel
from ted_policy.evaluation.scoring import Step
from ted_policy.evaluation.stepping import advance, as_scored, decide_step
from ted_policy.importing.replaying import ReplayTracker


class KnownStep(NamedTuple):
    step: Step
    events: Sequence[Event]  # those that deciding it added to the history, such as a rejection
    grounds: Any = None  # for a subclass, to tell whether it still holds


class KnownSteps:
    """`or` and checkpoints make many stories that start alike."""

    def __init__(self, model: TrainedModel, features: Any = None) -> None:
        self.model, self.features = model, features
        self.steps: dict[int, KnownStep] = {}  # by a hash of the conversation and the action

    def replay(self, story: DialogueStateTracker) -> list[Step]:
        steps: list[Step] = []
        tracker, conversation = None, 0
        waiting: list[Event] = []  # the tracker catches up only when a step is new
        for position, event in enumerate(story.events):
            conversation = hash((conversation, self.identity(event)))
            if position and isinstance(event, ActionExecuted):
                known = self.steps.get(conversation) or self.recall(conversation)
                if known:
                    waiting += known.events
                else:
                    if tracker is None:
                        tracker = ReplayTracker(story.sender_id, self.model.domain.slots)
                    for passed in waiting:
                        advance(tracker, passed)
                    waiting.clear()
                    known = self.decide(tracker, event)
                self.steps[conversation] = known
                steps.append(known.step)
                event = as_scored(event, known.step)
                conversation = hash((conversation, event.action_name, *map(type, known.events)))
            waiting.append(event)
        return steps

    def decide(self, tracker: DialogueStateTracker, event: ActionExecuted) -> KnownStep:
        before = len(tracker.events)
        step = decide_step(self.model, tracker, event, self.features).step
        return KnownStep(step, list(tracker.events)[before:])

    def recall(self, conversation: int) -> KnownStep | None:
        """A step that is known from elsewhere."""
        return None

    def identity(self, event: Event) -> Hashable:
        return event_identity(event)


def event_identity(event: Event) -> Hashable:
    """All that a policy can see of an event."""
    if isinstance(event, UserUttered):
        is_external = bool(event.metadata.get(IS_EXTERNAL))
        return event.intent_name, event.text, repr(event.entities), is_external
    return event.type_name, event.as_story_string()
