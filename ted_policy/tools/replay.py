"""Replays a conversation through a model, by the rules of `rasa test core`.

The model never sees its own choices: after each step, the conversation's action joins the history.
`simulate` has the other loop, in which the bot's action does.
"""

from __future__ import annotations

from dataclasses import replace
from itertools import takewhile
from typing import Any, Hashable, Iterator, NamedTuple, Sequence

from rasa.shared.core.constants import (
    ACTION_DEFAULT_FALLBACK_NAME,
    ACTION_UNLIKELY_INTENT_NAME,
    RULE_ONLY_SLOTS,
)
from rasa.shared.core.domain import Domain
from rasa.shared.core.events import (
    ActionExecuted,
    ActiveLoop,
    DefinePrevUserUtteredFeaturization,
    EntitiesAdded,
    Event,
    LoopInterrupted,
    SlotSet,
    UserUttered,
)
from rasa.shared.core.trackers import DialogueStateTracker
from tqdm import tqdm

from ted_policy.rasa_io.applied import action_of, event_identity
from ted_policy.rasa_io.archives import TrainedModel
from ted_policy.rasa_io.replay_tracker import ReplayTracker
from ted_policy.rasa_io.testing_stories import event_places
from ted_policy.stories.states import APOLOGY
from ted_policy.tools.results import Choice, StepResult, StoryResult
from ted_policy.tools.stepping import (
    CIRCUIT_BREAKER,
    Moment,
    action_limit,
    actions_this_turn,
    advance,
    as_scored,
    decide_recorded,
    decide_step,
    latest_input,
)
from ted_policy.tools.stores.conversation import Conversation
from ted_policy.tools.stores.events import as_event

# Rasa logs these before an action, but they are results of predicting it.
SET_BY_PREDICTION = (DefinePrevUserUtteredFeaturization, EntitiesAdded, LoopInterrupted)


class CachedStep(NamedTuple):
    """A decided step, as a `ReplayCache` keeps it."""

    step: StepResult
    events: Sequence[Event]  # those that deciding it added to the history, such as a rejection
    dependencies: Any = None  # by which a subclass tells whether the step still holds


class ReplayCache:
    """Decides each step once, however many stories start alike through `or` and checkpoints."""

    def __init__(self, model: TrainedModel, features: Any = None) -> None:
        self.model, self.features = model, features
        self.steps: dict[int, CachedStep] = {}  # by a hash of the conversation and the action

    def replay(self, story: DialogueStateTracker) -> list[StepResult]:
        return [moment.step for moment in replay(self.model, story, self.features, cache=self)]

    def recall(self, conversation: int) -> CachedStep | None:
        """Return the step at the end of the conversation with this hash, if it is known."""
        return self.steps.get(conversation)

    def decide(self, tracker: DialogueStateTracker, event: ActionExecuted) -> CachedStep:
        before = len(tracker.events)
        step = decide_step(self.model, tracker, event, self.features).step
        return CachedStep(step, list(tracker.events)[before:])

    def identity(self, event: Event) -> Hashable:
        """Return what stands for the event in the hash of a conversation."""
        return event_identity(event)


def replay(
    model: TrainedModel,
    conversation: DialogueStateTracker,
    features: Any = None,
    is_recorded: bool = False,
    cache: ReplayCache | None = None,
) -> Iterator[Moment]:
    """Yield the model's choice at each action of a story, or of a conversation that took place.

    A step's `expected` is the conversation's own action, and that is what joins the history.
    With a cache, a moment has only its step, and its tracker may lag behind.
    """
    features = features or model.precompute([conversation])
    tracker = ReplayTracker(conversation.sender_id, model.domain.slots)
    unread: list[Event] = []  # the tracker catches up only when a step has to be decided
    key = 0
    for position, event in enumerate(conversation.events):
        key = hash((key, cache.identity(event))) if cache else 0
        if not (position and isinstance(event, ActionExecuted)):
            unread.append(event)
            continue
        known = cache.recall(key) if cache else None
        if not known:
            unread = catch_up(tracker, unread, model.domain)
        if cache:
            unread += known.events if known else ()
            known = cache.steps[key] = known or cache.decide(tracker, event)
            moment: Moment | None = Moment(known.step, tracker)
            key = hash((key, known.step.expected, *map(type, known.events)))
        else:
            moment = (decide_recorded if is_recorded else decide_step)(
                model, tracker, event, features
            )
        if moment:
            yield replace(moment, position=position)
        unread.append(as_scored(event, moment.step) if moment else event)


def replay_conversation(model: TrainedModel, conversation: DialogueStateTracker) -> StoryResult:
    """Return the model's choices in a conversation that took place."""
    steps = [moment.step for moment in replay(model, conversation, is_recorded=True)]
    return StoryResult(conversation.sender_id, steps, conversation.sender_source)


def catch_up(tracker: DialogueStateTracker, events: Sequence[Event], domain: Domain) -> list[Event]:
    """Give the tracker the events, but for any at the end that a prediction added. Return those."""
    held_back = list(takewhile(lambda e: isinstance(e, SET_BY_PREDICTION), reversed(events)))
    for event in events[: len(events) - len(held_back)]:
        # The rules would try to run a form that only another domain has.
        is_foreign = (
            isinstance(event, ActiveLoop) and event.name not in domain.action_names_or_texts
        )
        advance(tracker, ActiveLoop(None) if is_foreign else event)
    return held_back[::-1]


def replay_stories(
    model: TrainedModel, stories: Sequence[DialogueStateTracker]
) -> list[StoryResult]:
    """Return the model's choices in each story.

    One of our policies, alone, scores whole stories in batches. The rest goes step by step.
    """
    features = model.precompute(stories)
    batch = [index for index, story in enumerate(stories) if _suits_a_batch(model, story)]
    steps = dict(zip(batch, _replay_batch(model, [stories[index] for index in batch], features)))
    rest = [index for index in range(len(stories)) if index not in steps]
    known = ReplayCache(model, features)
    for index in tqdm(rest, desc="Replaying", unit="story", disable=None, leave=False):
        steps[index] = known.replay(stories[index])
    return [story_result(story, steps[index]) for index, story in enumerate(stories)]


def _suits_a_batch(model: TrainedModel, story: DialogueStateTracker) -> bool:
    """Return whether each step's history is the story up to it: no forms, rewinds or warnings."""
    if len(model.policies) != 1 or not hasattr(model.policies[0].policy, "decide_stories"):
        return False
    if model.policies[0].policy.settings.requires:  # it reads slots that states may lack
        return False
    rule_only_slots = model.rule_only_data.get(RULE_ONLY_SLOTS, ())

    def is_plain(event: Event) -> bool:
        if isinstance(event, ActionExecuted):
            name = event.action_name or ""
            return not (event.unpredictable or name == ACTION_UNLIKELY_INTENT_NAME or "/" in name)
        if isinstance(event, SlotSet):
            return event.key not in rule_only_slots
        if isinstance(event, UserUttered):  # not one that could count as text or as an intent
            return not (model.featurize_text and event.text and event.intent_name)
        return False

    first, *rest = story.events
    return isinstance(first, ActionExecuted) and all(map(is_plain, rest))


def _replay_batch(
    model: TrainedModel, stories: Sequence[DialogueStateTracker], features: Any
) -> Iterator[list[StepResult]]:
    if not stories:
        return
    loaded = model.policies[0]
    for story, decisions in zip(
        stories, loaded.policy.decide_stories(stories, model.domain, features)
    ):
        events = list(story.events)
        positions = [i for i, event in enumerate(events) if i and isinstance(event, ActionExecuted)]
        steps = []
        for position, decision in zip(positions, decisions[len(decisions) - len(positions) :]):
            history = events[:position]
            message = next((e for e in reversed(history) if isinstance(e, UserUttered)), None)
            step = StepResult(action_of(events[position]), CIRCUIT_BREAKER, 0.0)
            if actions_this_turn(history) < action_limit():
                choice = Choice(decision.action, float(decision.confidence))
                apologises = bool(decision.abstained) and choice.action == APOLOGY
                fell_back = apologises or choice.action == ACTION_DEFAULT_FALLBACK_NAME
                step = StepResult(
                    step.expected, choice.action, choice.confidence, loaded.name, fell_back
                )
                step = replace(
                    step, learned=choice, abstained=decision.abstained, guard=decision.guard
                )
            steps.append(replace(step, after=latest_input(message)))
        yield steps


def as_tracker(conversation: Conversation) -> DialogueStateTracker:
    """Return a tracker that only carries the events.

    It has no slots, so any domain can replay it.
    """
    tracker = DialogueStateTracker(conversation.sender, [], sender_source=conversation.source)
    tracker.events.extend(map(as_event, conversation.events))
    return tracker


def story_result(story: DialogueStateTracker, steps: Sequence[StepResult]) -> StoryResult:
    """Return the story's result, with the file and line of each of its steps."""
    places = [
        place
        for position, (event, place) in enumerate(zip(story.events, event_places(story)))
        if position and isinstance(event, ActionExecuted)
    ]
    return StoryResult(story.sender_id, steps, story.sender_source or "", places)
