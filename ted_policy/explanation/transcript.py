"""A conversation as numbered lines, and the line behind each state that a policy sees."""

from __future__ import annotations

import copy
import json
from typing import Sequence

from rasa.shared.core.events import (
    ActionExecuted,
    ActiveLoop,
    BotUttered,
    Event,
    SlotSet,
    UserUttered,
)
from rasa.shared.core.trackers import DialogueStateTracker

from ted_policy.evaluation.replay import action_of
from ted_policy.explanation.report import Line
from ted_policy.stories.states import LISTEN, State


class Transcript:
    """Replay `self.tracker`: its actions are known again by their identity."""

    def __init__(self, conversation: DialogueStateTracker) -> None:
        self.tracker = DialogueStateTracker(conversation.sender_id, [])
        # Stories share event objects, and one that loops holds the same object twice.
        self.tracker.events.extend(map(copy.copy, conversation.events))
        self.lines: list[Line] = []
        self._numbers: dict[int, int] = {}
        self._decided = -1
        for event in self.tracker.events:
            self._add(event)

    def next_decision(self, so_far: DialogueStateTracker, action: str) -> int:
        """The line of the `action` that follows `so_far`. Call it for each step in turn."""
        passed = (self._numbers.get(id(event), -1) for event in so_far.events)
        start = max([self._decided, *passed]) + 1
        self._decided = next(
            number
            for number, line in enumerate(self.lines[start:], start)
            if (line.speaker, line.name) == ("bot", action)
        )
        return self._decided

    def lines_of(self, states: Sequence[State], so_far: DialogueStateTracker) -> list[int | None]:
        """Rasa drops undone turns and a form's turns, so states skip lines."""
        shown: list[tuple[str, str, int | None]] = []  # action, intent, line
        for event in so_far.applied_events():
            if isinstance(event, ActionExecuted):
                shown.append((action_of(event), "", self._numbers.get(id(event))))
            elif isinstance(event, UserUttered) and shown and shown[-1][0] == LISTEN:
                shown[-1] = LISTEN, event.intent_name or "", self._message_after(shown[-1][2])
        found: list[int | None] = []
        for state in reversed(states):
            positions = [
                position
                for position, (action, intent, _) in enumerate(shown)
                if action == state.action and state.intent in (intent, "")
            ]
            found.append(shown[positions[-1]][2] if positions else None)
            del shown[positions[-1] if positions else len(shown) :]
        return found[::-1]

    def _message_after(self, line: int | None) -> int | None:
        later = range(line + 1, len(self.lines)) if line is not None else ()
        return next((number for number in later if self.lines[number].speaker == "user"), None)

    def _add(self, event: Event) -> None:
        if isinstance(event, ActionExecuted):
            self._numbers[id(event)] = len(self.lines)
            self.lines.append(Line("bot", action_of(event)))
        elif isinstance(event, UserUttered):
            self.lines.append(_message_line(event))
        elif not self.lines:
            return
        elif isinstance(event, BotUttered) and event.text:
            self.lines[-1].text = f"{self.lines[-1].text} {event.text}".strip()
        elif isinstance(event, (SlotSet, ActiveLoop)):
            name = event.key if isinstance(event, SlotSet) else "active_loop"
            note = f"{name}: {_as_json(event.value if isinstance(event, SlotSet) else event.name)}"
            if note not in self.lines[-1].events:
                self.lines[-1].events.append(note)


def _message_line(event: UserUttered) -> Line:
    text = str(event.text or "")
    if not event.intent_name:
        return Line("user", "", text)
    entities = {str(entity.get("entity")): entity.get("value") for entity in event.entities}
    name = f"/{event.intent_name}{_as_json(entities) if entities else ''}"
    return Line("user", name, "" if text.startswith(f"/{event.intent_name}") else text)


def _as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)
