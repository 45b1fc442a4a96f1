"""Featurizes each distinct state once, so that a dialogue becomes an array of row numbers."""

from __future__ import annotations

from functools import partial
from typing import Any, Callable, Collection, Iterable, Iterator, Mapping, NamedTuple, Sequence

import numpy as np

from ted_policy.next_action.features.text import BOT_TEXT, USER_TEXT, NluFeatures
from ted_policy.next_action.features.vocabulary import Columns, Vocabulary, name_bag
from ted_policy.stories.states import LISTEN, Message, State, window_start


class Recap(NamedTuple):
    """The topic, the last question and the last message, as one step sees them."""

    topic: Message  # the intent that opened it, with every entity given since
    prompt: str  # the bot's last action before the latest message
    message: Message


def recaps(
    states: Sequence[State], positions: Collection[int], topics: Collection[str], history: int
) -> Iterator[Recap]:
    """Yield a recap for each of `positions`, in order.

    `topics` are the intents that open a topic.
    """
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


class StateTable:
    """The features of states, in three parts: the message, the previous action, and slots and loop.

    `bags` holds each distinct part, and `parts[row]` the three bag numbers of a state or of a
    recap. Row 0 and bag 0 are empty, and serve as padding.
    """

    def __init__(
        self, vocabulary: Vocabulary, bot_texts: Mapping[str, Columns], nlu: NluFeatures
    ) -> None:
        self.bags: list[Columns] = [([], [])]
        self.parts: list[tuple[int, int, int]] = [(0, 0, 0)]
        self._vocabulary, self._bot_texts, self._nlu = vocabulary, bot_texts, nlu
        self._rows: dict[State | Recap, int] = {}
        self._bag_numbers: dict[Any, int] = {}

    def rows(self, items: Iterable[State | Recap]) -> np.ndarray:
        known = self._rows
        return np.array([known.get(item) or self._add(item) for item in items], np.int32)

    def _add(self, item: State | Recap) -> int:
        if isinstance(item, State):
            first, action = item.message, item.action
            last = self._bag(
                (item.slots, item.loop), lambda context: self._vocabulary.context_columns(*context)
            )
        else:
            first, action = item.topic, item.prompt
            last = self._bag(item.message, self._message_columns)
        self._rows[item] = len(self.parts)
        self.parts.append(
            (self._bag(first, self._message_columns), self._bag(action, self._action_columns), last)
        )
        return self._rows[item]

    def _bag(self, part: Any, featurize: Callable[[Any], Columns]) -> int:
        if part not in self._bag_numbers:
            self._bag_numbers[part] = len(self.bags)
            self.bags.append(featurize(part))
        return self._bag_numbers[part]

    def _message_columns(self, message: Message) -> Columns:
        return self._vocabulary.user_columns(message, partial(self._nlu.of_text, USER_TEXT))

    def _action_columns(self, action: str) -> Columns:
        if action in self._bot_texts:
            return self._bot_texts[action]
        # A test story may hold a bot text that no training story has.
        bag = self._nlu.of_text(BOT_TEXT, action) if self._bot_texts else None
        return self._vocabulary.columns(bag or name_bag("action", action))
