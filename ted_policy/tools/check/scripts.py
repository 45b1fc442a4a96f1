"""Turns a story into what a customer would type, and plays it on the live bot."""

from __future__ import annotations

import copy
from itertools import groupby
from typing import Any, Iterable, Mapping, NamedTuple, Sequence

from rasa.shared.core.constants import DEFAULT_ACTION_NAMES, DEFAULT_INTENTS, REQUESTED_SLOT
from rasa.shared.core.events import ActionExecuted, ActiveLoop, SlotSet, UserUttered

from ted_policy.rasa_io.applied import action_of
from ted_policy.rasa_io.archives import TrainedModel
from ted_policy.rasa_io.bot import Bot
from ted_policy.rasa_io.details import listed
from ted_policy.rasa_io.expansion import StoryPath
from ted_policy.rasa_io.findings import Place
from ted_policy.rasa_io.nlu import Nlu
from ted_policy.rasa_io.story_files import place_of
from ted_policy.stories.states import LISTEN
from ted_policy.tools.simulate import SimulatedBot, Stub, StubbedActions
from ted_policy.tools.testing.writing import Script, idle_stub, payload, slot_stub, user_step

MOST_FORM_ANSWERS = 20
_PLACEHOLDERS = {"bool": True, "float": 1, "list": ["something"]}


class Exchange(NamedTuple):
    """One message of a story, and the actions with which the story replies."""

    intent: str
    entities: tuple[tuple[str, Any], ...]
    reply: tuple[str, ...]
    prompt: str  # the bot's last action before the message
    form: str  # the one that is still active after the reply
    place: Place

    @property
    def text(self) -> str:
        return payload(self.intent, self.entities)


class Plot(NamedTuple):
    """A story as a customer and the action server would act it out."""

    slots: Mapping[str, Any]  # those that it opens with
    effects: Mapping[str, Mapping[str, Any]]  # the slots that each custom action sets
    exchanges: Sequence[Exchange]
    values: Mapping[str, Any]  # any that it gives a slot, with which a form can be filled


def plot_of(bot: Bot, path: StoryPath) -> Plot:
    """Return the story as a plot, up to its first message that has no intent."""
    slots: dict[str, Any] = {}
    values: dict[str, Any] = {}
    effects: dict[str, dict[str, Any]] = {}
    exchanges: list[Exchange] = []
    setting, prompt = slots, ""
    for event in path.events:
        if isinstance(event, UserUttered):
            if not event.intent_name:
                break
            entities = tuple((e["entity"], e.get("value") or "something") for e in event.entities)
            form = exchanges[-1].form if exchanges else ""
            place = place_of(event) or Place(path.story.file)
            exchanges.append(Exchange(event.intent_name, entities, (), prompt, form, place))
            setting = {}
        elif isinstance(event, ActionExecuted) and action_of(event) != LISTEN:
            prompt = action_of(event)
            is_first_call = is_served(bot, prompt) and prompt not in effects
            setting = effects.setdefault(prompt, {}) if is_first_call else {}
            if exchanges:
                exchanges[-1] = exchanges[-1]._replace(reply=(*exchanges[-1].reply, prompt))
        elif isinstance(event, ActiveLoop) and exchanges:
            exchanges[-1] = exchanges[-1]._replace(form=event.name or "")
        elif isinstance(event, SlotSet) and event.key != REQUESTED_SLOT:
            setting[event.key] = event.value
            if event.value is not None:
                values.setdefault(event.key, event.value)
    return Plot(slots, effects, exchanges, values)


def is_served(bot: Bot, action: str) -> bool:
    """Return whether the action is a custom one that does not override one of Rasa's own."""
    return bot.kinds.is_custom(action) and action not in DEFAULT_ACTION_NAMES


class Customer:
    """One conversation with the model, in which custom actions do what a plot says."""

    def __init__(self, bot: Bot, model: TrainedModel, plot: Plot) -> None:
        self._bot, self._domain, self._plot, self._nlu = bot, model.domain, plot, Nlu()
        stubs = {action: [slot_stub(slots)] for action, slots in plot.effects.items()}
        self._live = SimulatedBot(model, StubbedActions(stubs), "customer")
        self._live.start_session(plot.slots)
        self.messages: list[str] = []
        self.last_reply: list[str] = []
        self.prompt = ""  # the bot's last action

    def fork(self) -> Customer:
        """Return a customer who goes on separately from this point of the conversation."""
        twin = copy.copy(self)
        twin._live, twin.messages = self._live.fork(), list(self.messages)
        return twin

    def say(self, text: str) -> list[str]:
        """Send a message, and return the actions of the reply."""
        self.messages.append(text)
        reply = self._live.answer(self._nlu.message(text, self._domain))
        actions = [acted.step.predicted for acted in reply if acted.step.predicted != LISTEN]
        self.prompt, self.last_reply = actions[-1] if actions else self.prompt, actions
        return list(actions)

    def play(self, exchange: Exchange) -> list[str]:
        """Send the exchange's message, and return the actions of the reply.

        A form that ends within the story's reply is filled on the way.
        """
        if exchange.intent not in self._domain.intents:
            return []
        actions = self.say(exchange.text)
        for _ in range(MOST_FORM_ANSWERS):
            form = self._live.tracker.active_loop_name
            answer = (
                form and form != exchange.form and form in exchange.reply and self._answer_to_form()
            )
            if not answer:
                break
            actions += self.say(answer)
        return [action for action, _ in groupby(actions)]

    def follows(self, exchanges: Iterable[Exchange]) -> bool:
        """Play the exchanges, and return whether the bot replies as the story does."""
        return all(self.play(e) == [action for action, _ in groupby(e.reply)] for e in exchanges)

    def script(self, name: str, ran: Iterable[str] = (), barred: Iterable[str] = ()) -> Script:
        """Return the conversation as a test case, with assertions on its last message."""
        *earlier, last = self.messages
        actions = self._live.actions
        stubs: dict[str, Stub] = {
            action: idle_stub(action) for action in sorted(actions.unanswered)
        }
        stubs.update((action, own[0]) for action, own in actions.stubs.items())
        steps = [*map(user_step, earlier), user_step(last, ran, barred)]
        return Script(name, steps, self._plot.slots, stubs)

    def _answer_to_form(self) -> str | None:
        """Return a message that one of the requested slot's mappings takes."""
        tracker = self._live.tracker
        slot = tracker.slots.get(tracker.get_slot(REQUESTED_SLOT) or "")
        if slot is None:
            return None
        listed_values = getattr(slot, "values", None) or [
            _PLACEHOLDERS.get(slot.type_name, "something")
        ]
        value = self._plot.values.get(slot.name, listed_values[0])
        ignored = listed(self._domain.forms[tracker.active_loop_name], "ignored_intents")
        for mapping in slot.mappings:
            entity, excluded = mapping.get("entity"), [*ignored, *listed(mapping, "not_intent")]
            if mapping["type"] in ("from_entity", "from_text", "from_intent") and not mapping.get(
                "role"
            ):
                for intent in listed(mapping, "intent") or self._informing_intents:
                    if intent not in excluded:
                        return payload(intent, [(entity, value)] if entity else [])
        return None

    @property
    def _informing_intents(self) -> list[str]:
        """The domain's intents, with those first that are likeliest only to give a value."""
        roles = self._bot.graph.roles
        usual = [intent for intent in self._domain.intents if intent not in DEFAULT_INTENTS]
        return sorted(
            usual, key=lambda i: (not roles.entities.get(i, True), roles.request_odds.get(i, 0.5))
        )
