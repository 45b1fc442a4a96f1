"""Values may come early or out of turn. The bot asks for what it lacks, and for nothing else."""

from __future__ import annotations

from functools import reduce

from ted_policy.guard.repair.turn import Turn
from ted_policy.guard.situation import Situation
from ted_policy.guard.verdict import Reason, Verdict
from ted_policy.stories.states import LISTEN


def ask_for_missing(turn: Turn) -> Verdict | None:
    """Ask again where an answer has other values than the one asked for, or is a bare "yes"."""
    here, roles, edge = turn.here, turn.guard.graph.roles, turn.verdict.edge
    question, given = here.task.question, here.state.entities
    wanted = roles.takes.get(question, frozenset())
    is_missing = wanted.isdisjoint(given) and wanted - here.task.given and not here.reply
    is_borrowed = edge and not turn.verdict.is_lost and edge.situation.question != question
    is_unfit = given or (is_borrowed and not roles.leaves(here.said.intent))
    if not (is_missing and is_unfit) or here.corrected or turn.is_shown():
        return None
    return turn.repaired(question, Reason.MISSING_VALUE) if turn.may_ask(question) else None


def skip_known(turn: Turn) -> Verdict | None:
    """Go on as the story does after the answer, where the task has been given that value before.

    That never leads to a custom action, which needs an answer that the user has really given.
    """
    here, later, skipped = turn.here, turn.verdict, set()
    while later.action not in skipped and (answered := _with_known_answer(turn, here, later)):
        skipped.add(later.action)
        here, later = answered, turn.guard.by_stories(turn.guard.at(answered), turn.now)
    is_harmless = later.edge and not (later.is_lost or later.edge.custom or later.action == LISTEN)
    is_new = skipped and later.action not in skipped
    return (
        later._replace(is_binding=True, repair=Reason.KNOWN_VALUE)
        if is_new and is_harmless
        else None
    )


def _with_known_answer(turn: Turn, here: Situation, verdict: Verdict) -> Situation | None:
    """Return the situation after the verdict's question and its answer, if that value is known."""
    graph, asking = turn.guard.graph, verdict.edge
    if verdict.reason is not Reason.RANKED or not asking or verdict.action == here.task.question:
        return None
    known = here.task.given - asking.situation.task.given
    if not known:
        return None
    exchanges = (
        edge.step.story.states[edge.step.position :][:2]
        for edge in graph.edges_after(verdict.action)
        if edge.task == asking.task and edge.label == LISTEN
    )
    exchange = next((e for e in exchanges if e[-1].entities and known >= {*e[-1].entities}), ())
    states = [state._replace(slots=here.state.slots, loop=here.state.loop) for state in exchange]
    return reduce(graph.reader.advance, states, here) if states else None
