"""The `resume` key: when an interrupting task has ended, the bot goes back to its question."""

from __future__ import annotations

from ted_policy.guard.repair.turn import Turn
from ted_policy.guard.verdict import Reason, Verdict


def resume(turn: Turn) -> Verdict | None:
    here, guard = turn.here, turn.guard
    action, question = guard.graph.settings.resume.action, here.waiting
    if not (action and here.reply and guard.guarantees.is_question(question)):
        return None
    is_over = here.state.action == action or turn.verdict.action == question or turn.is_ending()
    is_other_repair = here.is_miss or turn.verdict.repair in (Reason.REPEAT, Reason.REQUIRES)
    if not is_over or is_other_repair or here.has_asked or turn.shown():
        return None
    may_ask = guard.guarantees.may_ask_again(here, question)
    return turn.next_of([action, question], Reason.RESUME) if may_ask else None
