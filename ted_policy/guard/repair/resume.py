"""The `resume` key: when an interrupting task has ended, the bot goes back to its question."""

from __future__ import annotations

from ted_policy.guard.repair.turn import Turn
from ted_policy.guard.verdict import Reason, Verdict


def resume(turn: Turn) -> Verdict | None:
    here, verdict, action = turn.here, turn.verdict, turn.guard.graph.settings.resume.action
    is_back = verdict.action == here.state.loop or turn.guard.graph.reader.resumes(
        here, verdict.action
    )
    is_over = here.state.action == action or is_back or turn.is_ending()
    is_excluded = here.is_miss or here.has_asked or verdict.repair is Reason.REQUIRES
    if not (action and here.reply and is_over) or is_excluded or turn.is_shown():
        return None
    is_repeat = verdict.repair is Reason.REPEAT
    plan = [action, here.waiting]
    return (
        turn.next_of(plan, Reason.RESUME) if turn.may_ask(here.waiting) and not is_repeat else None
    )
