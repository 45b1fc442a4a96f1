"""Conversations that really took place, as Rasa's HTTP API or an event broker exports them."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any, Iterator, Sequence

from rasa.shared.core.constants import ACTION_SESSION_START_NAME, ACTION_UNLIKELY_INTENT_NAME
from rasa.shared.core.events import (
    ActionExecuted,
    DefinePrevUserUtteredFeaturization,
    EntitiesAdded,
    Event,
    LoopInterrupted,
)
from rasa.shared.core.trackers import DialogueStateTracker
from tqdm import tqdm

from ted_policy.errors import InputError
from ted_policy.evaluation.models import TrainedModel
from ted_policy.evaluation.replay import Moment, action_of, advance, decide
from ted_policy.evaluation.scoring import StoryResult
from ted_policy.support.files import parse_json, read_text

_SUFFIXES = (".json", ".jsonl")

# Rasa logs these before an action, but they are results of predicting it.
_SET_BY_PREDICTION = (DefinePrevUserUtteredFeaturization, EntitiesAdded, LoopInterrupted)


def conversation_files(path: Path) -> list[Path]:
    files = sorted(path.rglob("*")) if path.is_dir() else [path]
    return [file for file in files if file.suffix.lower() in _SUFFIXES and file.is_file()]


def read_conversations(path: Path) -> list[DialogueStateTracker]:
    """A tracker, or several trackers or events, as a JSON list or one on each line.

    The trackers only carry the events. They have no slots, so that any domain can replay them.
    """
    conversations: list[DialogueStateTracker] = []
    by_sender: dict[str, DialogueStateTracker] = {}

    def start(sender: str) -> DialogueStateTracker:
        conversations.append(DialogueStateTracker(sender, [], sender_source=str(path)))
        return conversations[-1]

    for place, record in _records(path):
        if not isinstance(record, dict):
            raise InputError(f"{place}: neither a tracker nor an event.")
        sender = str(record.get("sender_id") or path.stem)
        if "event" in record:
            if sender not in by_sender:
                by_sender[sender] = start(sender)
            by_sender[sender].events.append(_event(record, place))
        elif isinstance(record.get("events"), list):
            start(sender).events.extend(
                _event(event, f"{place}, event {number}")
                for number, event in enumerate(record["events"], 1)
            )
        else:
            raise InputError(
                f"{place}: has no list of 'events'. "
                "Save what GET /conversations/ID/tracker?include_events=ALL returns."
            )
    if not any(conversation.events for conversation in conversations):
        raise InputError(f"{path}: holds no conversation.")
    return conversations


def replay_conversations(
    model: TrainedModel, conversations: Sequence[DialogueStateTracker]
) -> list[StoryResult]:
    return [
        StoryResult(
            conversation.sender_id,
            [moment.step for moment in walk_conversation(model, conversation)],
            conversation.sender_source,
        )
        for conversation in tqdm(conversations, desc="Replaying", disable=None, leave=False)
    ]


def walk_conversation(model: TrainedModel, conversation: DialogueStateTracker) -> Iterator[Moment]:
    """Each action that a policy chose. A step's `expected` is what the bot did, right or not."""
    features = model.precompute([conversation])
    tracker = DialogueStateTracker(conversation.sender_id, model.domain.slots)
    held_back: list[Event] = []
    for event in conversation.events:
        if isinstance(event, _SET_BY_PREDICTION):
            held_back.append(event)
            continue
        if _was_predicted(event, tracker):
            moment = decide(model, tracker, action_of(event), features)
            if moment.step.predicted == ACTION_UNLIKELY_INTENT_NAME:
                warned = tracker.copy()
                warned.update(ActionExecuted(ACTION_UNLIKELY_INTENT_NAME))
                moment = decide(model, warned, action_of(event), features)
            yield moment
        for passed in [*held_back, event]:
            advance(tracker, passed)
        held_back.clear()


def _was_predicted(event: Event, tracker: DialogueStateTracker) -> bool:
    if not isinstance(event, ActionExecuted):
        return False
    if event.action_name in (ACTION_SESSION_START_NAME, ACTION_UNLIKELY_INTENT_NAME):
        return False
    return tracker.followup_action != event.action_name


def _records(path: Path) -> list[tuple[str, Any]]:
    text = read_text(path)
    lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    if len(lines) > 1 and _is_json(lines[0][1]):
        return [
            (f"{path}, line {number}", _parse_line(line, number, path)) for number, line in lines
        ]
    document = parse_json(text, str(path))
    if isinstance(document, list):
        return [(f"{path}, item {number}", item) for number, item in enumerate(document, 1)]
    return [(str(path), document)]


def _parse_line(line: str, number: int, path: Path) -> Any:
    # Padded, a bad line is reported under its number in the file.
    return parse_json(line if _is_json(line) else "\n" * (number - 1) + line, str(path))


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True


def _event(record: Any, place: str) -> Event:
    try:
        event = Event.from_parameters(record)
    except Exception as error:  # each event class fails in its own way
        raise InputError(f"{place}: not a Rasa event: {error}") from None
    if event is None:
        raise InputError(f"{place}: not a Rasa event: it has no 'event' key.")
    return event
