"""A conversation as numbered lines, and the line behind each state that a policy sees."""

from __future__ import annotations

import copy
import json
from typing import Iterator, Sequence

from rasa.shared.core.events import (
    ActionExecuted,
    ActiveLoop,
    BotUttered,
    Event,
    Restarted,
    SessionStarted,
    SlotSet,
    UserUtteranceReverted,
    UserUttered,
)
from rasa.shared.core.trackers import DialogueStateTracker

from ted_policy.rasa_io.applied import action_of
from ted_policy.stories.states import LISTEN, State
from ted_policy.tools.explain.report import HiddenTurn, Line

_LINE = "ted_policy_line"  # in an action's metadata

TURNS_BACK = 10

REASONS = {
    "undone": "undone, as after a fallback",
    "form": "taken by a form",
    "rule": "a rule's turn, which the guard reads and memoization does not",
}


class Transcript:
    """A conversation as numbered lines. Replay its `tracker`, whose actions know their lines."""

    def __init__(self, conversation: DialogueStateTracker) -> None:
        # Stories share event objects, and one that loops holds the same object twice.
        self._events = list(map(copy.copy, conversation.events))
        self.tracker = DialogueStateTracker(conversation.sender_id, [])
        self.tracker.events.extend(self._events)
        self.lines: list[Line] = []
        for event in self._events:
            self._add(event)

    def line_of(self, position: int) -> int:
        """Return the line of the action at `position` among the events."""
        return self._events[position].metadata[_LINE]

    def lines_of(self, states: Sequence[State], so_far: DialogueStateTracker) -> list[int | None]:
        """Return the line of each state. Some lines have none: Rasa drops undone and form turns."""
        shown = self._shown(so_far.applied_events())
        found = [
            next((n for a, i, n in shown if a == state.action and state.intent in (i, "")), None)
            for state in reversed(states)
        ]
        return found[::-1]

    def _shown(self, events: Sequence[Event]) -> Iterator[tuple[str, str, int | None]]:
        """Yield the action, intent and line of each state, the latest first."""
        message = None
        for event in reversed(events):
            if isinstance(event, UserUttered):
                message = message or event
            elif isinstance(event, ActionExecuted):
                action, line = action_of(event), event.metadata.get(_LINE)
                if message and action == LISTEN:
                    yield action, message.intent_name or "", self._message_after(line)
                else:
                    yield action, "", line
                message = None

    def _message_after(self, line: int | None) -> int | None:
        later = range(line + 1, len(self.lines)) if line is not None else ()
        return next((number for number in later if self.lines[number].speaker == "user"), None)

    def _add(self, event: Event) -> None:
        if isinstance(event, ActionExecuted):
            event.metadata = {**event.metadata, _LINE: len(self.lines)}
            self.lines.append(Line("bot", action_of(event)))
        elif isinstance(event, UserUttered):
            self.lines.append(message_line(event))
        elif not self.lines:
            return
        elif isinstance(event, BotUttered) and event.text:
            self.lines[-1].text = f"{self.lines[-1].text} {event.text}".strip()
        elif isinstance(event, (SlotSet, ActiveLoop)):
            name = event.key if isinstance(event, SlotSet) else "active_loop"
            note = f"{name}: {_as_json(event.value if isinstance(event, SlotSet) else event.name)}"
            if note not in self.lines[-1].events:
                self.lines[-1].events.append(note)


def message_line(event: UserUttered) -> Line:
    text = str(event.text or "")
    if not event.intent_name:
        return Line("user", "", text)
    entities = {str(entity.get("entity")): entity.get("value") for entity in event.entities}
    name = f"/{event.intent_name}{_as_json(entities) if entities else ''}"
    return Line("user", name, "" if text.startswith(f"/{event.intent_name}") else text)


def _as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def hidden_turns(tracker: DialogueStateTracker) -> list[HiddenTurn]:
    """Return the turns that Rasa hides among the few before the latest message, latest first."""
    applied = set(map(id, tracker.applied_events()))
    found, back = [], 0
    turn: list[Event] = []
    for event in reversed(tracker.events):
        if isinstance(event, (Restarted, SessionStarted)):
            break
        turn.append(event)
        if isinstance(event, UserUttered):
            kind = _why_hidden(turn, id(event) in applied)
            if kind and back:
                line = message_line(event)
                found.append(HiddenTurn(line.name or line.text, back, kind, REASONS[kind]))
            turn, back = [], back + 1
            if back > TURNS_BACK:
                break
    return found


def _why_hidden(turn: Sequence[Event], is_applied: bool) -> str | None:
    reply = [e for e in turn if isinstance(e, ActionExecuted) and e.action_name != LISTEN]
    if is_applied:
        return "rule" if reply and all(action.hide_rule_turn for action in reply) else None
    return "undone" if any(isinstance(e, UserUtteranceReverted) for e in turn) else "form"
