"""Talks to a guard with no network, through a tracker that undoes turns as Rasa's does."""

import re

import numpy as np
from rasa.shared.core.events import (
    ActionExecuted,
    BotUttered,
    SessionStarted,
    SlotSet,
    UserUtteranceReverted,
)

from ted_policy.guard import Guard
from ted_policy.guard.trees import Trees, load_weights
from ted_policy.stories.states import APOLOGY, FALLBACK
from tests.policies.bots import LISTEN, Bot

LOST = None


def bot_of(stories, rules=(), **domain):
    """Responses named `utter_q_...` have a question mark."""
    questions = re.findall(r"utter_q_\w+", " ".join([*stories, *rules, *domain.get("actions", ())]))
    return Bot(stories, rules, questions, **domain)


def from_entity(name, kind="text", **details):
    return {"type": kind, "mappings": [{"type": "from_entity", "entity": name}], **details}


def reckless(seed):
    """Return weights whose ranker is sure of every candidate, and orders them at random."""
    random = np.random.default_rng(seed)
    features, thresholds = random.integers(200, size=(20, 3)), random.random((20, 3), "f4")
    ranker = Trees(features, thresholds, 0.2 + 0.2 * random.random((20, 4), "f4"))
    return load_weights()._replace(ranker=ranker)


class Replies:
    """Gives the rest of a turn after a written history."""

    def __init__(self, bot, weights=None, **keys):
        self.bot, self.guard = bot, Guard(bot.graph(weights, **keys))

    def verdict(self, line, *events):
        return self.guard.decide(self.guard.read(self.bot.session(line, *events)))

    def reply(self, line, *events):
        """Return the actions up to the next listen, or `LOST`."""
        done = []
        while not (verdict := self.verdict(line, *events, *map(ActionExecuted, done))).is_lost:
            if verdict.action == LISTEN:
                return " ".join(done)
            done.append(verdict.action)
            assert len(done) < 10
        return LOST


class Chat:
    """A live conversation. `effects` gives the slots that a custom action sets."""

    def __init__(self, replies, effects=lambda action: {}):
        self._replies, self._effects = replies, effects
        self.events = [ActionExecuted("action_session_start"), SessionStarted()]
        self.turns = []  # each message, with the actions that followed it

    @property
    def slots(self):
        return self._replies.bot.conversation("", *self.events).current_slot_values()

    def send(self, message, before_each=lambda action: None):
        bot, reply = self._replies.bot, []
        _, said = bot.conversation(message).events
        self.events += [ActionExecuted(LISTEN), said, *bot.domain.slots_for_entities(said.entities)]
        self.turns.append((message, reply))
        while (action := self._replies.verdict("", *self.events).action) != LISTEN:
            before_each(action)
            reply.append(action)
            assert len(reply) < 10, self.turns
            self.events.append(ActionExecuted(action))
            if action == FALLBACK:
                self.events += [BotUttered(APOLOGY), UserUtteranceReverted()]
            self.events += [SlotSet(*slot) for slot in self._effects(action).items()]
        return reply
