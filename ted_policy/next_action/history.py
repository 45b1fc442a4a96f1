"""The part of a session that the network reads: it was trained on stories, not on rules."""

from __future__ import annotations

from typing import AbstractSet, Collection, Sequence

from ted_policy.stories.states import BY_RULE, State
from ted_policy.stories.turns import split_turns


def without_rule_turns(states: Sequence[State]) -> list[State]:
    return for_network(states, (), None)[0]


def latest_for_network(
    states: Sequence[State], questions: Collection[str], actions: AbstractSet[str] | None, most: int
) -> tuple[list[State], list[int]]:
    """Return the last `most` states of `for_network`, reading no more states than they need."""
    length = 2 * most
    while True:
        start = max(0, len(states) - length)
        while start and not states[start].follows_message:
            start -= 1
        seen, positions = for_network(states[start:], questions, actions)
        if len(seen) >= most or not start:
            return seen[-most:], [start + position for position in positions[-most:]]
        length *= 2


def for_network(
    states: Sequence[State], questions: Collection[str], actions: AbstractSet[str] | None
) -> tuple[list[State], list[int]]:
    """Return the states that the network reads, and their positions in the session.

    A finished turn that rules handled is left out, unless it ends in one of the stories'
    `questions`. If the stories' `actions` are given, a turn with none of them is left out too,
    such as a custom fallback. Any other action that they lack is merged into the one before it.
    """
    hidden: set[int] = set()
    for turn in split_turns(states)[:-1]:
        by_rule = all(state.marks & BY_RULE for state in states[turn.start + 1 : turn.end])
        is_foreign = actions is not None and actions.isdisjoint(turn.reply)
        if turn.reply and (by_rule or is_foreign) and turn.reply[-1] not in questions:
            hidden.update(range(turn.start, turn.end))
    seen: list[State] = []
    positions: list[int] = []
    for position, state in enumerate(states):
        if position in hidden:
            continue
        is_follow_up = actions is not None and seen and state.action not in actions
        if is_follow_up and seen[-1].action and not seen[-1].follows_message:
            seen[-1] = seen[-1]._replace(slots=state.slots, loop=state.loop)
        else:
            seen.append(state.plain())
            positions.append(position)
    return seen, positions
