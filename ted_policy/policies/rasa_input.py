"""What the policies need from Rasa's training trackers, live trackers and domains."""

from __future__ import annotations

import re
from typing import Iterable, Iterator, Sequence

from rasa.shared.core.constants import ACTION_UNLIKELY_INTENT_NAME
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
from ted_policy.next_action.decision import TurnContext
from ted_policy.next_action.training.train import TrainingData
from ted_policy.policies.trackers import read_stories
from ted_policy.stories.states import LISTEN

MAX_GLUED_STORIES = 200

_QUESTION_MARK = re.compile("[?？¿؟]")
_ASKING_NAME = re.compile(r"(^|_)ask(_|$)")  # Rasa's own convention, as in `utter_ask_city`


def read_training_data(
    trackers: Sequence[DialogueStateTracker], domain: Domain, nlu: NluFeatures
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
        rule_intents={
            event.intent_name
            for tracker in rules
            for event in tracker.events
            if isinstance(event, UserUttered) and event.intent_name
        },
        nlu=nlu,
    )


def read_turn_context(tracker: DialogueStateTracker, domain: Domain) -> TurnContext:
    has_acted = has_spoken = False
    for event in reversed(tracker.events):
        if isinstance(event, UserUttered):
            break
        if isinstance(event, ActionExecuted) and event.action_name != ACTION_UNLIKELY_INTENT_NAME:
            has_acted = has_acted or event.action_name != LISTEN
            has_spoken = has_spoken or is_utterance(event.action_name)
        has_spoken = has_spoken or isinstance(event, BotUttered)
    last = tracker.events[-1] if tracker.events else None
    rejected = last.action_name if isinstance(last, ActionExecutionRejected) else None
    return TurnContext(lambda action: asks(action, domain), rejected, has_acted, has_spoken)


def latest_text(tracker: DialogueStateTracker) -> str:
    return (tracker.latest_message.text if tracker.latest_message else None) or ""


def is_utterance(action_name: str | None) -> bool:
    """A `bot:` text has no name."""
    return not action_name or action_name.startswith("utter_")


def asks(action: str, domain: Domain) -> bool | None:
    """Whether an action asks the user something, going by its name and its responses."""
    if _ASKING_NAME.search(action) or action in domain.form_names or _QUESTION_MARK.search(action):
        return True
    if action not in domain.responses:
        return None
    if _has_question(domain.responses[action]):
        return True
    # Texts without a single question among them are placeholders, and tell nothing.
    return False if any(map(_has_question, domain.responses.values())) else None


def _has_question(variants: Iterable[dict]) -> bool:
    return any(v.get("buttons") or _QUESTION_MARK.search(str(v.get("text"))) for v in variants)


def _text_messages(trackers: Iterable[DialogueStateTracker]) -> Iterator[UserText]:
    for tracker in trackers:
        prompt = ""
        for event in tracker.events:
            if isinstance(event, ActionExecuted) and event.action_name != LISTEN:
                prompt = event.action_name or event.action_text
            elif isinstance(event, UserUttered) and event.text and not event.intent_name:
                marked = [e for e in event.entities if e.get("start") is not None and "end" in e]
                yield UserText(event.text, prompt, marked)
