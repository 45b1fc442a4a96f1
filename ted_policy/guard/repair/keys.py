"""The repairs that the `repair` key turns on: cancel, repeat, resume and give up."""

from __future__ import annotations

from itertools import takewhile

from ted_policy.guard.repair.turn import Turn
from ted_policy.guard.verdict import Reason, Verdict
from ted_policy.stories.states import APOLOGY, DEACTIVATE, NLU_FALLBACK


def cancel(turn: Turn) -> Verdict | None:
    """Leave any active form and run the cancel action, if the user cancels at a question.

    The reader drops the task, as it does for any intent by which the user leaves.
    """
    here, settings = turn.here, turn.guard.graph.settings.cancel
    if here.said.intent not in settings.intents or not here.question or turn.is_shown():
        return None
    if not {DEACTIVATE, settings.action}.issuperset(here.reply):
        return None  # a story began this reply
    is_in_form = here.question == here.state.loop
    return turn.next_of([DEACTIVATE] * is_in_form + [settings.action], Reason.CANCEL)


def forget_values(turn: Turn) -> Verdict | None:
    """Withdraw the values that the user gave for a cancelled task, or its next run would use them.

    That waits until the cancel action has run, as it may show them.
    """
    here, settings = turn.here, turn.guard.graph.settings
    if here.reply[-1:] != (settings.cancel.action,) or not here.open_tasks or not cancel(turn):
        return None
    *others, task = here.open_tasks
    kept = [
        task.looked_up,
        *(other.slots for other in others),
        *(r.slots for r in settings.requires),
    ]
    return turn.verdict._replace(withdrawn=task.slots.difference(*kept), is_binding=True)


def repeat(turn: Turn) -> Verdict | None:
    """Say the last reply again, if the user asks for that.

    A custom action is left out unless it is a safe question, and so is a retrieval action.
    """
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


def give_up(turn: Turn) -> Verdict | None:
    """Run the give-up action after too many misses in a row.

    The reader closes all questions after the action, so nothing is asked again.
    """
    here, settings = turn.here, turn.guard.graph.settings.give_up
    if not settings.after or here.misses + 1 < settings.after:
        return None
    is_miss = not here.reply and (turn.verdict.is_lost or here.said.intent == NLU_FALLBACK)
    has_given_up = here.reply == (settings.action,)
    is_shown = turn.verdict.reason is Reason.WORD_FOR_WORD
    return (
        turn.next_of([settings.action], Reason.GIVE_UP)
        if (is_miss or has_given_up) and not is_shown
        else None
    )
