"""Bots whose users cancel, correct, say "pardon" and interrupt, though no story does."""

from __future__ import annotations

from random import Random
from typing import ClassVar, NamedTuple, Sequence

from benchmarks.scripted.program import IDLE, UNFEATURIZED, Moves, Program

REPAIR = {
    "cancel": {"intents": ["never_mind"], "action": "utter_cancelled"},
    "repeat": {"intents": ["pardon"]},
    "resume": {"action": "utter_back"},
}
FAQS = ("hours", "prices")


class Task(NamedTuple):
    """Asks for some values, has them confirmed, and runs a custom action."""

    name: str
    slots: Sequence[str]
    has_form: bool = False

    @property
    def form(self) -> str:
        return f"{self.name}_form"

    @property
    def questions(self) -> list[str]:
        return [*(f"utter_ask_{slot}" for slot in self.slots), f"utter_confirm_{self.name}"]


class RepairingBot(Program):
    """Behaves as docs/how-it-decides.md says that a bot with the keys in `REPAIR` does."""

    tasks: ClassVar[Sequence[Task]]

    def __init__(self, world: Random) -> None:
        super().__init__(world)
        self._open: list[tuple[Task, str]] = []  # each task with its question, the latest last
        self._said: list[str] = []  # what "pardon?" gets
        self._given: dict[str, set[str]] = {}  # by task, the slots filled since its request

    def reply(self, intent: str, question: str | None) -> None:
        requested = [task for task in self.tasks if task.name == intent]
        if intent == "pardon":
            self._repeat()
            return
        if requested:
            self._given[intent] = set()
            self._ask(requested[0], requested[0].questions[0], requested[0].has_form)
        elif intent in FAQS:
            self.do(f"utter_{intent}")
            self._resume()
        else:
            self._answer(intent, *self._open.pop())
        names = [act.name for act in self._acts if not act.name.startswith("action_")]
        forms = [at for at, name in enumerate(names) if name in self.forms]
        self._said = names[forms[-1] + 1 :] if forms else names

    def _answer(self, intent: str, task: Task, question: str) -> None:
        if self.message.entities:
            self._given[task.name].update(self.message.entities)
            is_asked_for = question in (f"utter_ask_{name}" for name in self.message.entities)
            self._ask(task, task.questions[task.questions.index(question) + is_asked_for], True)
            return
        if intent == "affirm":
            self.do(f"action_{task.name}", **dict.fromkeys(task.slots))
            self.do("utter_done")
        else:
            if self.form == task.form:
                self.leave_form()
            self.do("utter_declined" if intent == "deny" else "utter_cancelled")
            if intent == "never_mind":
                self.slots.update(dict.fromkeys(self._given[task.name]))
        self._resume()

    def _ask(self, task: Task, question: str, has_values: bool = False) -> None:
        is_for_form = task.has_form and (has_values or question != task.questions[-1])
        if not is_for_form:
            self.ask(question)
        elif self.run_form(task.form):
            self.ask(task.questions[-1])
        self._open.append((task, self.question or ""))

    def _resume(self) -> None:
        if self._open:
            self.do("utter_back")
            self._ask(*self._open.pop())

    def _repeat(self) -> None:
        for action in self._said[:-1]:
            self.do(action)
        self.ask(self._open[-1][1])


def new_bot(name: str, tasks: Sequence[Task], is_unruly: bool) -> type[Program]:
    """Return the bot, with a user who keeps to the happy paths unless unruly."""
    slots = [slot for task in tasks for slot in task.slots]
    responses = {f"utter_{topic}": f"Here are our {topic}." for topic in FAQS}
    responses.update(
        {f"utter_{end}": f"That is {end}." for end in ("done", "declined", "cancelled")}
    )
    responses.update({f"utter_ask_{slot}": f"Which {slot}?" for slot in slots}, utter_back="Now.")
    moves: dict[str | None, Moves] = {
        IDLE: {**dict.fromkeys(FAQS, 1), **{task.name: 3 for task in tasks}}
    }
    for number, task in enumerate(tasks):
        shown = " ".join(f"{{{slot}}}" for slot in task.slots)
        responses[task.questions[-1]] = f"Shall I {task.name} {shown}?"
        answers: list[Moves] = [{f"inform+{slot}": 10} for slot in task.slots]
        for place, own in enumerate([*answers, {"affirm": 7, "deny": 3}]):
            # Only a later task interrupts, so that none is ever open twice.
            others = [*FAQS, *(other.name for other in tasks[number + 1 :])]
            corrections = [f"inform+{slot}" for slot in task.slots[:place]]
            unruly = {"never_mind": 1, "pardon": 1, **dict.fromkeys([*others, *corrections], 0.6)}
            moves[task.questions[place]] = {**own, **unruly} if is_unruly else own
    fields = {
        "tasks": tasks,
        "responses": responses,
        "custom_actions": [f"action_{task.name}" for task in tasks],
        "slot_types": dict.fromkeys(slots, UNFEATURIZED),
        "entities": {slot: [f"{slot} {number}" for number in range(99)] for slot in slots},
        "forms": {task.form: task.slots for task in tasks if task.has_form},
        "moves": moves,
    }
    return type(name, (RepairingBot,), fields)


TASKS = {
    "stories": [Task("send", ["weight", "town"]), Task("track", ["code"]), Task("close", [])],
    "forms": [Task("book", ["day", "time"], True), Task("order", ["dish", "street"], True)],
    "mixed": [
        Task("rent", ["car", "days"]),
        Task("claim", ["policy", "damage", "date"], True),
        Task("call", ["number"]),
    ],
}
