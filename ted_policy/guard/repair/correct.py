"""A corrected value is taken until its task is carried out. It is checked, and confirmed again."""

from __future__ import annotations

from ted_policy.guard.repair.turn import Turn
from ted_policy.guard.situation import Situation
from ted_policy.guard.verdict import Objection, Reason, Verdict


def correct(turn: Turn) -> Verdict | None:
    """The value goes through the form or the custom action that checked it the first time."""
    here, guard = turn.here, turn.guard
    task, kinds = here.task, guard.graph.kinds
    changed, verdict = here.corrected, turn.verdict
    is_stale = verdict.reason is Reason.STALE_ANSWER
    if (
        here.reply
        or not (changed and (here.said.entities or is_stale))
        or task.question == here.state.loop
    ):
        return None
    if not (verdict.is_lost or is_stale) and _is_expected(turn):
        return None
    checks = [action for action, had in task.checks.items() if not changed.isdisjoint(had)]
    forms = [action for action in checks if action in kinds.forms]
    if guard.guarantees.unchecked.issuperset((name, task.question) for name in changed):
        checks = []  # a story goes straight from such a value to this question
    action = next(iter(forms or checks[-1:]), task.question)
    if action == task.question and _comes_back(turn):
        return None
    if guard.guarantees.may_ask_again(here, action) or action in guard.guarantees.run_twice:
        return turn.repaired(action, Reason.CORRECTION)
    return guard.lost(here, Objection(Reason.UNSAFE_REPEAT, action))._replace(is_binding=True)


def _comes_back(turn: Turn) -> bool:
    """Return whether the story's own reply asks the question again, as after a "why?"."""
    edge = turn.verdict.edge
    is_harmless = edge and not (turn.verdict.is_lost or edge.custom)
    return bool(edge and is_harmless and edge.situation.task.question in edge.ahead)


def _is_expected(turn: Turn) -> bool:
    """Return whether the stories take a new value here: it was asked for, or they correct one."""
    here, edge, question = turn.here, turn.verdict.edge, turn.here.task.question
    asked_for = turn.guard.graph.roles.answers.get(question, {}).get(here.said.intent, ())
    there = edge.situation if edge and edge.task == here.task.intent else Situation()
    is_shown = not there.task.agreed.isdisjoint([*there.said.entities, *there.said.detail.sets])
    return (
        is_shown
        or not here.corrected.isdisjoint(asked_for)
        or not turn.guard.guarantees.is_question(question)
    )
