"""An explanation as plain data. The field names are those of `ted-policy explain --json`."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Callable

from ted_policy.support.pages import fill_page
from ted_policy.tools.results import Choice

STORY, TRACKER, MESSAGES = "story", "tracker", "messages"


@dataclass
class Line:
    """A message or an action of the conversation."""

    speaker: str  # "user" or "bot"
    name: str  # the intent with its entities, or the action
    text: str = ""
    events: list[str] = field(default_factory=list)  # slots set and forms opened after it


@dataclass(frozen=True)
class Cause:
    """Why a step went wrong, and what to edit."""

    kind: str
    text: str
    fix: str


@dataclass(frozen=True)
class Vote:
    """The action that one policy of the ensemble offered."""

    policy: str
    action: str | None  # None if the policy offered nothing
    confidence: float


@dataclass(frozen=True)
class Attended:
    """A state that the network read, with its share of the attention."""

    line: int | None  # None for the start of the conversation
    name: str
    weight: float


@dataclass(frozen=True)
class NearStory:
    """A step of a training story that resembles the explained one."""

    name: str
    file: str
    action: str
    similarity: float
    difference: str | None  # the latest thing in which it differs
    line: int | None = None  # in `file`, if the story still stands there


@dataclass(frozen=True)
class HiddenTurn:
    """An earlier turn that Rasa hides from some or all of the policies, and why."""

    message: str
    turns_back: int
    kind: str
    reason: str


@dataclass(frozen=True)
class Change:
    """A small edit to the conversation that would change the policy's choice."""

    edits: list[str]
    action: str | None  # None if the policy would abstain
    text: str


@dataclass(frozen=True)
class StepReport:
    """One decision of the model, and its explanation."""

    number: int
    line: int
    after: str
    predicted: str
    confidence: float
    winner: str
    fell_back: bool
    expected: str | None = None  # by a test story
    recorded: str | None = None  # in a tracker
    wrong: bool = False
    votes: list[Vote] = field(default_factory=list)
    cause: Cause | None = None
    place: str = ""  # "file:line", in a written story
    findings: list[dict[str, Any]] = field(default_factory=list)  # as `check --json` has them
    hidden: list[HiddenTurn] = field(default_factory=list)  # the latest first
    # The rest is about our policy, whether it won or not.
    top_actions: list[Choice] = field(default_factory=list)
    abstained: str | None = None
    guard: str | None = None  # why the guard set the confidence, which is then no probability
    attention: list[Attended] = field(default_factory=list)  # oldest first
    nearest_stories: list[NearStory] = field(default_factory=list)
    flip: Change | None = None


@dataclass(frozen=True)
class ConversationReport:
    name: str
    file: str
    lines: list[Line]
    steps: list[StepReport]


@dataclass(frozen=True)
class Report:
    """The explained conversations, with counts of all decisions and of the wrong ones."""

    model: str
    policy: str
    input: str  # STORY, TRACKER or MESSAGES
    decisions: int
    wrong: int
    conversations: list[ConversationReport]
    errors: list[dict[str, Any]] = field(default_factory=list)  # all that `check` finds

    def only_wrong_steps(self) -> Report:
        return self.only(lambda step: step.wrong)

    def only(self, wanted: Callable[[StepReport], bool]) -> Report:
        """Return the report with only the wanted steps, and the conversations that have any."""
        kept = [replace(c, steps=list(filter(wanted, c.steps))) for c in self.conversations]
        return replace(self, conversations=[c for c in kept if c.steps])


def render_page(report: Report) -> str:
    page = Path(__file__).with_name("page").with_suffix
    return fill_page(page(".html"), [page(".css")], [page(".js")], asdict(report))
