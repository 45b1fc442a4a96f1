"""Each distinct state is featurized once, so that a dialogue becomes an array of row numbers."""

from __future__ import annotations

from typing import Any, Iterable, Mapping

import numpy as np

from ted_policy.features.states import State
from ted_policy.features.vocabulary import Columns, TextReader, Vocabulary, name_bag


class StateTable:
    """A state has three parts: the user's message, the previous action, and slots and loop.

    `bags` holds each distinct part, and `parts[row]` the three bag numbers of a state.
    Row 0 and bag 0 are empty, and serve as padding.
    """

    def __init__(
        self, vocabulary: Vocabulary, bot_texts: Mapping[str, Columns], read_text: TextReader
    ) -> None:
        self.bags: list[Columns] = [([], [])]
        self.parts: list[tuple[int, int, int]] = [(0, 0, 0)]
        self.read_text = read_text
        self._vocabulary = vocabulary
        self._bot_texts = bot_texts
        self._rows: dict[State, int] = {}
        self._bag_numbers: dict[Any, int] = {}

    def rows(self, states: Iterable[State]) -> np.ndarray:
        known = self._rows
        return np.array([known.get(state) or self._add(state) for state in states], np.int32)

    def _add(self, state: State) -> int:
        user, action, context = state[1:4], state.action, state[4:]
        numbers = self._bag_numbers
        if user not in numbers:
            self._add_bag(user, self._vocabulary.user_columns(state, self.read_text))
        if action not in numbers:
            self._add_bag(action, self._action_columns(action))
        if context not in numbers:
            self._add_bag(context, self._vocabulary.context_columns(state.slots, state.loop))
        self._rows[state] = len(self.parts)
        self.parts.append((numbers[user], numbers[action], numbers[context]))
        return self._rows[state]

    def _add_bag(self, key: Any, columns: Columns) -> None:
        self._bag_numbers[key] = len(self.bags)
        self.bags.append(columns)

    def _action_columns(self, action: str) -> Columns:
        if action in self._bot_texts:
            return self._bot_texts[action]
        return self._vocabulary.columns(name_bag("action", action))
