"""Limits on a reply's length, so that the bot stops before Rasa's circuit breaker trips."""

from __future__ import annotations

from collections import Counter
from itertools import groupby, takewhile
from typing import Sequence

from ted_policy.stories.states import State, Story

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

    def why_looping(self, history: Sequence[State], action: str) -> str | None:
        done = [
            s.action
            for s in takewhile(lambda s: s.action and not s.follows_message, reversed(history))
        ]
        if done.count(action) >= self._repeats.get(action, 1):
            return f"no story runs '{action}' so often in one turn"
        if len(done) >= self._longest + SPARE_ACTIONS:
            return "no story has so many actions in one turn"
        return None
