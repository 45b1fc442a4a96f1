"""The `requires` key: some intents and actions are served only while some slots hold."""

from __future__ import annotations

from ted_policy.guard.repair.turn import Turn
from ted_policy.guard.settings import Requirement
from ted_policy.guard.verdict import Objection, Reason, Verdict
from ted_policy.stories.states import LISTEN


def requires(turn: Turn) -> Verdict | None:
    """The request is held while `otherwise` and its stories run, and is then served or dropped."""
    here, guard, verdict = turn.here, turn.guard, turn.verdict
    edge = verdict.edge
    served = {here.task.intent, verdict.action, *(edge.ahead if edge else ())}
    blocking = [r for r in turn.now.unmet if not served.isdisjoint(r.names)]
    if blocking:
        return _hold(turn, blocking[0])
    if not (here.task.is_held and turn.is_ending()):
        return None
    again = guard.decide(guard.at(guard.graph.reader.request_again(here)), turn.now, turn.network)
    is_served = not (again.is_lost or again.action in here.reply)
    return again._replace(is_binding=True, repair=Reason.REQUIRES) if is_served else None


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
