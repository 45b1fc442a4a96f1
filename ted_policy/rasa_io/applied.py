"""Works out which of a conversation's events still apply, and names and compares events."""

from __future__ import annotations

from itertools import takewhile
from typing import Hashable, Sequence

from rasa.shared.core.constants import IS_EXTERNAL
from rasa.shared.core.events import (
    ActionExecuted,
    ActionReverted,
    ActiveLoop,
    Event,
    Restarted,
    SessionStarted,
    UserUtteranceReverted,
    UserUttered,
)
from rasa.shared.core.trackers import DialogueStateTracker

_UNDOING = (ActionReverted, UserUtteranceReverted)


class AppliedEvents:
    """Gives what `DialogueStateTracker.applied_events` would, without starting over each time."""

    def __init__(self) -> None:
        self.events: list[Event] = []
        self.applied: list[Event] = []
        self._loops: dict[str, Event] = {}

    def take(self, event: Event) -> int:
        """Add the event, and return how many of the applied events before it still stand."""
        self.events.append(event)
        if isinstance(event, (Restarted, SessionStarted)):
            self.applied.clear()
            return 0
        if isinstance(event, ActiveLoop) and event.name and event.name not in self._loops:
            self._loops[event.name] = event  # its earlier runs now count as a loop's too
            return self._ask_rasa(0, self.events)
        is_loop = isinstance(event, ActionExecuted) and event.action_name in self._loops
        if is_loop or isinstance(event, _UNDOING):
            start = self.within_reach()
            # Rasa takes the names of loops from all events, even those before a restart.
            opening = [*self._loops.values(), Restarted()]
            return self._ask_rasa(start, [*opening, *self.applied[start:], event])
        self.applied.append(event)
        return len(self.applied) - 1

    def within_reach(self) -> int:
        """Return where the applied events start that the next one could undo or depend on."""
        wanted = [ActionExecuted, UserUttered, ActionExecuted]  # from the end, backwards
        for position in reversed(range(len(self.applied))):
            if isinstance(self.applied[position], wanted[-1]):
                wanted.pop()
                if not wanted:
                    return position
        return 0

    def _ask_rasa(self, start: int, events: Sequence[Event]) -> int:
        """Replace the applied events from `start` on with those of `events` that Rasa applies."""
        tracker = DialogueStateTracker("", [])
        tracker.events.extend(events)
        applied = tracker.applied_events()
        same = takewhile(lambda pair: pair[0] is pair[1], zip(applied, self.applied[start:]))
        standing = start + len(list(same))
        self.applied[start:] = applied
        return standing


def action_of(event: ActionExecuted) -> str:
    """Return the action's name, or the text of a `bot:` step."""
    return event.action_name or event.action_text or ""


def event_identity(event: Event) -> Hashable:
    """Return a key that holds all that a policy can see of an event."""
    if isinstance(event, UserUttered):
        is_external = bool(event.metadata.get(IS_EXTERNAL))
        return event.intent_name, event.text, repr(event.entities), is_external
    if isinstance(event, ActionExecuted):
        return event.type_name, action_of(event)
    return event.type_name, event.as_story_string()
