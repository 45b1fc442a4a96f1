"""Plays labelled conversations through a live agent, whose custom actions run in this process."""

from __future__ import annotations

import json
import uuid
from pathlib import Path
from typing import Any, Callable, Iterator, NamedTuple

from rasa.core.agent import Agent
from rasa.core.channels.channel import CollectingOutputChannel, UserMessage
from rasa.shared.core import events

from benchmarks.harness import outcomes, training
from fitting.conversations import ANYTHING, FALLBACK, Conversation, Line, judge
from fitting.projects import OURS, Project
from ted_policy.next_action.model import DialogueModel
from ted_policy.stories.actions import SAFE_PREFIX

UNLISTED = (outcomes.LISTEN, "action_session_start", "action_unlikely_intent")
EFFECTS: dict[str, Callable[[Any], events.Event]] = {
    "_say": events.BotUttered,
    "_followup": events.FollowupAction,
    "_pause": lambda _: events.ConversationPaused(),
    "_resume": lambda _: events.ConversationResumed(),
    "_revert": lambda _: events.UserUtteranceReverted(),
}
# What a bot's own version of one of Rasa's actions is taken to do.
RASAS_OWN: dict[str, Callable[[], list[events.Event]]] = {
    "action_session_start": lambda: [
        events.SessionStarted(),
        events.ActionExecuted(outcomes.LISTEN),
    ],
    "action_restart": lambda: [events.Restarted()],
    outcomes.FALLBACK: lambda: [events.UserUtteranceReverted()],
}


class Played(NamedTuple):
    title: str
    is_case: bool
    outcome: str  # that of its first bad turn
    transcript: list[str]


class Player:
    def __init__(self, project: Project, archive: Path) -> None:
        """The archive is trained unless it exists."""
        if not archive.exists():
            training.write_archive(project.bot.domain, project.steps, project.policies, archive)
        number = [policy["name"] for policy in project.policies].index(OURS)
        self.agent: Agent = training.load_agent(archive, f"run_{OURS}{number}")
        self.processor = self.agent.processor
        self.model: DialogueModel = self.processor.watched_policy.model
        self.processor.events_of = self._run
        self._calls: dict[str, list[dict[str, Any]]] = {}
        self._custom = set(filter(self.model.graph.kinds.is_custom, self.agent.domain.user_actions))
        self._asked: list[str] = []  # the questions of the present conversation
        self._transcript: list[str] = []
        self.sender = ""

    @property
    def ran(self) -> list[str]:
        """The actions of the present turn."""
        return [step.action for step in self.processor.steps if step.action not in UNLISTED]

    def lines(self, conversation: Conversation) -> Iterator[Line]:
        """Start the conversation, and yield each line when its custom actions are ready."""
        self._calls, self.sender = {}, uuid.uuid4().hex
        for line in conversation.lines:
            self._calls.update({action: list(calls) for action, calls in line.effects.items()})
            yield line

    async def play(self, conversation: Conversation) -> Played:
        """Where the bot asks once more before a custom action, the user answers once more."""
        self._asked, self._transcript = [], []
        outcome, is_renewed = outcomes.RIGHT, False
        for line in self.lines(conversation):
            if is_renewed and line.replies == [[FALLBACK]]:
                break  # the bot has asked again of its own accord, so the answer is no stray one
            replies, earlier = line.replies or [[]], [*self._asked]
            outcome = await self._judged(line)
            wants_custom = any(not self._custom.isdisjoint(reply) for reply in replies)
            if outcome != outcomes.RIGHT and wants_custom and self._has_only_asked(earlier):
                earlier = [*self._asked]
                outcome = await self._judged(line)
            if outcome != outcomes.RIGHT:
                reasons = [str(step.abstained) for step in self.processor.steps if step.abstained]
                self._transcript.append(f"wanted {' | '.join(map(' '.join, replies))}; {reasons}")
                break
            ran = self.ran
            is_renewed = len(ran) > 1 and ran[-1] in earlier and ran[-1] not in replies[0]
        return Played(conversation.title, conversation.is_case, outcome, self._transcript)

    async def _judged(self, line: Line) -> str:
        """Send the line's message, and return the outcome of the reply."""
        ran, guarantees = await self.send(line.message), self.model.guard.guarantees
        self._transcript.append(f"{line.message} -> {' '.join(ran)}")
        outcome = judge(ran, line.replies or [[ANYTHING]], self._asked, self._custom)
        questions = (action for action in ran if guarantees.is_question(action))
        self._asked += [a for a in questions if a not in self._custom or a.startswith(SAFE_PREFIX)]
        return outcome

    def _has_only_asked(self, questions: list[str]) -> bool:
        """Return whether the reply was one of the questions, perhaps after a fallback."""
        is_fallback = judge(self.ran, [[FALLBACK]], questions, ()) == outcomes.RIGHT
        return is_fallback and any(action in questions for action in self.ran[-1:])

    async def send(self, message: str) -> list[str]:
        """Return the actions that the message sets off."""
        agent, sender, channel = self.agent, self.sender, CollectingOutputChannel()
        self.processor.steps = []
        if message.startswith("/"):
            await agent.handle_message(UserMessage(message, channel, sender, _parsed(message)))
            return self.ran
        tracker = await self.processor.fetch_tracker_and_update_session(sender)
        command, _, argument = message.partition(" ")
        if message.startswith("@"):
            await agent.trigger_intent(message[1:], [], channel, tracker)
        elif command == "API:execute":
            await agent.execute_action(sender, argument, channel, None, None)
        else:
            added = (
                events.deserialise_events(json.loads(argument))
                if command == "API:events"
                else [events.SlotSet(*slot) for slot in json.loads(message[1:]).items()]
            )
            tracker.update_with_events(added, agent.domain)
            await agent.tracker_store.save(tracker)
        return self.ran

    def _run(self, action: str) -> list[events.Event]:
        if action in RASAS_OWN and action not in self._calls:
            return RASAS_OWN[action]()
        calls = self._calls.get(action, [{}])
        effects = calls.pop(0) if calls[1:] else calls[0]
        return [
            EFFECTS.get(key, lambda v, key=key: events.SlotSet(key, v))(value)
            for key, value in effects.items()
        ]


def _parsed(message: str) -> dict[str, Any] | None:
    """Rasa reads `/intent{...}` itself, except for an entity with a role, written `city#from`."""
    intent, brace, rest = message[1:].partition("{")
    if "#" not in rest:
        return None
    entities = [
        {**dict(zip(("entity", "role"), name.split("#"))), "value": value, "start": 0, "end": 0}
        for name, value in json.loads(brace + rest).items()
    ]
    return {"text": message, "intent": {"name": intent, "confidence": 1.0}, "entities": entities}
