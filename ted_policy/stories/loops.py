"""Limits on a reply's length, so that the bot stops before Rasa's circuit breaker trips."""

from __future__ import annotations

from collections import Counter
from itertools import groupby
from typing import Sequence

from ted_policy.stories.states import LISTEN, Story

SPARE_ACTIONS = 2  # by which a reply may outgrow the longest in the stories


class LoopLimits:
    """No action runs more often in a turn than it does in some story."""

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
