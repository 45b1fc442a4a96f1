"""States and labels as bags of named features, and the names as columns."""

from __future__ import annotations

import re
from collections import defaultdict
from functools import lru_cache
from typing import Any, Callable, Dict, Iterable, List, Mapping, Sequence, Tuple

import numpy as np

from ted_policy.stories.states import Message, Slots, SlotValue, State

Bag = Dict[str, float]
Columns = Tuple[List[int], List[float]]  # of one bag: where it is not zero, and its values there
TextReader = Callable[[str], Bag]

MAX_KNOTS = 16  # values of a float slot at which its ramps begin and end

_WHOLE_NAMES, _TOKENS = ("intent=", "action=", "bot="), ("intent~", "action~")
_NAME_TOKEN = re.compile(r"[^\W_]+")


@lru_cache(maxsize=4096)
def name_bag(kind: str, name: str) -> Bag:
    """Return the name and its tokens as features, so `utter_ask_city` resembles `utter_ask_date`.

    The result is cached, and must not be changed.
    """
    tokens = sorted(set(_NAME_TOKEN.findall(name.lower())))
    return {f"{kind}={name}": 1.0, **{f"{kind}~{token}": len(tokens) ** -0.5 for token in tokens}}


class Vocabulary:
    """The features that the stories hold. Any other feature is ignored, never guessed at."""

    def __init__(
        self, names: Sequence[str], knots: Mapping[str, Sequence[float]], binary: bool = False
    ) -> None:
        """Number the features.

        With `binary`, each token of a name counts 1, however many it has.
        """
        self.binary = binary
        self.names = list(names)
        self.knots = dict(knots)
        self._columns = {name: column for column, name in enumerate(self.names)}

    @classmethod
    def of(cls, states: Iterable[State], bags: Iterable[Bag], read_text: TextReader) -> Vocabulary:
        """Return the vocabulary of the stories' distinct states and of action and label bags."""
        states = list(states)
        slot_values = {slot for state in states for slot in state.slots}
        draft = cls([], _find_knots(slot_values))
        names = {name for bag in bags for name in bag}
        for slot in slot_values:
            names.update(draft._slot_bag(*slot))
        for message in {state.message for state in states}:
            names.update(_user_bag(message, read_text))
        names.update(f"loop={state.loop}" for state in states if state.loop)
        return cls(sorted(names), draft.knots)

    def of_tokens_alone(self) -> Vocabulary:
        """Return the papers' vocabulary, where an intent, action or text is only its tokens."""
        names = [name for name in self.names if not name.startswith(_WHOLE_NAMES)]
        return Vocabulary(names, self.knots, binary=True)

    def columns(self, bag: Bag) -> Columns:
        if self.binary:
            bag = {name: 1.0 if name.startswith(_TOKENS) else x for name, x in bag.items()}
        known = [name for name in bag if name in self._columns]
        return [self._columns[name] for name in known], [bag[name] for name in known]

    def user_columns(self, message: Message, read_text: TextReader) -> Columns:
        return self.columns(_user_bag(message, read_text))

    def context_columns(self, slots: Slots, loop: str) -> Columns:
        bag = {f"loop={loop}": 1.0}
        for slot in slots:
            bag.update(self._slot_bag(*slot))
        return self.columns(bag)

    def to_json(self) -> dict[str, Any]:
        return {"names": self.names, "knots": self.knots, "binary": self.binary}

    def _slot_bag(self, slot: str, value: SlotValue) -> Bag:
        # Only a categorical slot has over two features, and it gets one more for being set.
        bag = {f"slot={slot}": 1.0} if len(value) > 2 else {}
        for index, number in enumerate(value):
            name = f"slot={slot}#{index}"
            if name in self.knots:
                # One ramp between each two values that stories show: 5 and 10 on a scale to
                # 10,000 are then as easy to tell apart as true and false.
                knots = self.knots[name]
                for ramp, (low, high) in enumerate(zip(knots, knots[1:])):
                    if number > low:
                        bag[f"{name}>{ramp}"] = min(1.0, (number - low) / (high - low))
            elif number and np.isfinite(number):
                bag[name] = number
        return bag


def _user_bag(message: Message, read_text: TextReader) -> Bag:
    if message.text:
        return read_text(message.text)
    bag = dict(name_bag("intent", message.intent)) if message.intent else {}
    bag.update((f"entity={entity}", 1.0) for entity in message.entities)
    return bag


def _find_knots(slot_values: Iterable[tuple[str, SlotValue]]) -> dict[str, list[float]]:
    """Return the values that stories show for each slot feature that is a quantity, not a flag."""
    seen = defaultdict(set)
    for slot, value in slot_values:
        for index, number in enumerate(value):
            if np.isfinite(number):
                seen[f"slot={slot}#{index}"].add(number)
    knots = {}
    for name, numbers in sorted(seen.items()):
        if len(numbers) > 1 and not numbers <= {0.0, 1.0}:
            ordered = sorted(numbers)
            positions = np.linspace(0, len(ordered) - 1, min(len(ordered), MAX_KNOTS))
            knots[name] = [ordered[round(position)] for position in positions]
    return knots
