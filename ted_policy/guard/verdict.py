"""What the guard is given beside the conversation, and what it returns."""

from __future__ import annotations

from enum import Enum
from typing import Collection, Mapping, NamedTuple, Protocol

from ted_policy.guard.graph import Edge
from ted_policy.guard.settings import Requirement


class Reason(Enum):
    """Why the bot does what it does. The name is the code, and the value words it for people."""

    WORD_FOR_WORD = "word for word"
    CONFLICT = "the stories take several actions here"
    RANKED = "like a story"
    NETWORK = "the network chooses among recorded conversations and after a text"
    USERS_TURN = "it is the user's turn"

    UNKNOWN = "no story has {}"
    UNSURE = "no story fits well enough; the likeliest action is {}"
    UNREADABLE = "no story has any word of this message"
    REFUSED = "the form '{}' refused the message, and no story takes it here"
    LOOP = "no story runs '{}' so often or so late in one turn"

    NO_QUESTION = "'{}' needs an answer to its own question, and that question is not open"
    NO_VALUE = "the stories run '{}' only with an entity that this message lacks"
    OTHER_ANSWER = "the stories run '{}' only after another answer to an earlier question"
    STALE_ANSWER = "'{}' needs a fresh answer, and something has come between or has changed"
    UNSAFE_REPEAT = "no story runs '{}' again"
    STRICT = "'{}' is a strict action, and no story has it just here"
    OTHER_VALUE = "the stories go on only with another value of '{}'"
    EMPTY_SLOT = "the response shows the slot '{}', which is empty"

    ASK_AGAIN = "asking the open question again"
    CORRECTION = "taking a corrected value"
    MISSING_VALUE = "asking again for a value that is still missing"
    KNOWN_VALUE = "leaving out a question whose value is known"
    FORM = "going back to the active form"
    CANCEL = "cancelling the task"
    REPEAT = "repeating the last turn"
    RESUME = "resuming the interrupted task"
    GIVE_UP = "giving up after several misses"
    REQUIRES = "a requirement comes first"


class Objection(NamedTuple):
    reason: Reason
    subject: str = ""


class Verdict(NamedTuple):
    """The next action, and why."""

    action: str
    reason: Reason
    subject: str = ""  # the action, slot or intent that the reason speaks of
    edge: Edge | None = None  # the story step that it follows, or the nearest one
    probability: float = 1.0
    odds: Mapping[str, float] = {}  # of each candidate
    barred: Collection[str] = ()  # the candidates that a guarantee has ruled out
    is_lost: bool = False  # no story applies, so the action is a fallback or ends the turn
    is_binding: bool = False  # a guarantee or a repair has had a say, which outranks memoization
    repair: Reason | None = None
    withdrawn: Collection[str] = ()  # the slots and entities of a task that has been cancelled

    def describe(self) -> str:
        words = self.reason.value.format(self.subject)
        if self.edge is None or self.is_lost:
            return words
        return f"{words}, as in '{self.edge.step.story.name}'"


class TurnContext(NamedTuple):
    """What the tracker and the ensemble know about this turn, and the states do not."""

    rejected: str | None = None  # a form that has just refused the message
    threshold: float = 0.3  # at or below which Rasa falls back
    form_question: str = ""  # the action with which the active form asks for its present slot
    unmet: tuple[Requirement, ...] = ()
    has_own_fallback: bool = False  # the bot overrides `action_default_fallback`
    has_memoization: bool = False  # a `MemoizationPolicy` stands beside ours
    is_readable: bool = True  # the message, if it counts as text, has a word that stories have
    guesses: bool = True  # when lost, the policy names its likeliest response


class Network(Protocol):
    """The bot's own network at one step."""

    trust: float  # its weight beside the ranker's, from 0 to 1

    def probability(self, action: str) -> float:
        """Return its probability for the action, among all that it knows."""

    def choose(
        self, actions: Collection[str], or_response: bool = False, barred: Collection[str] = ()
    ) -> tuple[str, float] | None:
        """Return the best of the actions with its probability among them, or None if none will do.

        With `or_response`, every response that is not barred may be chosen too.
        """
