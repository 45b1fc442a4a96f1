"""Each distinct state is featurized once, so that a dialogue becomes an array of row numbers."""

from __future__ import annotations

from functools import partial
from typing import Any, Callable, Iterable, Mapping

import numpy as np

from ted_policy.features.recap import Recap
from ted_policy.features.text import BOT_TEXT, USER_TEXT, NluFeatures
from ted_policy.features.vocabulary import Columns, Vocabulary, name_bag
from ted_policy.stories.states import Message, State


class StateTable:
    """A state has three parts: the user's message, the previous action, and slots and loop.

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
