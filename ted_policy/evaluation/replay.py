"""Stepping a model through stories, by the rules of `rasa test core`.

The model never sees its own choices: after each step, the story's action joins the history.
"""

from __future__ import annotations

from dataclasses import replace
from typing import Any, Iterator, Sequence

from rasa.shared.core.constants import (
    ACTION_DEFAULT_FALLBACK_NAME,
    ACTION_UNLIKELY_INTENT_NAME,
    RULE_ONLY_SLOTS,
)
from rasa.shared.core.events import (
    ActionExecuted,
    Event,
    SlotSet,
    UserUttered,
)
from rasa.shared.core.trackers import DialogueStateTracker
from tqdm import tqdm

from ted_policy.evaluation.known_steps import KnownSteps
from ted_policy.evaluation.models import TrainedModel
from ted_policy.evaluation.scoring import Choice, Step, StoryResult
from ted_policy.evaluation.stepping import (
    CIRCUIT_BREAKER,
    Moment,
    action_limit,
    action_of,
    actions_this_turn,
    advance,
    as_scored,
    decide_step,
    latest_input,
)
from ted_policy.evaluation.stories import story_result
from ted_policy.importing.replaying import ReplayTracker
from ted_policy.stories.states import APOLOGY


def replay_stories(
    model: TrainedModel, stories: Sequence[DialogueStateTracker]
) -> list[StoryResult]:
    """One of our policies, alone, scores whole stories in batches. The rest goes step by step."""
    features = model.precompute(stories)
    batch = [index for index, story in enumerate(stories) if _suits_a_batch(model, story)]
    steps = dict(zip(batch, _replay_batch(model, [stories[index] for index in batch], features)))
    rest = [index for index in range(len(stories)) if index not in steps]
    known = KnownSteps(model, features)
    for index in tqdm(rest, desc="Replaying", unit="story", disable=None, leave=False):
        steps[index] = known.replay(stories[index])
    return [story_result(story, steps[index]) for index, story in enumerate(stories)]


def walk_story(
    model: TrainedModel, story: DialogueStateTracker, precomputations: Any = None
) -> Iterator[Moment]:
    """Each action of a written story but an opening one, which nothing could predict."""
    features = precomputations or model.precompute([story])
    tracker = ReplayTracker(story.sender_id, model.domain.slots)
    for position, event in enumerate(story.events):
        if position and isinstance(event, ActionExecuted):
            moment = decide_step(model, tracker, event, features)
            yield replace(moment, position=position)
            event = as_scored(event, moment.step)
        advance(tracker, event)


def _suits_a_batch(model: TrainedModel, story: DialogueStateTracker) -> bool:
    """Whether each step's history is simply the story up to it: no forms, rewinds or warnings."""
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
            if actions_this_turn(history) < action_limit():
                choice = Choice(decision.action, float(decision.confidence))
                apologises = bool(decision.abstained) and choice.action == APOLOGY
                fell_back = apologises or choice.action == ACTION_DEFAULT_FALLBACK_NAME
                step = Step(step.expected, choice.action, choice.confidence, loaded.name, fell_back)
                step = replace(
                    step, learned=choice, abstained=decision.abstained, guard=decision.guard
                )
            steps.append(replace(step, after=latest_input(message)))
        yield steps
