"""The `repeat` key: "pardon?" gets the last turn's responses again."""

from __future__ import annotations

from itertools import takewhile

from ted_policy.guard.repair.turn import Turn
from ted_policy.guard.verdict import Reason, Verdict
from ted_policy.stories.states import APOLOGY


def repeat(turn: Turn) -> Verdict | None:
    """A custom action is left out unless it is a safe question, and so is a retrieval action."""
    here, graph, guarantees = turn.here, turn.guard.graph, turn.guard.guarantees
    kinds = graph.kinds
    if here.said.intent not in graph.settings.repeat.intents or here.is_miss or turn.is_shown():
        return None
    # Rasa hides a form's own turns, so what came before a form is no longer the last turn.
    since_form = list(
        takewhile(lambda action: action not in kinds.forms, reversed(here.last_reply))
    )
    plan = [
        action
        for action in reversed(since_form)
        if kinds.is_response(action)
        or (action == here.question and guarantees.is_safe_to_repeat(action))
        if action not in (*kinds.retrieval, APOLOGY) and not guarantees.hole(here, action)
    ]
    if (
        not plan
        and guarantees.is_question(here.question)
        and guarantees.is_safe_to_repeat(here.question)
    ):
        plan = [here.question]
    is_ours = plan and set(plan).difference(kinds.forms).issuperset(here.reply)
    return turn.next_of(plan, Reason.REPEAT) if is_ours else None
