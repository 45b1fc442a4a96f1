"""What the policies need from Rasa's training trackers, live trackers and domains."""

from __future__ import annotations

from typing import Any, Iterable, Iterator, Mapping, Sequence

from rasa.core.policies.rule_policy import RulePolicy
from rasa.engine.graph import GraphSchema
from rasa.shared.core import constants
from rasa.shared.core.domain import Domain
from rasa.shared.core.events import (
    ActionExecuted,
    ActionExecutionRejected,
    BotUttered,
    UserUttered,
)
from rasa.shared.core.trackers import DialogueStateTracker

from ted_policy.features.entity_tagger import UserText
from ted_policy.features.text import NluFeatures
from ted_policy.importing.action_kinds import read_action_kinds
from ted_policy.importing.trackers import read_rules, read_stories
from ted_policy.next_action.decision import TurnContext
from ted_policy.next_action.training.train import TrainingData
from ted_policy.stories.states import LISTEN

MAX_GLUED_STORIES = 200


def read_training_data(
    trackers: Sequence[DialogueStateTracker],
    domain: Domain,
    nlu: NluFeatures,
    responses: Mapping[str, Any] | None = None,
) -> TrainingData:
    rules = [tracker for tracker in trackers if tracker.is_rule_tracker]
    stories = [tracker for tracker in trackers if not tracker.is_rule_tracker]
    written = [tracker for tracker in stories if not getattr(tracker, "is_augmented", False)]
    glued = [tracker for tracker in stories if getattr(tracker, "is_augmented", False)]
    glued = glued[:: len(glued) // MAX_GLUED_STORIES + 1]
    messages = {(m.text, m.prompt, len(m.entities)): m for m in _text_messages(written)}
    return TrainingData(
        stories=[story for story in read_stories(written, domain) if any(story.labels)],
        glued=read_stories(glued, domain),
        bot_texts=domain.action_texts,
        messages=[messages[key] for key in sorted(messages)],
        rules=read_rules(rules, domain),
        kinds=read_action_kinds(domain, responses),
        nlu=nlu,
    )


def read_turn_context(tracker: DialogueStateTracker, threshold: float) -> TurnContext:
    has_acted = has_spoken = False
    for event in reversed(tracker.events):
        if isinstance(event, UserUttered):
            break
        if (
            isinstance(event, ActionExecuted)
            and event.action_name != constants.ACTION_UNLIKELY_INTENT_NAME
        ):
            has_acted = has_acted or event.action_name != LISTEN
            has_spoken = has_spoken or is_utterance(event.action_name)
        has_spoken = has_spoken or isinstance(event, BotUttered)
    rejected, has_own_words = None, False
    for event in reversed(tracker.events):
        if isinstance(event, ActionExecutionRejected):
            rejected = event.action_name
            break
        if isinstance(event, ActionExecuted):
            has_own_words = has_own_words and not is_utterance(event.action_name)
            break
        has_own_words = has_own_words or isinstance(event, BotUttered)
    return TurnContext(rejected, has_acted, has_spoken, threshold, has_own_words)


def latest_text(tracker: DialogueStateTracker) -> str:
    return (tracker.latest_message.text if tracker.latest_message else None) or ""


def is_utterance(action_name: str | None) -> bool:
    """A `bot:` text has no name."""
    return not action_name or action_name.startswith("utter_")


def read_fallback_threshold(schema: GraphSchema) -> float:
    """That of the `RulePolicy` beside ours, or else Rasa's default."""
    configs = [node.config for node in schema.nodes.values() if issubclass(node.uses, RulePolicy)]
    key = "core_fallback_threshold"
    return float({**RulePolicy.get_default_config(), **(configs[0] if configs else {})}[key])


def _text_messages(trackers: Iterable[DialogueStateTracker]) -> Iterator[UserText]:
    for tracker in trackers:
        prompt = ""
        for event in tracker.events:
            if isinstance(event, ActionExecuted) and event.action_name != LISTEN:
                prompt = event.action_name or event.action_text
            elif isinstance(event, UserUttered) and event.text and not event.intent_name:
                marked = [e for e in event.entities if e.get("start") is not None and "end" in e]
                yield UserText(event.text, prompt, marked)
