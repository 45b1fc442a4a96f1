"""Values may come early, out of turn, or as corrections. The bot asks only for what it lacks."""

from __future__ import annotations

from functools import reduce

from ted_policy.guard.repair.turn import Turn
from ted_policy.guard.situation import Position, Situation
from ted_policy.guard.verdict import Objection, Reason, Verdict
from ted_policy.stories.states import LISTEN


def ask_for_missing(turn: Turn) -> Verdict | None:
    """Ask again where an answer has other values than the one asked for, or is a bare "yes"."""
    here, roles, edge = turn.here, turn.guard.graph.roles, turn.verdict.edge
    question, given = here.task.question, here.state.entities
    wanted = roles.takes.get(question, frozenset())
    is_missing = wanted.isdisjoint(given) and wanted - here.task.given and not here.reply
    is_borrowed = edge and not turn.verdict.is_lost and edge.situation.question != question
    is_unfit = given or (is_borrowed and not roles.leaves(here.said.intent))
    if not (is_missing and is_unfit) or here.corrected or turn.is_shown() or turn.is_learned():
        return None
    return turn.repaired(question, Reason.MISSING_VALUE) if turn.may_ask(question) else None


def skip_known(turn: Turn) -> Verdict | None:
    """Go on as the story does after the answer, where the task has been given that value before.

    That never leads to a custom action, which needs an answer that the user has really given.
    """
    here, later, skipped = turn.here, turn.verdict, set()
    while later.action not in skipped and (answered := _with_known_answer(turn, here, later)):
        skipped.add(later.action)
        here, later = answered, turn.guard.by_stories(Position(answered), turn.now)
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


def correct(turn: Turn) -> Verdict | None:
    """Send a corrected value through the form or the custom action that first checked it."""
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
    if not (verdict.is_lost or is_stale) and (turn.is_learned() or _is_expected(turn)):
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
