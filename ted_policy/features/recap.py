"""What a listener would keep in mind at each step, read from the history that the step sees."""

from __future__ import annotations

from typing import Collection, Iterator, NamedTuple, Sequence

from ted_policy.stories.states import LISTEN, State

Message = tuple  # (intent, text, entities), as in a state
NO_MESSAGE = ("", "", ())


class Recap(NamedTuple):
    topic: Message  # the intent that opened it, with every entity given since
    prompt: str  # the bot's last action before the latest message
    message: Message


def recaps(
    states: Sequence[State], places: Collection[int], topics: Collection[str], history: int
) -> Iterator[Recap]:
    """One for each of `places`, in order. `topics` are the intents that open one."""
    topic_at = message_at = -history - 1
    given: dict[str, int] = {}  # entity -> where it was last given
    for place, state in enumerate(states):
        if state.action == LISTEN:
            message_at = place
            if state.intent in topics:
                topic_at, given = place, {}
            given.update(dict.fromkeys(state.entities, place))
        if place not in places:
            continue
        oldest = place + 1 - history
        topic = states[topic_at].intent if topic_at >= oldest else ""
        entities = tuple(sorted([entity for entity, at in given.items() if at >= oldest]))
        yield Recap(
            (topic, "", entities),
            states[message_at - 1].action if message_at > max(0, oldest) else "",
            states[message_at][1:4] if message_at >= oldest else NO_MESSAGE,
        )
