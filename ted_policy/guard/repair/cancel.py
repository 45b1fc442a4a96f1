"""The `cancel` key: "never mind" leaves the form and drops the task, at any question."""

from __future__ import annotations

from ted_policy.guard.repair.turn import Turn
from ted_policy.guard.verdict import Reason, Verdict
from ted_policy.stories.states import DEACTIVATE


def cancel(turn: Turn) -> Verdict | None:
    """The reader drops the task, as it does for any intent by which the user leaves."""
    here, settings = turn.here, turn.guard.graph.settings.cancel
    if here.said.intent not in settings.intents or not here.question or turn.is_shown():
        return None
    if not {DEACTIVATE, settings.action}.issuperset(here.reply):
        return None  # a story began this reply
    is_in_form = here.question == here.state.loop
    return turn.next_of([DEACTIVATE] * is_in_form + [settings.action], Reason.CANCEL)
