"""Places where the guard is careful on little evidence, and the key or story that settles each."""

from __future__ import annotations

from typing import Iterator

from ted_policy.guard import Edge
from ted_policy.guard.roles import SURE
from ted_policy.rasa_io.bot import Bot
from ted_policy.rasa_io.findings import Finding
from ted_policy.stories.turns import START, always_ruled
from ted_policy.support.wording import quoted


def close_calls(bot: Bot) -> Iterator[Finding]:
    """Yield the intents that count as answers, though they may well be requests."""
    if not _is_guarded(bot):
        return
    roles = bot.graph.roles
    for intent in sorted(
        roles.answer_intents.union(i for _, i, _ in roles.bound) - always_ruled(bot.rules)
    ):
        edges = [edge for edge in bot.graph.edges_after(f"/{intent}") if not edge.is_request]
        binding = [edge for edge in edges if edge.custom]
        if not binding or roles.request_odds[intent] < 1 - SURE:
            continue
        action = binding[0].custom[0]
        places = quoted(sorted({edge.situation.question or START for edge in binding}), 2)
        message = (
            f"/{intent} may be a request or an answer. It counts as an answer, so {action} runs "
            f"only after {places}, and elsewhere the bot falls back."
        )
        names = ", ".join([*bot.config.settings.anywhere_intents, intent])
        fix = f"If it is welcome at any time, give the policy 'anywhere_intents: [{names}]'."
        place = bot.line_before(binding[0].step)
        yield Finding("close-call", place, message, fix, (), (f"/{intent}", action))


def unrepeatable_questions(bot: Bot) -> Iterator[Finding]:
    """Yield the custom actions that ask before another, and that the bot cannot run again."""
    if not _is_guarded(bot):
        return
    first: dict[str, Edge] = {}
    for edge in bot.graph.edges:
        here = edge.situation
        if here.state.intent and not (edge.is_request or here.state.entities) and edge.custom:
            first.setdefault(here.question, edge)
    for question, edge in first.items():
        if not bot.guard.guarantees.is_safe_to_repeat(question):
            action = edge.custom[0]
            message = (
                f"The custom action {question} asks before {action}, and cannot be asked again. "
                f"After a side turn, /{edge.intent} counts only if that turn was clearly "
                "no refusal, and otherwise the bot falls back."
            )
            fix = (
                "Let a response ask the question. Or, if the action is safe to run twice, start "
                "its name with action_ask_, or write a story that runs it again after a side turn."
            )
            place = bot.line_before(edge.step)
            yield Finding("unrepeatable-question", place, message, fix, (), (question, action))


def _is_guarded(bot: Bot) -> bool:
    return bot.config.has_learner and bot.config.settings.abstain
