"""Conversations derived from a bot's test stories: perturbed ones, and ones that no story covers.

This works on Rasa's events, and shares no code with the variations that the policy trains on.
"""

from __future__ import annotations

import copy
import io
import random
from contextlib import redirect_stderr
from dataclasses import dataclass
from pathlib import Path
from typing import Iterable, Iterator, List, Sequence

from rasa.shared.core.domain import Domain
from rasa.shared.core.events import ActionExecuted, ActiveLoop, Event, SlotSet, UserUttered
from rasa.shared.core.generator import TrainingDataGenerator
from rasa.shared.core.trackers import DialogueStateTracker
from rasa.shared.core.training_data.structures import StoryGraph

from ted_policy.rasa_io.loading import load_story_steps
from ted_policy.rasa_io.testing_stories import read_test_stories

LISTEN = "action_listen"


@dataclass(frozen=True)
class Exchange:
    message: UserUttered
    events: Sequence[Event]  # all that follows it, up to the listen

    @property
    def actions(self) -> list[str]:
        return [event.action_name for event in self.events if isinstance(event, ActionExecuted)]

    @property
    def last_action(self) -> str:
        return self.actions[-1] if self.actions else ""


Conversation = List[Exchange]


def conversation_of(tracker: DialogueStateTracker) -> Conversation:
    """Whatever comes before the first message is left out."""
    exchanges: list[Exchange] = []
    for event in tracker.events:
        if isinstance(event, UserUttered):
            events: list[Event] = []
            exchanges.append(Exchange(event, events))
        elif exchanges and getattr(event, "action_name", None) != LISTEN:
            events.append(event)
    return exchanges


def read_known(data: Path, domain: Domain, with_rules: bool = True) -> list[Conversation]:
    """A bot's training data."""
    graph = StoryGraph(load_story_steps(data, domain))
    with redirect_stderr(io.StringIO()):  # its progress bars
        trackers = TrainingDataGenerator(graph, domain, augmentation_factor=0).generate()
    return _in_order(t for t in trackers if with_rules or not t.is_rule_tracker)


def read_tests(tests: Path, domain: Domain) -> list[Conversation]:
    """The test stories that start with a message."""
    return _in_order(
        story
        for story in read_test_stories(tests, domain)
        if len(story.events) > 1 and isinstance(story.events[1], UserUttered)
    )


def _in_order(trackers: Iterable[DialogueStateTracker]) -> list[Conversation]:
    """Rasa's order changes from run to run, and every model must get the same conversations."""
    ordered = sorted(trackers, key=lambda t: [str(e.as_story_string()) for e in t.events])
    return [conversation_of(tracker) for tracker in ordered]


class Perturber:
    """`known` is the training data, rules included. It says which changes should not matter."""

    def __init__(self, known: Sequence[Conversation], domain: Domain, seed: int = 0) -> None:
        self._known, self._domain, self._random = known, domain, random.Random(seed)
        self._pairs = {
            (before.last_action, exchange.message.intent_name)
            for conversation in known
            for before, exchange in zip(conversation, conversation[1:])
        }
        self._entities = {
            (exchange.message.intent_name, entity["entity"])
            for conversation in known
            for exchange in conversation
            for entity in exchange.message.entities
        }

    def perturbed(self, tests: Sequence[Conversation]) -> Iterator[tuple[str, Conversation, int]]:
        """The kind, the conversation, and the first exchange that counts."""
        finished = [test for test in tests if not _ends_in_form(test)]
        for test in tests:
            if finished:
                earlier = [self._random.choice(finished) for _ in range(self._random.randint(1, 3))]
                prefix = [exchange for story in earlier for exchange in _tidied(story)]
                yield "topics", [*prefix, *test], len(prefix)
            for kind, changed in (
                ("entities", self._with_stray_entities(test)),
                ("slots", self._with_foreign_slots(test)),
                ("digressions", self._with_more_digressions(test)),
            ):
                if changed:
                    yield kind, changed, 0

    def uncovered(self, tests: Sequence[Conversation]) -> Iterator[tuple[str, Conversation]]:
        """Each ends in a message with an answer from elsewhere, or an intent in no story."""
        messages = {e.message.intent_name: e.message for c in self._known for e in c}
        foreign = sorted(set(self._domain.intents) - set(messages) - _BUILT_IN) or ["unheard_of"]
        answers = sorted(set(messages) - self._self_contained_intents())
        for test in tests:
            prefix = test[: self._random.randint(1, len(test))]
            if _ends_in_form(prefix):
                continue  # the form takes the message, whatever the policy thinks
            intent = self._random.choice(foreign)
            yield "foreign", [*prefix, Exchange(UserUttered(f"/{intent}", {"name": intent}), [])]
            misplaced = [i for i in answers if (prefix[-1].last_action, i) not in self._pairs]
            if misplaced:
                yield "shuffled", [*prefix, Exchange(messages[self._random.choice(misplaced)], [])]

    def _self_contained_intents(self) -> set[str]:
        """Those that open a story or a rule, or that interrupt and leave the question open."""
        return {
            exchange.message.intent_name
            for conversation in self._known
            for index, exchange in enumerate(conversation)
            if not index or _is_digression(conversation, index)
        }

    def _with_stray_entities(self, test: Conversation) -> Conversation | None:
        changed = []
        for exchange in test:
            message = copy.deepcopy(exchange.message)
            used = self._entities
            strays = [e for e in self._domain.entities if (message.intent_name, e) not in used]
            if strays:
                message.entities.append({"entity": self._random.choice(strays), "value": "stray"})
            changed.append(Exchange(message, exchange.events))
        return changed if self._domain.entities else None

    def _with_foreign_slots(self, test: Conversation) -> Conversation | None:
        """Slots of stories that open with an intent which this conversation never has."""
        intents = {exchange.message.intent_name for exchange in test}
        related = [test, *(c for c in self._known if c and c[0].message.intent_name in intents)]
        own = {event.key for conversation in related for event in _slot_events(conversation)}
        featurized = {slot.name for slot in self._domain.slots if slot.influence_conversation}
        foreign = {
            event.key: event
            for conversation in self._known
            for event in _slot_events(conversation)
            if event.key in featurized - own and event.value is not None
        }
        if not foreign:
            return None
        names = self._random.sample(sorted(foreign), min(3, len(foreign)))
        first = Exchange(test[0].message, [*(foreign[name] for name in names), *test[0].events])
        return [first, *test[1:]]

    def _with_more_digressions(self, test: Conversation) -> Conversation | None:
        places = [index for index in range(1, len(test)) if _is_digression(test, index)]
        if not places:
            return None
        place = self._random.choice(places)
        return [*test[:place], *[test[place]] * self._random.randint(4, 10), *test[place:]]


_BUILT_IN = {"restart", "back", "session_start"}  # Rasa's default rules answer these


def _is_digression(conversation: Conversation, index: int) -> bool:
    exchange = conversation[index]
    is_plain = not any(isinstance(event, (SlotSet, ActiveLoop)) for event in exchange.events)
    repeats = exchange.last_action == conversation[index - 1].last_action
    return len(exchange.actions) > 1 and repeats and is_plain


def _slot_events(conversation: Conversation) -> list[SlotSet]:
    return [e for exchange in conversation for e in exchange.events if isinstance(e, SlotSet)]


def _ends_in_form(conversation: Conversation) -> bool:
    loops = [e for exchange in conversation for e in exchange.events if isinstance(e, ActiveLoop)]
    return bool(loops and loops[-1].name)


def _tidied(conversation: Conversation) -> Conversation:
    """With its slots cleared at the end: a later story may rightly branch on them."""
    resets = [SlotSet(key, None) for key in sorted({e.key for e in _slot_events(conversation)})]
    last = conversation[-1]
    return [*conversation[:-1], Exchange(last.message, [*last.events, *resets])]
