"""Which rule applies at a step, as Rasa's `RulePolicy` decides it. That one needs TensorFlow."""

from __future__ import annotations

import json
from collections import defaultdict
from typing import Any, Iterator, Mapping, NamedTuple, Sequence

from rasa.shared.core.constants import RULE_SNIPPET_ACTION_NAME, SHOULD_NOT_BE_SET
from rasa.shared.core.domain import Domain
from rasa.shared.core.events import ActionExecuted, SlotSet
from rasa.shared.core.trackers import DialogueStateTracker

from ted_policy.rasa_io.expansion import StoryPath
from ted_policy.rasa_io.stories import read_state
from ted_policy.stories.conflicts import StoryStep
from ted_policy.stories.states import LISTEN, State


class Condition(NamedTuple):
    """What one state of a rule asks of a conversation's state."""

    state: State  # whatever is set here must be the same there
    unset: frozenset[str]  # slots

    def holds(self, there: State) -> bool:
        here, slots = self.state, dict(there.slots)
        if not here.action or here.action != there.action:
            return here.action == there.action
        loops = ("",) if here.loop == SHOULD_NOT_BE_SET else (here.loop or there.loop,)
        return (
            all(not mine or mine == theirs for mine, theirs in zip(here.message, there.message))
            and there.loop in loops
            and self.unset.isdisjoint(slots)
            and all(slots.get(name) == value for name, value in here.slots)
        )


class Clause(NamedTuple):
    """One action of a rule, and the latest states that call for it."""

    conditions: tuple[Condition, ...]
    step: StoryStep
    size: int  # of Rasa's key for it. Of the clauses that apply, the largest wins


class Rulebook:
    def __init__(self, rules: Sequence[StoryPath], domain: Domain) -> None:
        self.clauses = [clause for rule in rules for clause in _clauses(rule, domain)]
        self._by_cue: dict[str, list[Clause]] = defaultdict(list)
        for clause in self.clauses:
            self._by_cue[clause.conditions[-1].state.cue].append(clause)

    def winners(self, history: Sequence[State]) -> list[Clause]:
        """Return the largest clauses that apply after `history`."""
        applying = [
            clause
            for clause in self._by_cue.get(history[-1].cue, ())
            if len(clause.conditions) <= len(history)
            and all(map(Condition.holds, reversed(clause.conditions), reversed(history)))
        ]
        size = max((clause.size for clause in applying), default=0)
        return [clause for clause in applying if clause.size == size]

    def is_only_an_opening(self, clause: Clause) -> bool:
        """Return whether the clause is only the listen between a rule's first action and message.

        The rule does not bind that listen.
        """
        first, *rest = clause.conditions
        if rest or clause.step.action != LISTEN:
            return False
        return any(c.conditions[0] == first and c.conditions[1:] for c in self.clauses)


def _clauses(path: StoryPath, domain: Domain) -> Iterator[Clause]:
    rule, events, actions, _ = path
    # A slot's initial value is no condition, so only the slots that the rule sets are replayed.
    named = {event.key for event in events if isinstance(event, SlotSet)}
    tracker = DialogueStateTracker("", [slot for slot in domain.slots if slot.name in named])
    positions = {at: position for position, at in enumerate(actions)}
    states: list[Mapping[str, Any]] = []
    for at, event in enumerate(events):
        if isinstance(event, ActionExecuted):
            states.append(domain.get_active_state(tracker, omit_unset_slots=True))
            if tracker.latest_action_name == RULE_SNIPPET_ACTION_NAME:
                states = []
            elif at in positions and rule.labels[positions[at]]:
                step, size = StoryStep(rule, positions[at]), len(json.dumps(states))
                yield Clause(tuple(map(_condition, states)), step, size)
        if not isinstance(event, SlotSet) or event.key in tracker.slots:
            tracker.update(event)


def _condition(state: Mapping[str, Any]) -> Condition:
    slots = state.get("slots", {})
    return Condition(
        read_state(state), frozenset(n for n in slots if slots[n] == SHOULD_NOT_BE_SET)
    )
