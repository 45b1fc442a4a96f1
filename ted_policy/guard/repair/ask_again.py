"""After a fallback, the bot asks the open question again."""

from __future__ import annotations

from ted_policy.guard.repair.turn import Turn
from ted_policy.guard.verdict import Reason, Verdict
from ted_policy.stories.states import LISTEN


def ask_again(turn: Turn) -> Verdict | None:
    """Stories have the last word where they answer the fallback's own question, or show this turn."""
    here, guard = turn.here, turn.guard
    if (
        not here.is_miss
        or guard.graph.reader.awaits_answer(here)
        or (here.question and turn.shown())
    ):
        return None
    if turn.verdict.action != LISTEN and here.state.action in guard.graph.followers:
        return None
    is_asked = guard.guarantees.is_question(here.waiting) and guard.guarantees.may_ask_again(
        here, here.waiting
    )
    return (
        turn.repaired(here.waiting, Reason.ASK_AGAIN)
        if is_asked
        else turn.verdict._replace(action=LISTEN, is_binding=True)
    )
