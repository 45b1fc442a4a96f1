"""Carries steps over from one save's preview to the next, where the edit cannot reach them."""

from __future__ import annotations

import json
from typing import Any, Hashable, NamedTuple, Sequence

from rasa.shared.core.domain import USED_ENTITIES_KEY
from rasa.shared.core.events import ActionExecuted, Event, SlotSet, UserUttered
from rasa.shared.core.trackers import DialogueStateTracker

from ted_policy.guard import TurnContext
from ted_policy.rasa_io.archives import TrainedModel, is_learned, is_memoization, is_rules
from ted_policy.rasa_io.replay_tracker import RULE_TABLES
from ted_policy.rasa_io.sessions import read_session
from ted_policy.stories.states import LISTEN, State
from ted_policy.tools.replay import CachedStep, ReplayCache
from ted_policy.tools.watch.preview import outcome

ANYWHERE = ""  # the cue of a rule that names no previous action


class Dependencies(NamedTuple):
    """All that a step's predictions rest on, beside its conversation."""

    cues: frozenset[str]  # only a rule that ends in one of these can match
    recalled: Sequence[tuple[int, str, str | None]]  # memoization's number, a key, its action
    guarded: Sequence[tuple[Sequence[State], TurnContext, Hashable]]


class RecordingLookup(dict):
    """Memoization's table, which notes what it is asked."""

    def __init__(self, table: dict[str, str], number: int, notes: list) -> None:
        super().__init__(table)
        self._number, self._notes = number, notes

    def get(self, key: Any, default: Any = None) -> Any:
        self._notes.append((self._number, key, super().get(key)))
        return super().get(key, default)


class CarriedCache(ReplayCache):
    """The steps of a preview. A right one is taken from `earlier` while its dependencies hold."""

    def __init__(self, model: TrainedModel, earlier: CarriedCache | None = None) -> None:
        super().__init__(model)
        self._recalled: list[tuple[int, str, str | None]] = []
        self._memories = model.find(is_memoization)
        for number, policy in enumerate(self._memories):
            policy.lookup = RecordingLookup(policy.lookup, number, self._recalled)
        ours = next((policy for policy in model.find(is_learned) if policy.model), None)
        self._guard: Any = ours.model if ours else None
        self._slots = {name: repr(s) for name, s in model.domain.as_dict().get("slots", {}).items()}
        self._rules = {
            (table, *rule)
            for policy in model.find(is_rules)
            for table in RULE_TABLES
            for rule in policy.lookup[table].items()
        }
        self._setting: Any = (
            [(loaded.name, loaded.policy.config) for loaded in model.policies],
            [self._slots.get(s.name) for s in model.domain.slots if s.initial_value is not None],
            (model.domain.form_names, model.rule_only_data, self._guard is None),
        )
        self._earlier: dict[int, CachedStep] = {}
        self._touched: set[str] = set()
        if earlier and earlier._setting == self._setting:
            self._touched = {_cue(key) for _, key, _ in self._rules ^ earlier._rules}
            self._earlier = earlier.steps

    def decide(self, tracker: DialogueStateTracker, event: ActionExecuted) -> CachedStep:
        asked = self._guard.asked if self._guard else []
        asked.clear()
        self._recalled.clear()
        known = super().decide(tracker, event)
        session = asked[0][0] if asked else read_session(tracker, self.model.domain)
        cues = frozenset(
            [ANYWHERE, session[-1].cue, session[-1].action, tracker.latest_action_name]
        )
        return known._replace(dependencies=Dependencies(cues, tuple(self._recalled), tuple(asked)))

    def recall(self, conversation: int) -> CachedStep | None:
        if conversation in self.steps:
            return self.steps[conversation]
        known = self._earlier.get(conversation)
        if not known or not known.step.is_right:
            return None
        cues, recalled, guarded = known.dependencies
        holds = (
            self._touched.isdisjoint(cues)
            and all(dict.get(self._memories[n].lookup, key) == then for n, key, then in recalled)
            and all(outcome(self._guard.decide(s, now)) == then for s, now, then in guarded)
        )
        return known if holds else None

    def identity(self, event: Event) -> Hashable:
        """Return the event's identity together with what the domain declares about it.

        An edit to the domain then leaves the steps of other conversations known.
        """
        declared: Hashable = None
        if isinstance(event, SlotSet):
            declared = self._slots.get(event.key)
        elif isinstance(event, UserUttered) and event.entities:
            names = {entity.get("entity") for entity in event.entities}
            used = self.model.domain.intent_config(event.intent_name).get(USED_ENTITIES_KEY)
            declared = used is None or tuple(n for n in used if n.partition("#")[0] in names)
        return super().identity(event), declared


def _cue(rule: str) -> str:
    """Return the intent or action just before a rule applies. `rule` is a JSON list of states."""
    last = json.loads(rule)[-1]
    action = last.get("prev_action", {}).get("action_name") or ANYWHERE
    intent = last.get("user", {}).get("intent")
    return f"/{intent}" if intent and action == LISTEN else action
