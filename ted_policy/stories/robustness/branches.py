"""Where stories part ways, and on which slots."""

from __future__ import annotations

from collections import defaultdict
from itertools import product
from typing import Iterator, NamedTuple, Sequence

from ted_policy.stories.robustness.roles import Roles
from ted_policy.stories.states import Slots, SlotValue, State
from ted_policy.stories.turns import START, split_turns

UNSET: SlotValue = ()


class Situation(NamedTuple):
    """A step without its slots and its older history."""

    topic: str
    prompt: str | None
    intent: str
    entities: tuple[str, ...]
    actions: tuple[str, ...]  # of this turn so far
    loop: str


class Branches:
    """A slot *matters* where one situation has several right actions and the slot varies."""

    def __init__(self, roles: Roles) -> None:
        self._roles = roles
        # situation -> action -> the slots that it is shown with
        self.shown: dict[Situation, dict[str, set[Slots]]] = defaultdict(lambda: defaultdict(set))
        next_actions: dict[str, set[str]] = defaultdict(set)
        set_by_action: dict[str, set[str]] = defaultdict(set)
        for story in roles.stories:
            steps = zip(self.situations(story.states), story.states, story.labels)
            for place, (situation, state, label) in enumerate(steps):
                if label is None or not place:
                    continue
                self.shown[situation][label].add(state.slots)
                if not state.follows_message:
                    next_actions[state.action].add(label)
                    changed = set(state.slots) ^ set(story.states[place - 1].slots)
                    set_by_action[state.action].update(name for name, _ in changed)
        self._varying = {
            situation: _varying_slots([slots for seen in by_action.values() for slots in seen])
            for situation, by_action in self.shown.items()
            if len(by_action) > 1
        }
        # A look-up action that sets a slot branches on it, whichever topic it is used in.
        self._looked_up = {a: set_by_action[a] for a in next_actions if len(next_actions[a]) > 1}

    def situations(self, states: Sequence[State]) -> Iterator[Situation]:
        """One for each state."""
        roles = self._roles
        turns = split_turns(states)
        opening = states[: turns[0].start] if turns else states
        for place, state in enumerate(opening):
            actions = tuple(earlier.action for earlier in opening[1 : place + 1])
            yield Situation("", None, "", (), actions, state.loop)
        topics = roles.topics_before(states)
        for turn in turns:
            is_start = turn.intent in roles.starters
            # After a digression's reply it is the prompt, and no slot, that says how to go on.
            is_free = is_start and (turn.prompt, turn.intent) not in roles.digressions
            context = (turn.intent, START) if is_free else (topics[turn.start], turn.prompt)
            for done, state in enumerate(states[turn.start : turn.end]):
                yield Situation(*context, turn.intent, turn.entities, turn.reply[:done], state.loop)

    def is_fork(self, situation: Situation) -> bool:
        return situation in self._varying

    def slots_that_matter(self, situation: Situation) -> set[str]:
        looked_up = self._looked_up.get(situation.actions[-1], ()) if situation.actions else ()
        return self._varying.get(situation, set()).union(looked_up)

    def contradicts(self, situation: Situation, state: State, action: str) -> bool:
        """Whether the stories show this fork, and never take it this way with these slots."""
        if situation not in self._varying:
            return False
        matter = self._varying[situation]
        given = [slot for slot in state.slots if slot[0] in matter]
        shown = self.shown[situation].get(action, ())
        return all(given != [slot for slot in slots if slot[0] in matter] for slots in shown)

    def deciding_slots(self) -> Iterator[tuple[Situation, str]]:
        """Slots whose value alone settles the action at a fork."""
        for situation, names in self._varying.items():
            for name in sorted(names):
                values = self._values_by_branch(situation, name)
                if sum(map(len, values)) == len(set().union(*values)):
                    yield situation, name

    def interchangeable(self, name: str) -> set[tuple[SlotValue, SlotValue]]:
        """Pairs of a slot's values that share a branch at some fork, and part at none."""
        together, apart = set(), set()
        for situation, names in self._varying.items():
            if name in names:
                branches = self._values_by_branch(situation, name)
                shared = {pair for values in branches for pair in product(values, values)}
                shown = set().union(*branches)
                together |= shared
                apart |= set(product(shown, shown)) - shared
        return together - apart

    def _values_by_branch(self, fork: Situation, name: str) -> list[set[SlotValue]]:
        branches = self.shown[fork].values()
        return [{dict(slots).get(name, UNSET) for slots in seen} for seen in branches]


def _varying_slots(shown: Sequence[Slots]) -> set[str]:
    distinct = [set(slots) for slots in shown]
    return {name for name, _ in set.union(*distinct) - set.intersection(*distinct)}
