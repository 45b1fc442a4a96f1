"""A tracker for replaying a conversation, at which a step costs the same however late it comes."""

from __future__ import annotations

from collections import deque
from typing import Any, Iterable, Optional

from rasa.shared.core.domain import Domain
from rasa.shared.core.events import (
    ActionExecuted,
    ActiveLoop,
    Event,
    Restarted,
    SessionStarted,
    UserUttered,
)
from rasa.shared.core.trackers import DialogueStateTracker


class ReplayTracker(DialogueStateTracker):
    """Rasa works out from the first event, each time, which ones still apply. This keeps them.

    Events must come through `update`.
    """

    def __init__(self, *arguments: Any, **named: Any) -> None:
        super().__init__(*arguments, **named)
        self._applied: list[Event] = []
        self._loops: dict[str, Event] = {}
        # Before each applied event, and after the last: the latest one about each subject.
        self._latest: list[dict[tuple, Event]] = [{}]
        self.notes: list[Any] = []  # a reader's, one for each applied event; undone with it

    def update(self, event: Event, domain: Optional[Domain] = None) -> None:
        start = self._within_reach()
        # Rasa takes the names of loops from all events, even those before a restart.
        events = [*self._loops.values(), Restarted(), *self._applied[start:], event]
        if isinstance(event, (Restarted, SessionStarted)):
            start = 0
        elif isinstance(event, ActiveLoop) and event.name and event.name not in self._loops:
            self._loops[event.name] = event  # its earlier runs now count as a loop's too
            start, events = 0, [*self.events, event]
        applied = self.with_events(events).applied_events()
        same = next(
            (n for n, (a, b) in enumerate(zip(applied, self._applied[start:])) if a is not b),
            min(len(applied), len(self._applied) - start),
        )
        del self._applied[start + same :], self.notes[start + same :]
        del self._latest[start + same + 1 :]
        for new in applied[same:]:
            latest, subject = dict(self._latest[-1]), _subject(new)
            latest.pop(subject, None)  # so that they stay in their order
            latest[subject] = new
            self._applied.append(new)
            self._latest.append(latest)
        super().update(event, domain)

    def applied_events(self) -> list[Event]:
        return self._applied.copy()

    def replay_events(self) -> None:
        start = self._within_reach()
        for event in (*self.lasting(start), *self._applied[start:]):
            event.apply_to(self)

    def lasting(self, end: int) -> Iterable[Event]:
        """Of the applied events before `end`, those that no later one has overridden by then."""
        return self._latest[end].values()

    def with_events(self, events: Iterable[Event]) -> DialogueStateTracker:
        """A plain tracker that shares this one's slots and form, and has other events."""
        plain = object.__new__(DialogueStateTracker)
        vars(plain).update(vars(self), events=deque(events))
        return plain

    def _within_reach(self) -> int:
        """Where the applied events start that the next one could undo, or be judged by."""
        wanted = [ActionExecuted, UserUttered, ActionExecuted]  # from the end, backwards
        for position in reversed(range(len(self._applied))):
            if isinstance(self._applied[position], wanted[-1]):
                wanted.pop()
                if not wanted:
                    return position
        return 0


def _subject(event: Event) -> tuple:
    """The slot, form or action that an event is about."""
    return type(event), tuple(getattr(event, name, None) for name in ("key", "name", "action_name"))
