"""The turns of a conversation that Rasa keeps from the policies that learn from stories."""

from __future__ import annotations

from typing import Sequence

from rasa.shared.core.events import (
    ActionExecuted,
    Event,
    Restarted,
    SessionStarted,
    UserUtteranceReverted,
    UserUttered,
)
from rasa.shared.core.trackers import DialogueStateTracker

from ted_policy.explanation.report import HiddenTurn
from ted_policy.explanation.transcript import message_line
from ted_policy.stories.states import LISTEN

TURNS_BACK = 10

REASONS = {
    "undone": "undone, as after a fallback",
    "form": "taken by a form",
    "rule": "a rule's turn, which the guard reads and memoization does not",
}


def hidden_turns(tracker: DialogueStateTracker) -> list[HiddenTurn]:
    """Among the few before the latest message, the latest first."""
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
