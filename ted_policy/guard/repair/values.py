"""Values may come early or out of turn. The bot asks for what it lacks, and for nothing else."""

from __future__ import annotations

from ted_policy.guard.repair.turn import Turn
from ted_policy.guard.verdict import Reason, Verdict
from ted_policy.stories.states import LISTEN, State


def ask_for_missing(turn: Turn) -> Verdict | None:
    """Ask again where a message gives other values than the one that was asked for."""
    here, guard = turn.here, turn.guard
    question, given = here.task.question, here.state.entities
    wanted = guard.graph.roles.takes.get(question)
    is_missing = given and wanted and wanted.isdisjoint(given) and wanted - here.task.given
    if not is_missing or here.corrected or turn.is_shown() or not turn.may_ask(question):
        return None
    return turn.repaired(question, Reason.MISSING_VALUE)


def skip_known(turn: Turn) -> Verdict | None:
    """Go on as the story does after the answer, where the task has been given that value before.

    That never leads to a custom action, which needs an answer that the user has really given.
    """
    here, guard, verdict = turn.here, turn.guard, turn.verdict
    if verdict.reason is not Reason.RANKED or not verdict.edge or verdict.action == here.task.question:
        return None
    story, position = verdict.edge.step
    asked, said = [*story.states[position + 1 : position + 3], State(), State()][:2]
    known = here.task.given - verdict.edge.situation.task.given
    if asked.action != verdict.action or not (said.entities and known.issuperset(said.entities)):
        return None
    answered = here
    for state in (asked, said):
        state = state._replace(slots=here.state.slots, loop=here.state.loop)
        answered = guard.graph.reader.advance(answered, state)
    later = guard.decide(guard.at(answered), turn.now)
    is_harmless = later.edge and not (later.is_lost or later.edge.custom or later.action == LISTEN)
    return later._replace(is_binding=True, repair=Reason.KNOWN_VALUE) if is_harmless else None
