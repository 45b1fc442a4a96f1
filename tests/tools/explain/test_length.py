"""A late turn of a long conversation takes no more work than an early one."""

import cProfile
import pstats

import pytest

from ted_policy.tools.explain import explaining
from ted_policy.tools.explain.explainer import Explainer
from ted_policy.tools.explain.report import MESSAGES
from ted_policy.tools.payloads import converse, offline_bot, read_message

# A story's turn, a fallback, a form and its value, a rule's turn, and a slot.
ROUND = ["/greet", "/joke", "/complain", "/inform", "/hours", '/order{"size": "small"}']
EARLY, LATE = 8, 18  # rounds; by the earlier one, every window of states is full


def calls(profile):
    return pstats.Stats(profile).total_calls


def test_answering(explainer):
    bot, work = offline_bot(explainer.model), {}
    for number in range(1, LATE + 1):
        messages = [read_message(message, explainer.model, "") for message in ROUND]
        if number in (EARLY, LATE):
            work[number] = cProfile.Profile()
            work[number].runcall(list, map(bot.answer, messages))
        else:
            list(map(bot.answer, messages))
    assert calls(work[LATE]) == pytest.approx(calls(work[EARLY]), rel=0.03)


def test_explaining(explainer, monkeypatch):
    monkeypatch.setattr("ted_policy.tools.explain.explainer.HISTORY_CAP", 8)
    talk = converse(explainer.model, ROUND * (LATE + 1))
    work = {EARLY: cProfile.Profile(), LATE: cProfile.Profile()}

    def wanted(moment):
        """Counts from one step to the next, so the replay between them too."""
        number = moment.position * (LATE + 1) // len(talk.events)
        for profile in work.values():
            profile.disable()
        if number in work:
            work[number].enable()
        return number in work or number + 1 in work  # the round before fills the caches

    explaining.explain(Explainer(explainer.model), [talk], MESSAGES, wanted=wanted)
    assert calls(work[LATE]) == pytest.approx(calls(work[EARLY]), rel=0.03)
