"""An active form gets its values, and comes back after a side turn or a whole other task."""

from __future__ import annotations

from ted_policy.guard.repair.turn import Turn
from ted_policy.guard.verdict import Reason, Verdict
from ted_policy.stories.states import LISTEN


def keep_to_form(turn: Turn) -> Verdict | None:
    here, graph, verdict = turn.here, turn.guard.graph, turn.verdict
    form = here.state.loop
    if form not in graph.kinds.forms:
        return None
    if here.reply:
        edges = graph.edges_after(here.state.cue)
        waits = any(edge.label == LISTEN and edge.situation.state.loop for edge in edges)
        return turn.repaired(form, Reason.FORM) if turn.is_ending() and not waits else None
    # Once a form has refused a message, Rasa does not offer it the next.
    is_for_form = verdict.is_lost or (here.task.question == form and not turn.is_shown())
    return turn.repaired(form, Reason.FORM) if is_for_form and turn.now.rejected != form else None
