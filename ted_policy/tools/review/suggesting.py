"""The likeliest reply at a place that no story covers. It is a guess, for a person to confirm."""

from __future__ import annotations

import re
from difflib import SequenceMatcher
from typing import AbstractSet, Iterator, Sequence

from ted_policy.guard import Edge, Situation
from ted_policy.guard.graph import ACTIVE_FORM, ASK_AGAIN, RESUME
from ted_policy.guard.matching import describe
from ted_policy.stories.conflicts import StoryStep
from ted_policy.stories.states import LISTEN, State
from ted_policy.tools.review.known import KnownBot
from ted_policy.tools.review.paths import beats_of, then
from ted_policy.tools.review.replaying import Beat

MAX_ACTIONS = 6
LIKE_NAME = 0.65  # the least likeness of an intent's name and an action's
DEFAULT_RESPONSE = "utter_default"


def nearest_edge(bot: KnownBot, here: Situation) -> Edge | None:
    """Of the steps after the same intent or action, or else at the same question, the likest."""
    facts = _facts(bot, here)
    edges = bot.graph.edges_after(here.state.cue) or [
        edge
        for edge in bot.graph.edges
        if edge.situation.state.follows_message and edge.situation.question == here.question
    ]

    def likeness(edge: Edge) -> tuple[float, ...]:
        there = edge.situation
        shared = _overlap(facts, _facts(bot, there))
        kinship = _kinship(bot, here.question, there.question)
        return there.message == here.message, kinship, shared, -edge.step.position

    return max(edges, key=likeness, default=None)


def _facts(bot: KnownBot, here: Situation) -> set:
    sets = describe(bot.graph, here, True)
    return {(kind, item) for kind, items in enumerate(sets) for item in items}


def nearest_step(bot: KnownBot, path: Sequence[Beat], here: Situation) -> StoryStep | None:
    edge = None if bot.is_open(here) else nearest_edge(bot, here)
    return edge.step if edge else _likest_step(bot, path)


def _likest_step(bot: KnownBot, path: Sequence[Beat], action: str = "") -> StoryStep | None:
    """Without the graph: after the same intent or action, by its prompt and the words so far."""
    *_, (prompt, said, history) = _contexts([beat.state for beat in path])
    cue, best, most = path[-1].state.cue, None, (False, -1.0)
    for story in bot.graph.stories:
        for position, (theirs, words, earlier) in enumerate(_contexts(story.states)):
            label = story.labels[position]
            if label and action in ("", label) and story.states[position].cue == cue:
                likeness = theirs == prompt, _overlap(said, words) + _overlap(history, earlier)
                if likeness > most:
                    best, most = StoryStep(story, position), likeness
    return best


def _contexts(states: Sequence[State]) -> Iterator[tuple[str, set[str], set[str]]]:
    """At each state: the action before the message, its words, and all words and actions so far."""
    prompt = ""
    said: set[str] = set()
    history: set[str] = set()
    for before, state in zip([State(), *states], states):
        if state.follows_message:
            words = {*re.findall(r"\w+", state.text.lower()), state.intent, *state.entities}
            prompt, said = before.action, words - {""}
        history = history | said | {state.action}
        yield prompt, said, history


def _overlap(ours: AbstractSet, theirs: AbstractSet) -> float:
    return len(ours & theirs) / max(1, len(ours | theirs))


def suggest_reply(
    bot: KnownBot, path: Sequence[Beat], refused: str | None, proposed: str | None
) -> list[Beat]:
    """`refused` is the action that went wrong, and `proposed` is the network's own choice."""
    *_, here = bot.follow([beat.state for beat in path])
    state = path[-1].state
    reply: list[Beat] = []
    action, edge = _first_action(bot, here, refused, proposed)
    if action != LISTEN and bot.is_open(here) and (step := _likest_step(bot, path, action)):
        # The graph cannot say how the reply goes on, so it goes on as in that story.
        for beat in beats_of(step.story.states[step.position :])[1:]:
            if beat.state.follows_message:
                break
            reply.append(then(reply[-1].state if reply else state, beat))
        action = LISTEN if reply else action
    while action != LISTEN and len(reply) < MAX_ACTIONS:
        reply.append(then(state, _with_effects(bot, action, edge)))
        state = reply[-1].state
        here = bot.advance(here, state)
        action, edge = _supported(bot, here) or (LISTEN, None)
        action = LISTEN if action in here.reply else action
    return reply


def _first_action(
    bot: KnownBot, here: Situation, refused: str | None, proposed: str | None
) -> tuple[str, Edge | None]:
    def is_usable(action: str | None) -> bool:
        is_known = action in bot.domain.action_names_or_texts
        rejected = () if here.reply else (here.state.loop,)  # a form that took it would be no gap
        return is_known and action not in (LISTEN, refused, *bot.fallbacks, *here.reply, *rejected)

    supported = _supported(bot, here, proposed)
    if supported and is_usable(supported[0]):
        return supported
    edge = nearest_edge(bot, here)
    if edge and edge.situation.state.cue == here.state.cue and _carries_over(bot, edge, here):
        action = here.question if edge.label in (ASK_AGAIN, RESUME, ACTIVE_FORM) else edge.label
        if is_usable(action):
            return action, edge
    names = sorted(filter(is_usable, bot.domain.user_actions_and_forms))
    likeness = {name: _likeness(here.message.intent, name) for name in names if not here.reply}
    named = [name for name in likeness if likeness[name] >= LIKE_NAME]
    by_name = max(named, key=likeness.__getitem__, default=None)
    by_network = proposed if bot.is_open(here) else None
    responses = [name for name in names if not bot.graph.kinds.is_custom(name)]
    choices = [by_name, by_network, here.question, DEFAULT_RESPONSE, proposed, *responses]
    return next((action for action in choices if action and is_usable(action)), LISTEN), None


def _supported(
    bot: KnownBot, here: Situation, preferred: str | None = None
) -> tuple[str, Edge | None] | None:
    if bot.guard.recorded.applies(here):
        actions = [a for a in bot.guard.recorded.permitted(here) or () if a == preferred]
    else:
        actions = bot.supported(bot.verdict(here))
    if not actions:
        return None
    action = preferred if preferred and preferred in actions else actions[0]
    edges = bot.graph.edges_after(here.state.cue)
    return action, next((edge for edge in edges if edge.step.action == action), None)


def _carries_over(bot: KnownBot, edge: Edge, here: Situation) -> bool:
    """An answer's reply belongs to its question: "yes" must not book what another task asked."""
    if edge.is_request or here.reply or (edge.task == here.task.intent and here.message.entities):
        return True
    is_harmless = not bot.graph.kinds.is_custom(edge.step.action)
    return is_harmless and _kinship(bot, here.question, edge.situation.question) > 0


def _kinship(bot: KnownBot, one: str, other: str) -> float:
    """The share of their answers that two questions have in common."""
    answers = bot.graph.roles.answers
    ours, theirs = (
        {(i, frozenset(e)) for i, e in answers.get(q, {}).items()} for q in (one, other)
    )
    return 1 if one == other else _overlap(ours, theirs)


def _with_effects(bot: KnownBot, action: str, edge: Edge | None) -> Beat:
    """With the slots and the form that the action leaves in a story."""
    if edge and edge.step.action == action:
        position = edge.step.position
        beats = beats_of(edge.step.story.states[position : position + 2])
        if len(beats) == 2:
            return beats[1]
    return Beat(State(action, loop=action if action in bot.graph.kinds.forms else ""))


def _likeness(intent: str, action: str) -> float:
    def bare(name: str) -> str:
        words = name.lower().split("_")
        return "_".join(word for word in words if word not in ("utter", "action", "ask"))

    return SequenceMatcher(None, bare(intent), bare(action)).ratio() if bare(intent) else 0
