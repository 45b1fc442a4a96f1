"""Intents that the story graph can barely tell to be requests or answers."""

from __future__ import annotations

from collections import defaultdict
from typing import Iterator, Sequence

from ted_policy.checking.bot import WrittenBot
from ted_policy.checking.findings import Finding, quoted
from ted_policy.stories.graph import Edge
from ted_policy.stories.requests import AT_A_QUESTION, FOR_A_CUSTOM_ACTION, FOR_A_RESPONSE

CLEAR = 0.05  # a request with no more doubt than this needs no key
CLEAR_FOR_A_RESPONSE = 0.2


def close_calls(bot: WrittenBot) -> Iterator[Finding]:
    settings, requests = bot.config.settings, bot.graph.requests
    if not (bot.config.has_learner and settings.abstain):
        return
    by_intent: dict[str, list[Edge]] = defaultdict(list)
    for edge in bot.graph.edges:
        by_intent[edge.intent].append(edge)
    for intent, edges in by_intent.items():
        first = [e for e in edges if e.situation.state.intent]
        first = [e for e in first if (intent, e.step.action) in requests.doubts]
        if not first or intent in requests.always_ruled:
            continue
        edge = min(first, key=lambda e: requests.doubts[intent, e.step.action])
        action = edge.step.action
        reply = {e.step.action for e in edges if (*e.situation.reply, e.step.action)[0] == action}
        if not reply.isdisjoint(settings.strict_actions):
            continue
        custom = sorted(filter(bot.kinds.is_custom, reply))
        where = "at other questions" if requests.needs_question(intent, action) else "elsewhere"
        if call := _call(requests.doubts[intent, action], edge, first, custom, where):
            places = sorted({s.place or "the start" for s in requests.by_intent[intent]})
            message = f"Stories show /{intent} only after {quoted(places, 2)}. {call[0]}"
            place, subjects = bot.line_before(edge.step), (f"/{intent}", action)
            yield Finding("close-call", place, message, call[1], (), subjects)


def _call(
    doubt: float, edge: Edge, first: Sequence[Edge], custom: Sequence[str], where: str
) -> tuple[str, str] | None:
    """What the guard makes of the intent, and the key that overrules it."""
    welcome = f"If it is welcome at any time, add {edge.intent} to the policy's anywhere_intents."
    if doubt > FOR_A_RESPONSE:
        # Values, and replies that differ from question to question, are the signs of an answer.
        is_plain = len({e.step.action for e in first}) == 1 and not edge.situation.state.entities
        words = "It counts as an answer, so elsewhere the bot falls back."
        return (words, welcome) if doubt <= AT_A_QUESTION and is_plain else None
    if custom and doubt > FOR_A_CUSTOM_ACTION:
        return (
            f"That is too little for {custom[0]} to run elsewhere, so the bot falls back.",
            welcome,
        )
    if doubt <= (CLEAR if custom else CLEAR_FOR_A_RESPONSE):
        return None
    action = custom[0] if custom else edge.step.action
    return (
        f"It just counts as a request, so {action} runs {where} too.",
        f"If that must not be, add {action} to the policy's strict_actions. {welcome}",
    )
