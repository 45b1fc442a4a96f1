"""A bot as a program, its random user, and their conversations. Nothing here needs Rasa."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from random import Random
from typing import Any, ClassVar, Mapping, NamedTuple, Sequence

# A move is an intent with the entities that it carries, as in "inform+day+people".
Moves = Mapping[str, float]
IDLE = None  # in the place of a question, when none is open
MAX_TURNS = 30


class Message(NamedTuple):
    intent: str
    entities: Mapping[str, str]

    def __str__(self) -> str:
        return f"/{self.intent}{json.dumps(self.entities) if self.entities else ''}"


@dataclass
class Act:
    """An action, the slots that it sets, and the forms that it starts or ends (None)."""

    name: str
    slots: dict[str, Any] = field(default_factory=dict)
    loops: list[str | None] = field(default_factory=list)


class Turn(NamedTuple):
    message: Message
    acts: Sequence[Act]
    fills_form: bool

    @property
    def story_intent(self) -> str | None:
        return None if self.fills_form else self.message.intent


class Program:
    """One conversation with a bot. A subclass gives the domain, the user's moves and `reply`."""

    responses: ClassVar[Mapping[str, str]]
    custom_actions: ClassVar[Sequence[str]]
    slot_types: ClassVar[Mapping[str, Mapping[str, Any]]]
    entities: ClassVar[Mapping[str, Sequence[str]]]  # their values; each fills its namesake slot
    forms: ClassVar[Mapping[str, Sequence[str]]] = {}
    rules: ClassVar[Sequence[Mapping[str, Any]]] = ()
    # Rules of one action, which no story repeats. They leave the open question open.
    faq_rules: ClassVar[Mapping[str, str]] = {}

    moves: ClassVar[Mapping[str | None, Moves]]  # the user's, by the open question
    requests: ClassVar[tuple[int, int]] = (1, 3)  # the fewest and most in a conversation

    def __init__(self, world: Random) -> None:
        self.world = world  # decides what custom actions find
        self.slots: dict[str, Any] = dict.fromkeys(self.slot_types)
        self.question: str | None = IDLE
        self.form: str | None = None
        self.message = Message("", {})  # the latest
        self._acts: list[Act] = []

    def reply(self, intent: str, question: str | None) -> None:
        """Acts on a message, whose entities are in the slots by now."""
        raise NotImplementedError

    def hear(self, message: Message) -> Turn:
        self.message = message
        self.slots.update(message.entities)
        self._acts, form = [], self.form
        if message.intent in self.faq_rules:
            self.do(self.faq_rules[message.intent])
            if self.form:
                self.run_form(self.form)
        else:
            question, self.question = self.question, IDLE
            if message.intent in ("greet", "thank", "bye"):
                self.do(f"utter_{message.intent}")
            else:
                self.reply(message.intent, question)
        return Turn(message, self._acts, fills_form=self._acts[0].name == form)

    def do(self, action: str, **slots: Any) -> None:
        self._acts.append(Act(action, slots))
        self.slots.update(slots)

    def ask(self, question: str) -> None:
        self.do(question)
        self.question = question

    def chance(self, probability: float) -> bool:
        return self.world.random() < probability

    def run_form(self, form: str) -> bool:
        """Whether it is complete."""
        missing = [slot for slot in self.forms[form] if self.slots[slot] is None]
        loops = ([] if self.form == form else [form]) + ([] if missing else [None])
        self._acts.append(Act(form, loops=loops))
        self.form, self.question = (form, f"utter_ask_{missing[0]}") if missing else (None, IDLE)
        return not missing

    def leave_form(self) -> None:
        self._acts.append(Act("action_deactivate_loop", loops=[None]))
        self.form = None


class User:
    """Sees only which question is open, so it can talk to any bot with this domain."""

    def __init__(self, bot: type[Program], rng: Random) -> None:
        self._bot, self._rng = bot, rng
        self._opening = ["greet"] if rng.random() < 0.6 else []
        self._requests = rng.randint(*bot.requests)
        self._closing = [intent for intent in ("thank", "bye") if rng.random() < 0.4]

    def speak(self, question: str | None) -> Message | None:
        """None when the user has gone."""
        if self._opening:
            return Message(self._opening.pop(), {})
        if question is IDLE:
            if not self._requests:
                return Message(self._closing.pop(0), {}) if self._closing else None
            self._requests -= 1
        moves = self._bot.moves[question]
        intent, *entities = self._rng.choices(list(moves), list(moves.values()))[0].split("+")
        return Message(intent, {e: self._rng.choice(self._bot.entities[e]) for e in entities})


def converse(bot: type[Program], rng: Random) -> list[Turn]:
    program, user = bot(rng), User(bot, rng)
    turns: list[Turn] = []
    while len(turns) < MAX_TURNS and (message := user.speak(program.question)):
        turns.append(program.hear(message))
    return turns


def categorical(*values: str) -> dict[str, Any]:
    return {"type": "categorical", "values": list(values)}


TEXT, BOOL = {"type": "text"}, {"type": "bool"}
UNFEATURIZED = {"type": "text", "influence_conversation": False}
