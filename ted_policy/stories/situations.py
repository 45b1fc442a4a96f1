"""Where a conversation stands: the task in hand, its open question, and the tasks set aside."""

from __future__ import annotations

from typing import Any, Collection, Hashable, Mapping, NamedTuple

from ted_policy.stories.actions import ActionKinds
from ted_policy.stories.requests import FOR_A_RESPONSE, Requests
from ted_policy.stories.states import ASKED, EXTERNAL, FOLLOW_UP, Message, State
from ted_policy.stories.turns import START

NLU_FALLBACK, FALLBACK = "nlu_fallback", "action_default_fallback"
APOLOGY = "utter_default"  # the response that Rasa's fallback sends
MAX_SUSPENDED = 3

# A task's question is open until another replaces it, or the user leaves the task.
OPEN, REPLACED, LEFT = "open", "replaced", "left"

# In the place of an action: the question at which the message came, and a suspended task's.
ASK_AGAIN, RESUME = "<ask again>", "<resume>"
ACTIVE_FORM = "<active form>"


class Task(NamedTuple):
    """A request, and all that has been answered since."""

    intent: str = ""
    question: str = ""
    status: str = OPEN
    given: frozenset[str] = frozenset()  # entities
    answers: Mapping[str, str] = {}  # the intent that answered each question
    looked_up: frozenset[str] = frozenset()  # the slots that its actions have set
    counts: Mapping[tuple[str, str], int] = {}  # by question and intent


class Situation(NamedTuple):
    """All that the story graph knows at one step."""

    state: State = State()
    message: Message = Message()
    prompt: str = START  # the bot's last action before the message
    question: str = ""  # the one that was open then
    reply: tuple[str, ...] = ()  # so far
    task: Task = Task()
    suspended: tuple[Task, ...] = ()
    earlier: Task = Task()  # that of the turn before
    repeats: int = 0  # how often this intent has come at this question before, in this task
    corrects: bool = False  # it gives a value again
    is_request: bool = False  # known once the reply has begun
    new_slots: frozenset[str] = frozenset()  # those that the last message or action changed
    has_asked: bool = False  # in this reply
    at_message: Any = None  # the situation with which this turn began


class Reader:
    """Follows a conversation, a story or a live one alike, from state to state."""

    def __init__(self, requests: Requests, kinds: ActionKinds, known: Collection[str]) -> None:
        """`known` are the actions of the stories and rules."""
        self._requests, self._kinds, self._known = requests, kinds, known

    def advance(self, before: Situation, state: State) -> Situation:
        if not state.action:
            return Situation(state)
        here = (self._at_message if state.follows_message else self._at_action)(before, state)
        if state.slots == before.state.slots and not here.new_slots:
            return here
        changed = set(state.slots).symmetric_difference(before.state.slots)
        names, task = frozenset(name for name, _ in changed), here.task
        if self._kinds.is_custom(state.action) and not state.follows_message:
            task = task._replace(looked_up=task.looked_up | names)
        return here._replace(new_slots=names, task=task)

    def _at_action(self, before: Situation, state: State) -> Situation:
        action = state.action
        asks = action not in self._kinds.forms and (
            state.marks & ASKED or self._kinds.asks.get(action)
        )
        here = before._replace(has_asked=before.has_asked or bool(asks))
        is_new = (before.state.action, action) not in self._requests.fresh
        is_follow_up = state.marks & FOLLOW_UP and is_new and not self._awaits(action)
        if before.reply and (is_follow_up or action not in self._known):
            # A follow-up that no story has here belongs to the action that triggered it.
            return here._replace(state=state._replace(action=before.state.action))
        if before.state.follows_message:
            here = self._with_task(here, action)
        if self.label(here, action) == RESUME:
            task = here.suspended[-1]._replace(status=OPEN)
            here = here._replace(task=task, suspended=here.suspended[:-1])
        elif action in self._kinds.forms:  # Rasa drops its turns, but it has asked questions
            here = here._replace(suspended=_replaced(here.suspended))
        return here._replace(state=state, reply=(*here.reply, action))

    def _awaits(self, action: str) -> bool:
        return action in self._kinds.forms or self._requests.awaits_answer(action)

    def label(self, here: Situation, action: str) -> str:
        """The action, or what it stands for if it only comes back to a question."""
        if action == here.state.loop and not here.is_request:
            return ACTIVE_FORM
        if here.state.entities or (here.state.cue, action) in self._requests.fresh:
            return action
        if here.reply and here.suspended and action == here.suspended[-1].question:
            return RESUME
        return ASK_AGAIN if action == here.question and not here.is_request else action

    def is_request(self, here: Situation, action: str) -> bool:
        intent, _, entities = here.message
        if here.state.marks & EXTERNAL:
            return True
        doubt = self._requests.doubts.get((intent, action))
        if doubt is not None:
            return doubt <= FOR_A_RESPONSE
        is_foreign = action not in self._known and intent not in self._requests.rule_intents
        is_answer = intent not in self._requests.topics and (
            entities or intent in self._requests.answering
        )
        return is_foreign or not is_answer

    def owner(self, here: Situation) -> Task:
        """The task that an answer belongs to. Only a value can name any but the one in hand."""
        intent, _, entities = here.message
        for task in (here.task, *reversed(here.suspended)) if entities else ():
            if self._requests.is_answer(task.question, intent, entities):
                return task
        return here.earlier if here.earlier.given.intersection(entities) else here.task

    def answered(self, here: Situation) -> Task:
        """The owner, with the message as its latest answer."""
        task, (intent, _, entities) = self.owner(here), here.message
        given, answers = task.given.union(entities), task.answers
        supplies = self._requests.supplies.get(task.question, frozenset())
        if self._requests.is_answer(task.question, intent, entities) and not (
            entities and supplies
        ):
            given, answers = given | supplies, {**answers, task.question: intent}
        return task._replace(given=given, answers=answers)

    def task_of(self, here: Situation, is_request: bool) -> Task:
        """The task in hand, once a new message is taken as a request or as an answer."""
        if not here.state.follows_message:
            return here.task
        intent, _, entities = here.message
        return Task(intent, given=frozenset(entities)) if is_request else self.answered(here)

    def facts(self, here: Situation) -> dict[tuple[str, str], Hashable]:
        """All that a story may branch on, by kind and name."""
        facts: dict[tuple[str, str], Hashable] = {("slot", n): v for n, v in here.state.slots}
        facts.update({("entity", entity): True for entity in here.message.entities})
        is_asked = self._requests.awaits_answer(here.question)
        awaited = self.awaited(here) if here.reply else None
        if is_asked or here.reply or here.corrects:
            task = here.task if here.reply else self.owner(here)
            facts.update({("given", entity): True for entity in task.given})
            facts.update({("answer", asked): intent for asked, intent in task.answers.items()})
            facts["task", ""] = task.intent
        named = {
            "form": here.state.loop,
            "intent": here.message.intent,
            "correction": here.corrects,
            "interruption": bool(awaited),
            "question": is_asked and here.question,
            "repeats": here.repeats,
            "prompt": here.prompt,
            "earlier": awaited.intent if awaited else here.earlier.intent,
        }
        return {**facts, **{(kind, ""): value for kind, value in named.items() if value}}

    def awaited(self, here: Situation) -> Task | None:
        """The suspended task that the bot could come back to."""
        task = here.suspended[-1] if here.suspended else Task()
        return task if task.status != LEFT and self._requests.awaits_answer(task.question) else None

    def _at_message(self, before: Situation, state: State) -> Situation:
        task, suspended = before.task, before.suspended
        prompt = before.reply[-1] if before.reply else before.prompt
        if before.reply and self.ends_in_question(before):
            if suspended and suspended[-1].question == prompt:  # two tasks never share a question
                task = task if self._requests.opens_task(task.intent) else suspended[-1]
                suspended = suspended[:-1]
            task = task._replace(question=prompt, status=OPEN)
            suspended = _replaced(suspended)
        elif before.reply and suspended:
            task, suspended = suspended[-1], suspended[:-1]
            if before.task.intent in self._requests.topics and task.status == OPEN:
                task = task._replace(status=REPLACED)  # even if the other task asked nothing
        elif before.reply:
            task = task._replace(question="")
        question = task.question if task.status == OPEN else ""
        repeats = task.counts.get((question, state.intent), 0)
        here = Situation(
            state, state.message, prompt, question, (), task, suspended, before.task, repeats
        )
        if state.entities and self.owner(here).given.issuperset(state.entities):
            return here._replace(corrects=True)
        return here

    def ends_in_question(self, here: Situation) -> bool:
        last = here.state.action
        if last in self._kinds.forms:
            return here.state.loop == last
        # "Could you rephrase that?" asks for the same answer again.
        is_pardon = here.message.intent == NLU_FALLBACK or here.reply[:1] == (FALLBACK,)
        return self._requests.awaits_answer(last) or (here.has_asked and not is_pardon)

    def _with_task(self, here: Situation, action: str) -> Situation:
        """The first action of the reply shows whether the message was a request or an answer."""
        intent, _, entities = here.message
        counts = {**here.task.counts, (here.question, intent): here.repeats + 1}
        is_repeat = self.label(here, action) == ASK_AGAIN and intent not in self._requests.topics
        if is_repeat or not self.is_request(here, action):
            task = self.answered(here)
            if self.owner(here) is here.task:
                task = task._replace(counts=counts)
            suspended = tuple(other for other in here.suspended if other.intent != task.intent)
            return here._replace(task=task, suspended=suspended, at_message=here)
        suspended = here.suspended
        if here.question:
            is_known = action in self._known or intent in self._requests.rule_intents
            is_meant = is_known and not here.state.marks & EXTERNAL
            leaves = is_meant and self._requests.leaves(here.question, intent, action)
            suspended += (here.task._replace(counts=counts, status=LEFT if leaves else OPEN),)
        suspended = tuple(t for t in suspended if intent != t.intent)[-MAX_SUSPENDED:]
        task = Task(intent, given=frozenset(entities))
        return here._replace(task=task, suspended=suspended, is_request=True, at_message=here)


def _replaced(tasks: tuple[Task, ...]) -> tuple[Task, ...]:
    return tuple(task if task.status == LEFT else task._replace(status=REPLACED) for task in tasks)
