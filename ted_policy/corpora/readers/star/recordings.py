"""STAR's dialogue files, with only what the operator knew before each choice."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import Any, Iterable, Mapping, NamedTuple

from ted_policy.corpora.dialogue import SYSTEM, USER, Dialogue, OperatorTurn, SlotChanges, Turn
from ted_policy.corpora.fields import field, identifier, list_field
from ted_policy.corpora.source import File, Source, SourcePath
from ted_policy.errors import InputError

TYPED_REPLY = "typed_reply"  # the one act of all that an operator typed freely

RESULT_SLOT, MESSAGE_SLOT = "database_result", "database_message"
FOUND, NOTHING = "found", "nothing"

_MESSAGE_KEY = re.compile(r"Message|Confirmation|\w*Status")
_SENTENCE_END = re.compile(r"[.!](?:\s|$)")


class Recording(NamedTuple):
    number: int
    task: str  # empty if the dialogue has several
    domain: str  # empty there too, and where the corpus names none
    is_happy: bool
    turns: tuple[Turn, ...]


class Transcript:
    """Gathers messages, queries and replies into turns."""

    def __init__(self) -> None:
        self.turns: list[Turn] = []

    def message(self, text: str) -> None:
        if self.turns and self.turns[-1].speaker == USER:
            text = f"{self.turns.pop().text} {text}"
        self.turns.append(Turn(USER, text))

    def query(self, name: str) -> None:
        turn = self._open_turn()
        self.turns.append(replace(turn, calls=(*turn.calls, name), answers=(*turn.answers, ())))

    def answer(self, slots: SlotChanges, where: str) -> None:
        turn = self._open_turn()
        if not turn.calls:
            raise InputError(f"{where}: the database answers, but no query comes before it.")
        self.turns.append(replace(turn, answers=(*turn.answers[:-1], slots)))

    def reply(self, act: str, text: str) -> None:
        self.turns.append(replace(self._open_turn(), text=text, acts=(act,)))

    def _open_turn(self) -> OperatorTurn:
        """Pop and return the operator's current turn, or return a new one after the user's.

        A reply already in the turn becomes one of its calls, since more follows it.
        """
        turn = self.turns[-1] if self.turns else None
        if not isinstance(turn, OperatorTurn):
            return OperatorTurn(SYSTEM, "")
        self.turns.pop()
        answers = (*turn.answers, *(() for _ in turn.acts))
        return OperatorTurn(SYSTEM, "", calls=(*turn.calls, *turn.acts), answers=answers)


def read_recordings(source: SourcePath) -> list[Recording]:
    """Read STAR's dialogue files and return them in the order of their ids."""
    with Source(source) as tree:
        files = tree.files if tree.is_one_file else tree.find(r"\d+\.json")
        if not files:
            raise InputError(f"{source}: not STAR: it has no file such as dialogues/1.json.")
        return sorted(map(_recording, files), key=lambda recording: recording.number)


def _recording(file: File) -> Recording:
    record, where = file.json(), file.name
    number = field(record, "DialogueID", int, where)
    scenario = field(record, "Scenario", dict, where)
    tasks = list_field(scenario, "WizardCapabilities", dict, where)
    task = domain = ""
    if len(tasks) == 1 and not field(scenario, "MultiTask", bool, where):
        task = identifier(field(tasks[0], "Task", str, where))
        domain = field(tasks[0], "Domain", str, where, optional=True)
    transcript = Transcript()
    for position, event in enumerate(list_field(record, "Events", dict, where), 1):
        _add(transcript, event, f"{where}, event {position}")
    is_happy = field(scenario, "Happy", bool, where)
    return Recording(number, task, domain, is_happy, tuple(transcript.turns))


def _add(transcript: Transcript, event: Any, where: str) -> None:
    """Add an event to the transcript if it is a message, a reply, a query or a query's result.

    Other events are not read: the guide's instructions and the searches give the answer away.
    """
    kind = field(event, "Agent", str, where), field(event, "Action", str, where)
    if kind == ("User", "utter"):
        transcript.message(field(event, "Text", str, where))
    elif kind == ("Wizard", "utter"):
        transcript.reply(TYPED_REPLY, field(event, "Text", str, where))
    elif kind == ("Wizard", "pick_suggestion"):
        act = identifier(field(event, "ActionLabel", str, where))
        transcript.reply(act, field(event, "Text", str, where))
    elif kind == ("Wizard", "query"):
        constraints = list_field(event, "Constraints", dict, where)
        kinds = [field(item, "RequestType", str, where, optional=True) for item in constraints]
        transcript.query(identifier(f"query {next(filter(None, kinds), '')}".lower()))
    elif kind == ("KnowledgeBase", "return_item"):
        transcript.answer(answer_slots(field(event, "Item", dict, where, optional=True)), where)


def answer_slots(item: Mapping[str, Any]) -> SlotChanges:
    """Return the message and result slots for a database's `item`, which is empty for no match.

    Both slots are always set, so that no older answer lingers.
    """
    texts = (v for key, v in item.items() if _MESSAGE_KEY.fullmatch(key) and isinstance(v, str))
    # Later sentences hold details, such as the papers to bring to a viewing.
    message = _SENTENCE_END.split(next(texts, ""))[0].strip().lower()
    return (MESSAGE_SLOT, message or None), (RESULT_SLOT, FOUND if item else NOTHING)


def slot_values(dialogues: Iterable[Dialogue]) -> dict[str, tuple[str, ...]]:
    turns = (t for dialogue in dialogues for t in dialogue.turns if isinstance(t, OperatorTurn))
    answers = (answer for turn in turns for answer in turn.answers)
    messages = {dict(answer).get(MESSAGE_SLOT) for answer in answers}
    return {RESULT_SLOT: (FOUND, NOTHING), MESSAGE_SLOT: tuple(sorted(filter(None, messages)))}
