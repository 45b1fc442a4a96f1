"""Stepping a model through stories, by the rules of `rasa test core`.

The model never sees its own choices: after each step, the story's action joins the history.
"""

from __future__ import annotations

import copy
import os
from dataclasses import dataclass, replace
from typing import Any, Iterator, Sequence

from rasa.core.policies.policy import PolicyPrediction
from rasa.shared.core.constants import (
    ACTION_DEFAULT_FALLBACK_NAME,
    ACTION_LISTEN_NAME,
    ACTION_SESSION_START_NAME,
    ACTION_UNLIKELY_INTENT_NAME,
    FOLLOWUP_ACTION,
    RULE_ONLY_SLOTS,
)
from rasa.shared.core.events import (
    ActionExecuted,
    ActionExecutionRejected,
    Event,
    SlotSet,
    UserUttered,
)
from rasa.shared.core.trackers import DialogueStateTracker
from tqdm import tqdm

from ted_policy.evaluation.models import TrainedModel, is_learned_actor, is_rules
from ted_policy.evaluation.scoring import Choice, Step, StoryResult

CIRCUIT_BREAKER = "circuit breaker tripped"  # Rasa's words for too many actions in one turn


@dataclass(frozen=True)
class Moment:
    """A step with what led to it. `tracker` moves on when the next moment is asked for."""

    step: Step
    tracker: DialogueStateTracker
    predictions: Sequence[PolicyPrediction] = ()  # of `model.policies`; empty if none was asked


def replay_stories(
    model: TrainedModel, stories: Sequence[DialogueStateTracker]
) -> list[StoryResult]:
    """One of our policies, alone, scores whole stories in batches. The rest goes step by step."""
    features = model.precompute(stories)
    batch = [index for index, story in enumerate(stories) if _suits_a_batch(model, story)]
    steps = dict(zip(batch, _replay_batch(model, [stories[index] for index in batch], features)))
    rest = [index for index in range(len(stories)) if index not in steps]
    for index in tqdm(rest, desc="Replaying", unit="story", disable=None, leave=False):
        steps[index] = [moment.step for moment in walk_story(model, stories[index], features)]
    return [
        StoryResult(story.sender_id, steps[index], story.sender_source or "")
        for index, story in enumerate(stories)
    ]


def walk_story(
    model: TrainedModel, story: DialogueStateTracker, precomputations: Any = None
) -> Iterator[Moment]:
    """Each action of a written story but an opening one, which nothing could predict."""
    features = precomputations or model.precompute([story])
    tracker = DialogueStateTracker(story.sender_id, model.domain.slots)
    for position, event in enumerate(story.events):
        if position and isinstance(event, ActionExecuted):
            expected = action_of(event)
            moment = decide_as_if_forms_ran(model, tracker, expected, features)
            if moment.step.predicted == ACTION_UNLIKELY_INTENT_NAME != expected:
                # Only a warning: the bot goes on to choose its real action.
                tracker.update(ActionExecuted(ACTION_UNLIKELY_INTENT_NAME))
                moment = decide_as_if_forms_ran(model, tracker, expected, features)
            yield moment
        advance(tracker, event)


def decide(
    model: TrainedModel, tracker: DialogueStateTracker, expected: str, precomputations: Any = None
) -> Moment:
    """What Rasa would run next."""
    after = _latest_input(tracker.latest_message)
    if _actions_this_turn(tracker.events) >= _action_limit():
        return Moment(Step(expected, CIRCUIT_BREAKER, 0.0, after=after), tracker)
    if tracker.followup_action in model.domain.action_names_or_texts:
        followup = Step(expected, tracker.followup_action, policy=FOLLOWUP_ACTION, after=after)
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
    step = Step(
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
    return Moment(step, tracker, predictions)


def action_of(event: ActionExecuted) -> str:
    return event.action_name or event.action_text


def advance(tracker: DialogueStateTracker, event: Event) -> None:
    if isinstance(event, SlotSet) and event.key not in tracker.slots:
        return  # of another domain
    # Later events edit a user's message in place, which must not reach the next replay.
    tracker.update(copy.deepcopy(event) if isinstance(event, UserUttered) else event)


def decide_as_if_forms_ran(
    model: TrainedModel, tracker: DialogueStateTracker, expected: str, features: Any
) -> Moment:
    """No form runs here, so where the story leaves one, it must have rejected the message."""
    moment = decide(model, tracker, expected, features)
    form = tracker.active_loop_name
    if moment.step.predicted == form != expected and form in model.domain.form_names:
        tracker.update(ActionExecutionRejected(form))
        return decide(model, tracker, expected, features)
    return moment


def _suits_a_batch(model: TrainedModel, story: DialogueStateTracker) -> bool:
    """Whether each step's history is simply the story up to it: no forms, rewinds or warnings."""
    if len(model.policies) != 1 or not hasattr(model.policies[0].policy, "decide_stories"):
        return False
    rule_only_slots = model.rule_only_data.get(RULE_ONLY_SLOTS, ())

    def is_plain(event: Event) -> bool:
        if isinstance(event, ActionExecuted):
            return not event.unpredictable and event.action_name != ACTION_UNLIKELY_INTENT_NAME
        if isinstance(event, SlotSet):
            return event.key not in rule_only_slots
        if isinstance(event, UserUttered):  # not one that could count as text or as an intent
            return not (model.featurize_text and event.text and event.intent_name)
        return False

    first, *rest = story.events
    return isinstance(first, ActionExecuted) and all(map(is_plain, rest))


def _replay_batch(
    model: TrainedModel, stories: Sequence[DialogueStateTracker], features: Any
) -> Iterator[list[Step]]:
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
            step = Step(action_of(events[position]), CIRCUIT_BREAKER, 0.0)
            if _actions_this_turn(history) < _action_limit():
                choice = Choice(decision.action, float(decision.confidence))
                fell_back = choice.action == ACTION_DEFAULT_FALLBACK_NAME
                step = Step(step.expected, choice.action, choice.confidence, loaded.name, fell_back)
                step = replace(
                    step, learned=choice, abstained=decision.abstained, guard=decision.guard
                )
            steps.append(replace(step, after=_latest_input(message)))
        yield steps


def _choice(model: TrainedModel, prediction: PolicyPrediction) -> Choice:
    action = model.domain.action_names_or_texts[prediction.max_confidence_index]
    return Choice(action, float(prediction.max_confidence))


def _fallback_offer(config: dict[str, Any]) -> Choice:
    return Choice(config["core_fallback_action_name"], config["core_fallback_threshold"])


def _latest_input(message: UserUttered | None) -> str:
    return (message.intent_name or message.text or "") if message else ""


def _actions_this_turn(events: Sequence[Event]) -> int:
    count = 0
    for event in reversed(events):
        if isinstance(event, ActionExecuted):
            if event.action_name in (ACTION_LISTEN_NAME, ACTION_SESSION_START_NAME):
                break
            count += 1
    return count


def _action_limit() -> int:
    return int(os.environ.get("MAX_NUMBER_OF_PREDICTIONS", "10"))
