"""Where a conversation stands: the task in hand, the open questions, and what has come since."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Collection, Mapping, NamedTuple

from ted_policy.stories.states import Message, Slots, State
from ted_policy.stories.turns import START

NOTHING: frozenset = frozenset()
OFF_THE_STORIES = -1  # in the place of a prefix


class Interruption(NamedTuple):
    """All that has happened since a question was last asked."""

    turns: frozenset[tuple[str, tuple[str, ...]]] = NOTHING  # each side turn's intent and reply
    questions: int = 0  # that those turns asked
    changed: frozenset[str] = NOTHING  # slots and entities
    # Each turn was understood, asked and changed nothing, ran no custom action, and was no refusal.
    is_harmless: bool = True


class Task(NamedTuple):
    """A request, and all that has been asked and answered for it."""

    request: State = State()
    path: tuple[str, ...] = ()  # its messages' intents and its actions, without detours
    question: str = ""  # the one that is open, or that the present turn answers
    since: Interruption = Interruption()
    given: frozenset[str] = NOTHING  # entities
    slots: frozenset[str] = NOTHING  # the slots that were set in it, and its entities
    agreed: frozenset[str] = NOTHING  # those of them that it had when it asked its question
    checks: Mapping[str, Collection[str]] = {}  # its forms and custom actions, with their inputs
    looked_up: frozenset[str] = NOTHING  # the slots that its custom actions set
    answers: tuple[tuple[str, str], ...] = ()  # each question and the intent that answered it
    is_held: bool = False  # the request waits until a requirement is met

    @property
    def intent(self) -> str:
        return self.request.intent


class Situation(NamedTuple):
    """All that the guard knows at one step, of a story or of a live conversation alike."""

    state: State = State()
    said: State = State()  # the state that holds this turn's message
    prompt: str = START  # the bot's last action before that message
    reply: tuple[str, ...] = ()  # so far
    task: Task = Task()  # its question is empty unless this turn is an answer
    suspended: tuple[Task, ...] = ()  # the other tasks with an open question, the latest last
    open_tasks: tuple[Task, ...] = ()  # all of those when the message came
    question: str = ""  # the one that the message answers or interrupts
    has_asked: bool = False  # in this turn
    has_spoken: bool = False
    has_changed: bool = False  # a slot
    is_miss: bool = False  # this turn's message was not understood
    misses: int = 0  # in a row, before this turn
    last_reply: tuple[str, ...] = ()  # that of the turn before
    cues: tuple[str, ...] = (START,)  # the latest intents and actions, the very latest first
    prompts: tuple[str, ...] = ()  # of the latest turns, likewise
    tasks: tuple[str, ...] = ()  # of the turns before this one, likewise
    done: frozenset[str] = NOTHING  # all intents and actions of the session
    values: frozenset[tuple[str, str]] = NOTHING  # each entity with its latest values
    looked_up: frozenset[str] = NOTHING  # by any task
    by_forms: frozenset[str] = NOTHING  # the slots that a story's forms are taken to have filled
    before_restart: Slots = ()  # a story keeps these, and a live conversation does not

    @property
    def message(self) -> Message:
        return self.said.message

    @property
    def is_request(self) -> bool:
        return not self.task.question

    @property
    def filled(self) -> frozenset[str]:
        """The slots that are known to have a value."""
        return self.by_forms.union(self.state.detail.filled or dict(self.state.slots))

    @property
    def corrected(self) -> frozenset[str]:
        """The task's slots and entities that have had a new value since it asked its question."""
        return self.task.since.changed & self.task.agreed

    @property
    def waiting(self) -> str:
        """The question of another task to which the bot could come back, if there is one."""
        return self.suspended[-1].question if self.suspended else self.state.loop

    @property
    def repeats(self) -> int:
        """How often the task has had this answer to this question before."""
        return self.task.answers[:-1].count((self.question, self.said.intent))


@dataclass(eq=False)
class Position:
    """Where a conversation stands, and which story's beginning it is word for word."""

    situation: Situation
    prefix: int = OFF_THE_STORIES
    last_prefix: int = OFF_THE_STORIES  # that at the end of the latest turn that was understood
