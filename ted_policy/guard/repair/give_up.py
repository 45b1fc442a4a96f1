"""The `give_up` key: an action runs in the place of the last of several misses in a row."""

from __future__ import annotations

from ted_policy.guard.repair.turn import Turn
from ted_policy.guard.verdict import Reason, Verdict
from ted_policy.stories.states import NLU_FALLBACK


def give_up(turn: Turn) -> Verdict | None:
    """The reader closes all questions after the action, so nothing is asked again."""
    here, settings = turn.here, turn.guard.graph.settings.give_up
    if not settings.after or here.misses + 1 < settings.after:
        return None
    is_miss = not here.reply and (turn.verdict.is_lost or here.said.intent == NLU_FALLBACK)
    has_given_up = here.reply == (settings.action,)
    is_shown = turn.verdict.reason is Reason.WORD_FOR_WORD
    return (
        turn.next_of([settings.action], Reason.GIVE_UP)
        if (is_miss or has_given_up) and not is_shown
        else None
    )
