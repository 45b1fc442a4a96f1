"""States in the words of a story file."""

from __future__ import annotations

from typing import Callable

from ted_policy.stories.states import SlotValue, State

# A slot's name and features -> its value in words, such as "electric" or "set".
NameValue = Callable[[str, SlotValue], str]


def describe_state(state: State) -> str:
    """Return the words for the message or the action that led to a state."""
    if not state.follows_message:
        return state.action or "the start"
    if not state.intent:
        return f'"{state.text}"' if state.text else "a message without an intent"
    return f"/{state.intent}" + (f"{{{', '.join(state.entities)}}}" if state.entities else "")


def describe_difference(theirs: State, ours: State, name_value: NameValue) -> str:
    """Return the words for what a story has in `theirs`, where the conversation has `ours`."""
    if describe_state(theirs) != describe_state(ours):
        return f"{describe_state(theirs)} instead of {describe_state(ours)}"
    if theirs.loop != ours.loop:
        return f"the form {theirs.loop} active" if theirs.loop else "no form active"
    values = dict(theirs.slots)
    names = sorted({name for name, _ in set(theirs.slots) ^ set(ours.slots)})
    return ", ".join(
        f"slot {name} {name_value(name, values[name]) if name in values else 'unset'}"
        for name in names
    )
