"""The smallest change to a conversation that changes a policy's choice, found by trying."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Callable, Iterable, Iterator, NamedTuple, Optional, Sequence, Tuple

from ted_policy.stories.states import Slots, SlotValue, State
from ted_policy.stories.turns import split_turns
from ted_policy.stories.wording import NameValue, describe_state

# These bound the time that one search takes.
RECENT_TURNS = 10
OTHER_VALUES = 30
STATES_SEARCHED = 40  # a flip is looked for on this end of a conversation, and confirmed on all
FLIPS_CONFIRMED = 3

# An edit counts positions back from the end, so it suits any end of its conversation. A removed
# state leaves None, so that they stay valid.
EditedStates = Tuple[Optional[State], ...]
# The policy's action after each history, or None where it abstains.
Choose = Callable[[Sequence[Sequence[State]]], Sequence[Optional[str]]]


@dataclass(frozen=True)
class Edit:
    """A change to a conversation, with the words that describe it."""

    words: str
    apply: Callable[[EditedStates], EditedStates]


class Flip(NamedTuple):
    """An edit that changes the policy's choice, and the new action, or None if it abstains."""

    edit: Edit
    action: str | None


def latest(states: Sequence[State], least: int) -> Sequence[State]:
    """Return the last `least` states, or somewhat more.

    The start moves in strides, so that the guard can reuse its readings.
    """
    stride = least // 2
    return states[max(0, len(states) - least) // stride * stride :]


def edited(states: Sequence[State], edit: Edit) -> list[State]:
    return list(filter(None, edit.apply(tuple(states))))


def smallest_flip(
    states: Sequence[State],
    choose: Choose,
    edits: Sequence[Edit],
    last_resorts: Sequence[Edit] = (),
    wanted: str | None = None,
) -> Flip | None:
    """Return an edit that changes the choice, or else a last resort that does.

    One that leads to `wanted` comes first.
    """
    searched = latest(states, STATES_SEARCHED)
    present, *at_end = choose([states, searched] if len(searched) < len(states) else [states])
    if at_end and at_end != [present]:  # the choice rests on something older
        searched = states
    if wanted == present:
        wanted = None

    def flips_among(tried: Sequence[Edit], within: Sequence[State]) -> list[Flip]:
        actions = choose([edited(within, edit) for edit in tried]) if tried else []
        flips = [Flip(edit, action) for edit, action in zip(tried, actions) if action != present]
        return sorted(flips, key=lambda flip: (wanted not in (None, flip.action), not flip.action))

    def search(tried: Sequence[Edit]) -> list[Flip]:
        flips = flips_among(tried, searched)
        if len(searched) == len(states):
            return flips
        confirmed = (flips_among([flip.edit], states) for flip in flips[:FLIPS_CONFIRMED])
        return next(filter(None, confirmed), [])

    return next(iter(search(edits) or search(last_resorts)), None)


def context_edits(
    states: Sequence[State], history: int, shown: Iterable[Slots], name_value: NameValue
) -> list[Edit]:
    """Return edits to all but the latest intent. `shown` are the slots that stories have here."""
    turns = split_turns(states)
    seen = [turn for turn in turns if turn.end > len(states) - history][-RECENT_TURNS:]
    last = turns[-1].start if turns else 0
    edits = list(_slot_edits(states, history, last, shown, name_value))
    for back, turn in enumerate(reversed(seen)):
        message = describe_state(states[turn.start]._replace(entities=()))
        where = f"{message} ({back} turn{'s' * (back > 1)} back)" if back else message
        start, end = turn.start - len(states), turn.end - len(states)
        for entity in turn.entities:
            words = f"without the entity {entity} in {where}"
            edits.append(Edit(words, partial(_without_entity, start, entity)))
        if back:
            words = f"without the turn {where}"
            edits.append(Edit(words, partial(_without_states, start, end)))
    if states[-1].loop:
        edits.append(Edit(f"without the form {states[-1].loop} active", _without_loop))
    return edits


def sweeping_edits(states: Sequence[State], intents: Iterable[str]) -> list[Edit]:
    """Return edits that forget all earlier turns, or give the latest message another intent."""
    turns = split_turns(states)
    if not turns:
        return []
    edits = []
    if len(turns) > 2:
        forget = partial(
            _without_states, turns[0].start - len(states), turns[-1].start - len(states)
        )
        edits.append(Edit("without all earlier turns", forget))
    position = turns[-1].start
    for intent in dict.fromkeys(intents):
        if intent and intent != turns[-1].intent:
            words = f"with /{intent} instead of {describe_state(states[position])}"
            edits.append(Edit(words, partial(_with_intent, position - len(states), intent)))
    return edits


def _slot_edits(
    states: Sequence[State],
    history: int,
    last: int,
    shown: Iterable[Slots],
    name_value: NameValue,
) -> Iterator[Edit]:
    present = dict(states[-1].slots)
    for name in dict.fromkeys(n for state in states[-history:][::-1] for n, _ in state.slots):
        yield Edit(f"without slot {name}", partial(_with_slot, -len(states), name, None))
    others = dict.fromkeys(slot for slots in shown for slot in slots)
    others = dict.fromkeys((name, value) for name, value in others if present.get(name) != value)
    for name, value in islice(others, OTHER_VALUES):
        # A value is replaced from where it was given; a new one comes with the latest message.
        start = len(states) - 1 if name in present else last
        while name in present and start and (name, present[name]) in states[start - 1].slots:
            start -= 1
        words = f"with slot {name} {name_value(name, value)}"
        yield Edit(words, partial(_with_slot, start - len(states), name, value))


def _changed(
    states: EditedStates, positions: range, change: Callable[[State], State | None]
) -> EditedStates:
    start, end = (max(0, len(states) + at) for at in (positions.start, positions.stop))
    return (
        *states[:start],
        *(state and change(state) for state in states[start:end]),
        *states[end:],
    )


def _with_slot(
    start: int, name: str, value: SlotValue | None, states: EditedStates
) -> EditedStates:
    def change(state: State) -> State:
        kept = [slot for slot in state.slots if slot[0] != name]
        return state.with_slots(tuple(kept if value is None else sorted([*kept, (name, value)])))

    return _changed(states, range(start, 0), change)


def _without_entity(position: int, entity: str, states: EditedStates) -> EditedStates:
    def change(state: State) -> State:
        return state._replace(entities=tuple(e for e in state.entities if e != entity))

    return _changed(states, range(position, position + 1), change)


def _with_intent(position: int, intent: str, states: EditedStates) -> EditedStates:
    return _changed(
        states,
        range(position, position + 1),
        lambda s: s._replace(intent=intent, text="", entities=()),
    )


def _without_states(start: int, end: int, states: EditedStates) -> EditedStates:
    return _changed(states, range(start, end), lambda state: None)


def _without_loop(states: EditedStates) -> EditedStates:
    return _changed(states, range(-len(states), 0), lambda state: state._replace(loop=""))
