"""After a fallback or a side turn, the bot comes back to its open question or its form."""

from __future__ import annotations

from ted_policy.guard.repair.turn import Turn
from ted_policy.guard.verdict import Reason, Verdict
from ted_policy.stories.states import APOLOGY, FALLBACK, LISTEN


def ask_again(turn: Turn) -> Verdict | None:
    """Ask the open question again after a message that was not understood, or else listen.

    Stories have the last word where they answer the fallback's question, or show this turn.
    """
    here, graph = turn.here, turn.guard.graph
    is_over = turn.verdict.action == LISTEN or here.state.action not in graph.followers
    if not (here.is_miss and is_over) or graph.reader.awaits_answer(here):
        return None
    if turn.may_ask(here.waiting) and not turn.is_shown():
        return turn.repaired(here.waiting, Reason.ASK_AGAIN)
    return turn.verdict._replace(action=LISTEN, is_binding=True)


def apologise_in_place(turn: Turn) -> Verdict | None:
    """Send only the fallback's words where its undoing of the turn would keep the bot from asking.

    After that undoing, an active form or the rule that ended the turn before would listen.
    """
    here, graph, now = turn.here, turn.guard.graph, turn.now
    is_after_rule = here.prompt in graph.rule_endings and turn.may_ask(here.question)
    if (
        turn.verdict.action != FALLBACK
        or now.has_own_fallback
        or not (here.state.loop or is_after_rule)
    ):
        return None
    action = APOLOGY if APOLOGY in graph.kinds.asks else now.form_question or here.question
    return turn.verdict._replace(action=action, is_binding=True)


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
