"""What a listener would keep in mind at each step, read from the history that the step sees."""

from __future__ import annotations

from typing import Collection, Iterator, NamedTuple, Sequence

from ted_policy.stories.states import LISTEN, Message, State, window_start


class Recap(NamedTuple):
    """The topic, the last question and the last message, as one step sees them."""

    topic: Message  # the intent that opened it, with every entity given since
    prompt: str  # the bot's last action before the latest message
    message: Message


def recaps(
    states: Sequence[State], positions: Collection[int], topics: Collection[str], history: int
) -> Iterator[Recap]:
    """One for each of `positions`, in order. `topics` are the intents that open one."""
    topic_at = message_at = -1
    given: dict[str, int] = {}  # entity -> where it was last given
    for position, state in enumerate(states):
        if state.action == LISTEN:
            message_at = position
            if state.intent in topics:
                topic_at, given = position, {}
            given.update(dict.fromkeys(state.entities, position))
        if position not in positions:
            continue
        oldest = window_start(position, history)
        topic = states[topic_at].intent if topic_at >= oldest else ""
        entities = tuple(sorted([entity for entity, at in given.items() if at >= oldest]))
        yield Recap(
            Message(topic, "", entities),
            states[message_at - 1].action if message_at > oldest else "",
            states[message_at].message if message_at >= oldest else Message(),
        )
