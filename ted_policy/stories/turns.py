"""A story or a history as turns, and what the turns of stories and rules show.

A turn is a message, and the bot's actions up to its next listen.
"""

from __future__ import annotations

from collections import Counter
from itertools import groupby
from typing import Iterable, NamedTuple, Sequence

from ted_policy.stories.states import LISTEN, State, Story

START = ""  # the prompt of a conversation's first message

SPARE_ACTIONS = 2  # by which a reply may outgrow the longest in the stories


class StoryTurn(NamedTuple):
    """A message and the bot's reply to it, with where they lie among a story's states."""

    start: int  # the position of the state that holds the message
    end: int  # one past its last state
    prompt: str | None  # the bot's last action before the message; None if out of sight
    intent: str
    entities: tuple[str, ...]
    reply: tuple[str, ...]  # without the listen that ends it

    @property
    def first_action(self) -> str:
        return self.reply[0] if self.reply else LISTEN


def split_turns(states: Sequence[State]) -> list[StoryTurn]:
    starts = [position for position, state in enumerate(states) if state.action == LISTEN]
    prompt = states[starts[0] - 1].action if starts and starts[0] else None
    turns = []
    for start, end in zip(starts, [*starts[1:], len(states)]):
        message = states[start]
        reply = tuple(state.action for state in states[start + 1 : end])
        turns.append(StoryTurn(start, end, prompt, message.intent, message.entities, reply))
        prompt = reply[-1] if reply else prompt
    return turns


def always_ruled(rules: Sequence[Story]) -> set[str]:
    """Return the intents that a rule answers whatever the history, the entities and the slots."""
    return {
        state.intent
        for rule in rules
        for state in rule.states[1:2]
        if rule.labels[0] is None
        if not (state.entities or state.loop or state.slots != rule.states[0].slots)
    }


class LoopLimits:
    """The limits on a reply: no action runs more often in a turn than it does in some story."""

    def __init__(self, stories: Sequence[Story]) -> None:
        replies = {
            tuple(state.action for state in states)
            for story in stories
            for is_message, states in groupby(story.states[1:], lambda s: s.follows_message)
            if not is_message
        }
        # The highest count comes last, and stays.
        self._repeats = dict(sorted(count for reply in replies for count in Counter(reply).items()))
        self._longest = max(map(len, replies), default=0)

    def is_exceeded(self, reply: Sequence[str], action: str) -> bool:
        """Return whether the action would make the reply longer or more repetitive than allowed."""
        is_repeat = reply.count(action) >= self._repeats.get(action, 1)
        return action != LISTEN and (is_repeat or len(reply) >= self._longest + SPARE_ACTIONS)


def shown_turns(stories: Iterable[Story]) -> set[tuple[str | None, str, str]]:
    """Return each prompt and intent of the stories, with each action of the reply to them."""
    turns = (turn for story in stories for turn in split_turns(story.states))
    return {(t.prompt, t.intent, action) for t in turns for action in t.reply or [LISTEN]}


def rule_steps(rules: Iterable[Story]) -> set[tuple[str, str | None]]:
    """Return each cue of the rules, with the action that follows it."""
    return {(s.cue, label) for rule in rules for s, label in zip(rule.states, rule.labels)}
