"""Faults that arise because Rasa hides from memoization the turns that only rules have."""

from __future__ import annotations

import re
from typing import Iterator

from ted_policy.guard import Edge
from ted_policy.rasa_io.bot import Bot, title
from ted_policy.rasa_io.findings import Finding
from ted_policy.stories.conflicts import StoryStep
from ted_policy.stories.states import EXTERNAL_PREFIX, LISTEN, NLU_FALLBACK, Story
from ted_policy.stories.turns import always_ruled

_PAYLOAD = re.compile(r"/([^{@]+)")


def memoized_answers(bot: Bot) -> Iterator[Finding]:
    """Yield the rules' questions whose answer memoization would give to a story's open question."""
    if not (bot.config.memoization and bot.config.has_rules):
        return
    for rule in bot.rules:
        question = _closing_question(bot, rule)
        edges = _mistaken_replies(bot, question.action) if question else []
        if question and edges and not _is_in_a_story(bot, question):
            # A custom action does the most harm.
            edge = min(
                edges, key=lambda e: (not bot.kinds.is_custom(e.step.action), e.step.position)
            )
            there = bot.line_before(edge.step, True)
            message = (
                f"The {title(bot, question)} asks {question.action}, and Rasa hides that turn from "
                f"{bot.config.memoization}. If it comes after {edge.situation.question}, "
                f"the answer /{edge.intent} runs {edge.step.action}, as in "
                f"{title(bot, edge.step)} ({there})."
            )
            fix = (
                "Write a story that has the rule's steps and then an answer, to end the hiding. "
                f"Or remove {bot.config.memoization}: our policy follows stories without it."
            )
            subjects = question.action, f"/{edge.intent}"
            place = bot.line_before(question, True)
            yield Finding("memoized-answer", place, message, fix, (there,), subjects)


def forms_not_resumed(bot: Bot) -> Iterator[Finding]:
    """Yield the forms that no story or rule goes back to after a side question.

    Rasa goes back to a form by itself after a rule's side turn, but not after a story's.
    """
    config, roles = bot.config, bot.graph.roles
    asides = {e.intent for e in bot.graph.edges if e.is_request} - always_ruled(bot.rules)
    if all(intent.startswith(EXTERNAL_PREFIX) for intent in asides - roles.topics):
        return  # no story has a side question
    starts: dict[str, StoryStep] = {}
    resumed = set()
    for story in (*bot.rules, *bot.stories):
        for position, (state, action) in enumerate(zip(story.states, story.labels)):
            if action in bot.kinds.forms and state.loop != action:
                starts.setdefault(action, StoryStep(story, position))
            elif action == state.loop and state.action not in ("", LISTEN, action):
                resumed.add(action)
    in_stories = {state.loop for story in bot.stories for state in story.states}
    for form in starts.keys() - resumed:
        outcome = "Only our policy's guard does so"
        if config.memoization and form not in in_stories:
            outcome = f"{config.memoization} does not see the form, and may leave the user waiting"
        elif not (config.has_learner and config.settings.abstain):
            outcome = "The bot may answer it and not ask again"
        message = (
            f"No story or rule goes back to the form '{form}' after a side question. {outcome}."
        )
        fix = (
            f"Write a story in which a question interrupts '{form}', and the form then runs again."
        )
        yield Finding(
            "form-not-resumed", bot.line_before(starts[form], True), message, fix, (), (form,)
        )


def _closing_question(bot: Bot, rule: Story) -> StoryStep | None:
    last = len(rule.labels) - 2
    action = rule.labels[last] if rule.labels[-1] == LISTEN and last >= 0 else None
    # Only a rule that a message alone sets off can come in the middle of a story.
    is_free = action and rule.labels[0] is None and rule.states[1].follows_message
    # After "Could you rephrase that?", the answer is indeed to the question before.
    is_free = is_free and rule.states[1].intent != NLU_FALLBACK
    if not action or not is_free or action in bot.kinds.forms or any(s.loop for s in rule.states):
        return None
    asks = bot.kinds.asks.get(action) or action in bot.graph.roles.answers
    return StoryStep(rule, last) if asks else None


def _is_in_a_story(bot: Bot, step: StoryStep) -> bool:
    return any(
        clause.step.story is step.story
        for story in bot.stories
        for position, action in enumerate(story.labels)
        if action == step.action
        for clause in bot.rulebook.winners(story.states[: position + 1])
    )


def _mistaken_replies(bot: Bot, question: str) -> list[Edge]:
    """Return the stories' replies, at other questions, to what a user might say at this one."""
    variations = bot.domain.responses.get(question, ())
    payloads = [str(b.get("payload")) for v in variations for b in v.get("buttons") or ()]
    expected = {match[1].strip() for match in map(_PAYLOAD.match, payloads) if match}
    expected.update(bot.graph.roles.answers.get(question, ()))
    ruled = always_ruled(bot.rules) | {
        after.intent
        for rule in bot.rules
        for before, after in zip(rule.states, rule.states[1:])
        if before.action == question
    }
    return [
        edge
        for edge in bot.graph.edges
        if edge.situation.state.intent
        and not edge.is_request
        and edge.situation.question not in ("", question)
        and not edge.situation.state.loop
        and edge.intent not in ruled
        # Where nothing says what answers it, any answer without a value may.
        and (edge.intent in expected if expected else not edge.situation.state.entities)
    ]
