"""Plays a conversation as Rasa's server would, so that the bot's own actions join the history.

Responses, forms and slot mappings are Rasa's own. `replay` has the other loop.
"""

from __future__ import annotations

import asyncio
import copy
from functools import lru_cache
from typing import Any, Iterator, Mapping, NamedTuple, Sequence

from rasa.core.actions.action import (
    Action,
    ActionBotResponse,
    ActionExecutionRejection,
    ActionListen,
    action_for_name_or_text,
    default_actions,
)
from rasa.core.channels.channel import CollectingOutputChannel
from rasa.core.nlg.response import TemplatedNaturalLanguageGenerator
from rasa.core.policies.policy import PolicyPrediction
from rasa.shared.core.constants import (
    ACTION_EXTRACT_SLOTS,
    ACTION_SESSION_START_NAME,
    DEFAULT_ACTION_NAMES,
    USER_INTENT_RESTART,
)
from rasa.shared.core.events import ActionExecutionRejected, BotUttered, Event, SlotSet, UserUttered
from rasa.shared.core.trackers import DialogueStateTracker
from rasa.utils.endpoints import EndpointConfig

from ted_policy.rasa_io.archives import TrainedModel
from ted_policy.rasa_io.replay_tracker import ReplayTracker, for_an_action
from ted_policy.stories.states import LISTEN
from ted_policy.tools.results import StepResult
from ted_policy.tools.stepping import CIRCUIT_BREAKER, Moment, advance, decide, latest_input

Stub = Mapping[str, Any]  # an action server's answer, with its "events" and its "responses"


class StubbedActions(EndpointConfig):
    """A stand-in for the action server, which answers from stubs or else passes the call on."""

    def __init__(
        self,
        stubs: Mapping[str, Sequence[Stub]] | None = None,
        server: EndpointConfig | None = None,
    ) -> None:
        """Keep the stubs.

        An action's stubs serve its calls in turn, and the last serves the rest.
        """
        super().__init__(**({"url": server.url, **server.kwargs} if server else {"url": "stubs"}))
        self.stubs = {name: list(own) for name, own in (stubs or {}).items()}
        self.server = server
        self.called: list[str] = []
        self.unanswered: set[str] = set()  # those that had neither a stub nor a server

    def can_answer(self, action: str) -> bool:
        return action in self.stubs or self.server is not None

    async def request(self, *arguments: Any, **named: Any) -> Any:
        action = named["json"]["next_action"]
        self.called.append(action)
        if own := self.stubs.get(action):
            return copy.deepcopy(own.pop(0) if len(own) > 1 else own[0])
        if self.server:
            return await self.server.request(*arguments, **named)
        self.unanswered.add(action)
        return {}


class Acted(NamedTuple):
    """An action that ran, and the events that it returned."""

    step: StepResult
    events: Sequence[Event] = ()
    reason: str = ""  # the guard's, if our policy chose the action or left it to the fallback

    @property
    def texts(self) -> list[str]:
        return [event.text for event in self.events if isinstance(event, BotUttered) and event.text]


def simulate(model: TrainedModel, tracker: DialogueStateTracker) -> Iterator[Moment]:
    """Yield each action that the bot chooses in a turn. Run it before asking for the next."""
    while not tracker.is_paused() or latest_input(tracker.latest_message) == USER_INTENT_RESTART:
        moment = decide(model, tracker, "")
        yield moment
        if moment.step.predicted in (CIRCUIT_BREAKER, LISTEN, ACTION_SESSION_START_NAME):
            return


class SimulatedBot:
    """One conversation with a model."""

    def __init__(
        self, model: TrainedModel, actions: StubbedActions, sender: str = "messages"
    ) -> None:
        self.tracker = ReplayTracker(sender, model.domain.slots)
        self.actions, self._model = actions, model
        self.errors: list[str] = []  # Rasa logs a failing action and goes on, and so do we
        self._responses = TemplatedNaturalLanguageGenerator(model.domain.responses)
        self._refusals: set[str] = set()  # the actions that have refused since one last ran

    def start_session(self, slots: Mapping[str, Any]) -> Acted:
        """Run the action that opens a session, and then set the slots."""
        step = StepResult("", ACTION_SESSION_START_NAME)
        acted = Acted(step, self._act(step, None) or ())
        self._log([SlotSet(name, value) for name, value in slots.items()])
        return acted

    def fork(self) -> SimulatedBot:
        """Return a bot that goes on by itself from this point of the conversation."""
        actions = StubbedActions(self.actions.stubs, self.actions.server)
        actions.unanswered.update(self.actions.unanswered)
        twin = SimulatedBot(self._model, actions, self.tracker.sender_id)
        for event in self.tracker.events:
            advance(twin.tracker, event)
        return twin

    def answer(self, message: UserUttered) -> list[Acted]:
        """Take the message, and return the actions that the bot runs until it listens."""
        reply: list[Acted] = []
        self.tracker.update(message)
        self._extract_slots()
        for moment in simulate(self._model, self.tracker):
            if moment.step.predicted == CIRCUIT_BREAKER:
                return [*reply, Acted(moment.step)]
            if moment.winner and moment.winner.is_end_to_end_prediction:
                self._extract_slots()  # the policy may have found entities in the text
            events = self._act(moment.step, moment.winner)
            if events is not None:
                reply.append(Acted(moment.step, events, _reason(moment)))
            if any(isinstance(event, UserUttered) for event in events or ()):
                self._extract_slots()
        return reply

    def _extract_slots(self) -> None:
        self._log(self._run(self._action(ACTION_EXTRACT_SLOTS), ()))

    def _act(self, step: StepResult, winner: PolicyPrediction | None) -> list[Event] | None:
        """Run the action and log it. Return its events, or None if it refused to run."""
        self.tracker.clear_followup_action()
        action, winner = self._action(step.predicted), winner or PolicyPrediction([1], step.policy)
        try:
            events = self._run(action, winner.events)
        except ActionExecutionRejection:
            events = [ActionExecutionRejected(step.predicted)]
        if any(isinstance(event, ActionExecutionRejected) for event in events):
            if step.predicted not in self._refusals:
                self._refusals.add(step.predicted)
                self._log(events)
                return None
            events = []  # chosen again though it refused, it must count towards the turn's end
        self._refusals.clear()
        self._log([*winner.events, action.event_for_successful_execution(winner), *events])
        return events

    def _action(self, name: str) -> Action:
        """Return the action. Rasa's own stands in for an override that nothing can answer."""
        domain = self._model.domain
        is_override = name in DEFAULT_ACTION_NAMES and name in domain.user_actions
        if is_override and not self.actions.can_answer(name):
            self.actions.unanswered.add(name)
            return next(own for own in default_actions(self.actions) if own.name() == name)
        return action_for_name_or_text(name, domain, self.actions)

    def _run(self, action: Action, earlier: Sequence[Event]) -> list[Event]:
        """Return the action's events. It runs on a copy of the tracker, after `earlier`."""
        tracker: DialogueStateTracker = self.tracker
        if not isinstance(action, (ActionBotResponse, ActionListen)):  # these only read it
            tracker = self.tracker.copy() if self.actions.server else for_an_action(self.tracker)
            tracker.update_with_events(list(earlier), self._model.domain)
        channel = CollectingOutputChannel()
        try:
            running = action.run(channel, self._responses, tracker, self._model.domain)
            return _event_loop().run_until_complete(running) or []
        except ActionExecutionRejection:
            raise
        except Exception as error:  # the action server, a stub or Rasa, each in its own way
            self.errors.append(f"{action.name()} failed: {' '.join(str(error).split())}")
            return []

    def _log(self, events: Sequence[Event]) -> None:
        for event in events:
            self.tracker.update(event)


@lru_cache(maxsize=None)
def _event_loop() -> asyncio.AbstractEventLoop:
    """Return a loop of our own, since `asyncio.run` would unset the caller's."""
    return asyncio.new_event_loop()


def _reason(moment: Moment) -> str:
    step, metadata = moment.step, (moment.winner and moment.winner.action_metadata) or {}
    story = f"as in '{metadata['story']}', at {step.confidence:.2f}" if "story" in metadata else ""
    return step.abstained or step.guard or story
