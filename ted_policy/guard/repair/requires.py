"""The `requires` key: some intents and actions are served only while some slots hold."""

from __future__ import annotations

from ted_policy.guard.repair.turn import Turn
from ted_policy.guard.settings import Requirement
from ted_policy.guard.situation import Position
from ted_policy.guard.verdict import Objection, Reason, Verdict
from ted_policy.stories.states import LISTEN


def requires(turn: Turn) -> Verdict | None:
    """Hold a request with an unmet requirement while `otherwise` and its stories run.

    The request is then served or dropped.
    """
    here, guard, verdict = turn.here, turn.guard, turn.verdict
    ahead = verdict.edge.ahead if verdict.edge and not verdict.is_lost else ()
    served = {here.task.intent, verdict.action, *ahead}
    for requirement in turn.now.unmet:
        if not served.isdisjoint(requirement.names):
            return _hold(turn, requirement)
    if not (here.task.is_held and _has_finished_detour(turn)):
        return None
    again = guard.decide(Position(guard.graph.reader.request_again(here)), turn.now, turn.network)
    is_served = not (
        again.is_lost
        or again.action in [*here.reply, *(r.otherwise for r in guard.graph.settings.requires)]
    )
    return again._replace(is_binding=True, repair=Reason.REQUIRES) if is_served else None


def _has_finished_detour(turn: Turn) -> bool:
    """Return whether the stories with `otherwise` end here, or go on with their own tasks."""
    here, graph, edge = turn.here, turn.guard.graph, turn.verdict.edge
    if not here.reply or (edge and edge.task == here.task.intent and not turn.verdict.is_lost):
        return False  # the task's own story replies to the request
    if turn.is_ending() or turn.verdict.is_lost:
        return True
    requirements = [r for r in graph.settings.requires if r.otherwise in here.task.path]
    is_met = not any(map(turn.now.unmet.__contains__, requirements))
    is_protected = any(edge and edge.task in r.names for r in requirements)
    rivals = [c for c in turn.guard.ranker.shortlist(here).candidates if c.edge]
    return is_met and (is_protected or len(rivals) > 1)


def _hold(turn: Turn, requirement: Requirement) -> Verdict | None:
    here, verdict, path = turn.here, turn.verdict, turn.here.task.path
    if verdict.repair in (Reason.CANCEL, Reason.REPEAT) and verdict.action not in requirement.names:
        return None
    if not (here.task.is_held and requirement.otherwise in path):
        return (
            None
            if verdict.action == LISTEN
            else turn.repaired(requirement.otherwise, Reason.REQUIRES)
        )
    # A story of the held task itself is followed only up to the action that should set the slots,
    # or where it shows what happens if that action fails.
    edge, detour = verdict.edge, path[path.index(requirement.otherwise) :]
    has_checked = any(map(turn.guard.graph.kinds.is_custom, detour))
    is_detour = (
        not edge
        or edge.task not in requirement.names
        or not edge.situation.task.looked_up.isdisjoint(requirement.slots)
        or not has_checked
    )
    if verdict.action not in requirement.names and (is_detour or verdict.action == LISTEN):
        return verdict._replace(is_binding=True)
    lost = turn.guard.lost(here, Objection(Reason.REQUIRES))
    return lost._replace(is_binding=True, repair=Reason.REQUIRES)
