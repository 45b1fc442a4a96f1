"""Small random bots with happy-path stories, whose intents' roles are known by construction."""

from __future__ import annotations

from random import Random
from typing import Any, List

Step = dict
Way = List[Step]


class GeneratedBot:
    """Has a few tasks and FAQs. Its names are random, and its builder has habits of its own."""

    def __init__(self, seed: int) -> None:
        self._random = random = Random(seed)
        self.roles: dict[str, str] = {}
        self._intents: list[str] = []
        self._texts: dict[str, str] = {}
        self._actions: list[str] = []
        self._slots: dict[str, dict[str, Any]] = {}
        self._marks_questions = random.random() < 0.8
        self._yes, self._no = self._intent("answer"), self._intent("refusal")
        self._inform = self._intent("answer") if random.random() < 0.6 else None
        self._closing = [self._say(True)] * (random.random() < 0.25)
        self._shared = self._say(True)  # a confirmation that several tasks may use

        makers = [self._values, self._values, self._look_up, self._tree, self._topics]
        tasks = [way for make in random.choices(makers, k=random.randint(2, 4)) for way in make()]
        faqs = [[self._intent(), self._say()] for _ in range(random.randint(1, 5))]
        settings = [[self._setting(), self._say()] for _ in range(random.randint(0, 1))]
        stories = [*tasks, *faqs, *settings]
        habit = random.choice(["never interrupted", "asks again", "just waits"])
        for _ in range(random.randint(1, 3) * (habit != "never interrupted")):
            stories.append(self._interrupted(random.choice(tasks), random.choice(faqs), habit))
        if random.random() < 0.3:
            hello = [self._intent(), self._say(random.random() < 0.7)]
            stories = [hello * (random.random() < 0.8) + story for story in stories]
        self.stories = [{"story": f"{n}", "steps": steps} for n, steps in enumerate(stories)]

    @property
    def domain(self) -> dict[str, Any]:
        entities = [name for name, slot in self._slots.items() if "entity" in slot["mappings"][0]]
        return {
            "version": "3.1",
            "intents": self._intents,
            "entities": entities,
            "slots": self._slots,
            "responses": {name: [{"text": text}] for name, text in self._texts.items()},
            "actions": self._actions,
        }

    def _values(self) -> list[Way]:
        way = [self._intent()]
        for _ in range(self._random.randint(1, 3)):
            name = self._name()
            self._slots[name] = {
                "type": "text",
                "influence_conversation": self._random.random() < 0.5,
                "mappings": [{"type": "from_entity", "entity": name}],
            }
            if self._random.random() < 0.3:
                self._slots[name].update(type="categorical", values=["x", "y", "z"])
            answer = self._inform or self._intent("answer")
            way += [self._say(True), {**answer, "entities": [{name: "x"}]}]
        return self._confirmed(way) if self._random.random() < 0.7 else [way + self._done()]

    def _setting(self) -> Step:
        """Return a request that fills a bool slot."""
        name = self._name()
        self._slots[name] = {"type": "bool", "mappings": [{"type": "from_entity", "entity": name}]}
        return {**self._intent(), "entities": [{name: True}]}

    def _look_up(self) -> list[Way]:
        name, way = self._name(), [self._intent(), self._do()]
        kind, good, bad = self._random.choice(
            [("bool", True, False), ("categorical", "a", "b"), ("float", 0.2, 0.8)]
        )
        self._slots[name] = {"type": kind, "mappings": [{"type": "custom"}]}
        self._slots[name].update({"values": [good, bad]} if kind == "categorical" else {})
        found, missing = ([*way, {"slot_was_set": [{name: value}]}] for value in (good, bad))
        return [*self._confirmed(found), [*missing, self._say(), *self._closing]]

    def _tree(self) -> list[Way]:
        """Return a chain of yes-or-no questions, whose answers together decide the last reply."""
        ways = [[self._intent()]]
        for _ in range(self._random.randint(1, 3)):
            question = self._say(True)
            ways = [[*way, question, answer] for way in ways for answer in (self._yes, self._no)]
        return [way + self._done() for way in ways]

    def _topics(self) -> list[Way]:
        follow_ups = [self._intent("answer") for _ in range(self._random.randint(1, 3))]
        topics = [[self._intent(), self._say()] for _ in range(self._random.randint(2, 4))]
        return [
            [*topic, follow_up, self._say(name=topic[1]["action"] + self._name())]
            for topic in topics
            for follow_up in follow_ups
        ]

    def _confirmed(self, way: Way) -> list[Way]:
        question = self._shared if self._random.random() < 0.3 else self._say(True)
        refused = [*way, question, self._no, self._say(), *self._closing]
        return [[*way, question, self._yes, *self._done()], refused]

    def _interrupted(self, way: Way, faq: Way, habit: str) -> Way:
        answers = [at for at, step in enumerate(way) if step.get("intent") in self.roles]
        at = self._random.choice(answers or [len(way)])
        return [
            *way[:at],
            *faq,
            *way[at - 1 : at] * (habit == "asks again" and bool(answers)),
            *way[at:],
        ]

    def _done(self) -> Way:
        endings = [self._do], [self._do, self._say], [self._say]
        return [*(make() for make in self._random.choice(endings)), *self._closing]

    def _intent(self, role: str = "") -> Step:
        self._intents.append(name := self._name())
        self.roles.update({name: role} if role else {})
        return {"intent": name}

    def _say(self, asks: bool = False, name: str = "") -> Step:
        name = name or f"utter_{self._name()}"
        self._texts[name] = "Text" + "?" * (asks and self._marks_questions)
        return {"action": name}

    def _do(self) -> Step:
        self._actions.append(f"action_{self._name()}")
        return {"action": self._actions[-1]}

    def _name(self) -> str:
        return "".join(self._random.choices("bcdfghjklmpqvwxz", k=7))
