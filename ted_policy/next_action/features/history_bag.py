"""A step's whole history as one bag of named features, for the linear model."""

from __future__ import annotations

import math
import re
from collections import Counter
from functools import lru_cache
from typing import Iterable, Sequence

from ted_policy.next_action.features.text import USER_TEXT, NluFeatures
from ted_policy.next_action.features.vocabulary import Bag
from ted_policy.stories.states import State

FIRST, LATER = "first", "later"  # the two sides: a reply's first action, and the others
# With one penalty on all weights, a feature's scale says how much it is trusted.
TEXT_SCALE, OLDER_SCALE, EARLIER_TURN_SCALE, SET_SCALE = 1.5, 0.3, 0.4, 0.5


def history_bag(states: Sequence[State], nlu: NluFeatures) -> Bag:
    """Return the features of the step in the last state. A reply's first action has its own."""
    state, starts = states[-1], [at for at, s in enumerate(states) if s.follows_message]
    start = starts[-1] if starts else 0
    prompt = states[start - 1] if start else State()
    side = FIRST if state.follows_message else LATER
    bag: Bag = {side: 1.0}

    def add(part: str, features: Bag | Iterable[str], scale: float) -> None:
        pairs = features.items() if isinstance(features, dict) else ((f, 1.0) for f in features)
        bag.update((f"{side}/{part}/{name}", scale * value) for name, value in pairs)

    add("message", _message(states[start], nlu), 1 if state.follows_message else SET_SCALE)
    add("prompt", _name(prompt.action), 1 if state.follows_message else OLDER_SCALE)
    if state.follows_message:
        add("exchange", [f"{prompt.action}/{state.intent}"], SET_SCALE)
        for at in starts[-2:-1]:
            add("message before", _message(states[at], nlu), OLDER_SCALE)
            add("prompt before", _name(states[at - 1].action if at else ""), EARLIER_TURN_SCALE)
    else:
        reply = [earlier.action for earlier in states[start + 1 :]]
        add("action", _name(state.action), 1)
        add("reply", [*reply[:-1], f"{min(len(reply), 4)} actions"], 0.7)
    add("slots", _slots(state.slots, state.loop), 1)
    add("new slots", _slots(set(state.slots).difference(prompt.slots), ""), SET_SCALE)
    before = states[:start]
    actions = {earlier.action for earlier in before}
    add("done", actions, EARLIER_TURN_SCALE)
    add(
        "done words",
        {w for action in actions if " " not in action for w in _words(action)},
        OLDER_SCALE,
    )
    add("given", {name for s in states for name in (*s.entities, *_words(s.intent))}, SET_SCALE)
    add("said", _unit({word for earlier in before for word in _words(earlier.text)}), 1)
    return bag


@lru_cache(maxsize=4096)
def character_grams(text: str) -> Bag:
    """Return the text's character n-grams, which need no tokenizer and so serve any script.

    The result is cached, and must not be changed.
    """
    padded = f" {' '.join(text.casefold().split())} "
    sizes = (3, 4) if text.isascii() else (2, 3, 4)
    return _unit({padded[at : at + n] for n in sizes for at in range(len(padded) - n + 1)})


def _message(state: State, nlu: NluFeatures) -> Bag:
    if not state.text:
        return {**_name(state.intent), **{f"+{entity}": 1.0 for entity in state.entities}}
    featurized = nlu.of_text(USER_TEXT, state.text)
    norm = math.hypot(*featurized.values()) or 1
    bag = {name: TEXT_SCALE * value / norm for name, value in featurized.items()}
    return {
        **bag,
        **{gram: TEXT_SCALE * value for gram, value in character_grams(state.text).items()},
    }


def _name(name: str) -> Bag:
    return {f"={name}": 1.0, **_words(name)}


@lru_cache(maxsize=4096)
def _words(text: str) -> Bag:
    return _unit(re.findall(r"[^\W_]+", text.casefold()))


def _unit(names: Iterable[str]) -> Bag:
    counts = Counter(names)
    norm = math.hypot(*counts.values())
    return {name: count / norm for name, count in counts.items()}


def _slots(slots: Iterable[tuple[str, Sequence[float]]], loop: str) -> Bag:
    bag = {f"{name}#{at}": x for name, value in slots for at, x in enumerate(value) if x}
    return {f"form {loop}": float(bool(loop)), **{n: x for n, x in bag.items() if math.isfinite(x)}}
