"""Stories that are changed in ways whose right outcome is known from the labelled roles."""

from __future__ import annotations

from collections import defaultdict
from random import Random
from typing import Iterator, List, Mapping, Optional, Sequence, Tuple

from fitting.conversations import FALLBACK
from ted_policy.guard import StoryGraph
from ted_policy.guard.branches import deciding_slots
from ted_policy.guard.role_features import likeness
from ted_policy.stories.states import EXTERNAL, LISTEN, NLU_FALLBACK, SlotValue, State, Story
from ted_policy.stories.turns import StoryTurn, split_turns

TRIES = 40  # of each kind
ANSWERS = ("answer", "refusal")

# Each state of a session, with its right action if that is to be learned.
Steps = List[Tuple[State, Optional[str]]]
Place = Tuple[Story, StoryTurn]


class Perturber:
    def __init__(self, graph: StoryGraph, roles: Mapping[str, str]) -> None:
        self._graph, self._roles, self._random = graph, roles, Random(0)
        self._deciding = deciding_slots(graph)
        turns = [
            (s, t) for s in graph.stories for t in split_turns(s.states) if t.intent and t.reply
        ]
        turns = [
            (s, t) for s, t in turns if not s.states[t.start].loop and t.intent != NLU_FALLBACK
        ]
        ruled = [(rule, turn) for rule in graph.rules for turn in split_turns(rule.states)]
        self._prompts: dict[str, set[str]] = defaultdict(set)  # by intent
        replies = defaultdict(set)
        for _, turn in (*turns, *ruled):
            self._prompts[turn.intent].add(turn.prompt or "")
            replies[turn.intent].add(turn.reply[:1])
        self._answers = [(s, t) for s, t in turns if roles.get(t.intent) in ANSWERS and t.prompt]
        self._questions = {turn.prompt for _, turn in self._answers}
        self._requests = [
            (s, t)
            for s, t in turns
            if t.intent not in roles and (not t.prompt or len(replies[t.intent]) == 1)
        ]
        plain = [
            (story, turn)
            for story, turn in (*turns, *ruled)
            if turn.reply and len(replies[turn.intent]) == 1 and not turn.entities
            if not any(
                a in self._questions or a in graph.kinds.forms or graph.kinds.asks.get(a)
                for a in turn.reply
            )
        ]
        self._asides = [(s, t) for s, t in plain if t.intent not in roles]
        self._farewells = [(s, t) for s, t in plain if roles.get(t.intent) == "leaving"]
        self._strays = [(s, t) for s, t in self._answers if "" not in self._prompts[t.intent]]
        self._follow_ups = [
            (story, turn)
            for story, turn in self._answers
            if roles[turn.intent] == "answer" and graph.kinds.asks.get(turn.prompt or "") is False
            if len(self._prompts[turn.intent]) > 1 and not turn.entities
            if all(
                graph.kinds.asks.get(a) is False and a not in self._questions for a in turn.reply
            )
            if likeness(turn.intent, turn.reply[0])
            or likeness(turn.prompt or "", turn.reply[0]) > 0.3
        ]
        # Whether the stories come back to a question after a side turn, if they always do the same.
        habits = {
            turn.reply[-1] == turn.prompt
            for _, turn in turns
            if turn.prompt in self._questions and turn.intent not in roles
            if turn.reply[0] in {t.reply[0] for _, t in self._asides}
        }
        self._habit = habits.pop() if len(habits) == 1 else None
        # The turns in which the user chooses a value that makes no difference to the reply.
        self._choices = [
            (story, turn)
            for story, turn in turns
            if graph.kinds.discrete and len(replies[turn.intent]) == 1
            if self._chosen(story, turn) - self._deciding[story.states[turn.start].cue]
        ]
        self._shared = _shared_questions(graph, self._answers)
        self._events = [(s, t) for s, t in turns if len(replies[t.intent]) == 1 and not t.entities]
        self._endings = [story for story in graph.stories if not story.states[-1].loop]

    def sessions(self) -> Iterator[Steps]:
        kinds = [
            (self._answer_after_side_turns, self._answers and self._asides),
            (self._answer_after_another_story, self._answers and self._requests),
            (self._second_follow_up, self._follow_ups),
            (self._request_out_of_place, self._requests),
            *[(self._answer_without_question, self._strays)] * 2,
            (self._another_value, self._choices),
            (self._event_at_any_time, self._events),
            (self._yes_for_a_value, self._strays and self._answers),
            (self._answer_to_a_shared_question, self._shared),
            (self._answer_after_leaving, self._strays and self._farewells),
        ]
        for draw, is_possible in kinds:
            for _ in range(TRIES if is_possible and self._endings else 0):
                yield draw()

    def _answer_after_side_turns(self) -> Steps:
        story, turn = self._random.choice(self._answers)
        steps = _unlabelled(story, turn.start)
        asking, asks_again = steps[-1][0], self._habit
        if asks_again and self._graph.kinds.is_custom(asking.action):
            return []
        for _ in range(self._random.choice([1, 1, 1, 2, 3])):
            steps += _in_context(steps, *self._random.choice(self._asides))
            if asks_again is not None:
                steps[-1] = steps[-1][0], asking.action if asks_again else LISTEN
                steps += [(asking, LISTEN)] * asks_again
        return steps + self._rest(story, turn)

    def _second_follow_up(self) -> Steps:
        """A question about the topic, such as "how much?", may follow another about the same."""
        story, turn = self._random.choice(self._follow_ups)
        other = self._random.choice(
            [(s, t) for s, t in self._follow_ups if t.prompt == turn.prompt]
        )
        steps = _unlabelled(story, turn.start)
        if self._random.random() < 0.5:  # an earlier topic must not answer
            steps = _before(*self._random.choice(self._follow_ups)) + steps[1:]
        return steps + _in_context(steps, *other) + self._rest(story, turn)

    def _answer_after_another_story(self) -> Steps:
        """The story's task is followed from its request on, without what came before that."""
        story, answer = self._random.choice(self._answers)
        own = [turn for s, turn in self._requests if s is story and turn.start < answer.start]
        return self._request_out_of_place((story, own[-1])) if own else []

    def _request_out_of_place(self, place: Place | None = None) -> Steps:
        story, turn = place or self._random.choice(self._requests)
        steps = self._some_history()
        before = dict(story.states[turn.start - 1].slots)
        left_over = dict(steps[-1][0].slots)
        differing = {name for name, _ in before.items() ^ left_over.items()}
        if not before.keys().isdisjoint(differing):
            return []  # the story may need what it had
        for state, label in self._rest(story, turn):
            differing -= {name for name, _ in state.slots}.union(state.detail.sets)
            if not differing.isdisjoint(self._deciding[state.cue]):
                break
            slots = {**dict(state.slots), **{name: left_over[name] for name in differing}}
            # Whether the bot then goes back to an earlier question is not known.
            is_known = label != LISTEN or state.action in self._questions
            steps.append(
                (state.with_slots(tuple(sorted(slots.items()))), label if is_known else None)
            )
        return steps

    def _answer_without_question(self) -> Steps:
        story, turn = self._random.choice(self._strays)
        steps = self._some_history()
        actions, last = {state.action for state, _ in steps}, steps[-1][0].action
        is_open = last in self._questions or self._graph.kinds.asks.get(last)
        # "No" and a value may suit many questions, and a follow-up may come turns after its topic.
        may_suit = is_open and (turn.entities or self._roles[turn.intent] == "refusal")
        is_yes_or_no = not turn.entities and (story, turn) not in self._follow_ups
        prompts = self._prompts[turn.intent]
        was_answered = is_yes_or_no and not is_open and steps[-2:] and self._was_answered(steps)
        if may_suit or not (actions.isdisjoint(prompts) or was_answered):
            return []
        return [*steps, (_in_context(steps, story, turn)[0][0], FALLBACK)]

    def _another_value(self) -> Steps:
        story, turn = self._random.choice(self._choices)
        state, chosen = story.detailed_states()[turn.start], self._chosen(story, turn)
        slots = tuple((name, _other(v) if name in chosen else v) for name, v in state.slots)
        return [*_before(story, turn), (state.with_slots(slots), story.labels[turn.start])]

    def _chosen(self, story: Story, turn: StoryTurn) -> set[str]:
        """Return the bool and categorical slots that the turn's message sets."""
        before, after = (set(state.slots) for state in story.states[turn.start - 1 :][:2])
        return set(dict(after - before)).intersection(self._graph.kinds.discrete)

    def _event_at_any_time(self) -> Steps:
        """A reminder or another external event gets its reply, whatever the user was asked."""
        story, turn = self._random.choice(self._events)
        steps = self._some_history()
        event = _in_context(steps, story, turn)[0][0]._replace(marks=EXTERNAL)
        return [*steps, (event, turn.reply[0])]

    def _yes_for_a_value(self) -> Steps:
        """A bare answer does not suit a question for a value, not even one of the same task."""
        story, turn = self._random.choice(self._strays)
        own = [place for place in self._answers if place[0] is story and place[1].entities]
        other, valued = self._random.choice([self._random.choice(self._answers), *own])
        is_bare = not turn.entities and self._roles[turn.intent] == "answer"
        steps = _before(other, valued)
        is_asked = not self._prompts[turn.intent].isdisjoint(state.action for state, _ in steps)
        if is_asked or not (is_bare and valued.entities):
            return []
        return [*steps, (_in_context(steps, story, turn)[0][0], FALLBACK)]

    def _answer_to_a_shared_question(self) -> Steps:
        """A question such as "anything else?" gets the same reply whichever story has asked it."""
        (story, turn), (other, end) = self._random.choice(self._shared)
        steps = _unlabelled(other, end)
        if self._random.random() < 0.3:
            steps = _unlabelled(self._random.choice(self._endings), None) + steps[1:]
        labels = story.labels[turn.start : turn.end]
        return steps + [(s, a) for (s, _), a in zip(_in_context(steps, story, turn), labels)]

    def _answer_after_leaving(self) -> Steps:
        story, turn = self._random.choice(self._strays)
        steps = _unlabelled(story, turn.start)
        steps += _in_context(steps, *self._random.choice(self._farewells))
        return [*steps, (_in_context(steps, story, turn)[0][0], FALLBACK)]

    def _was_answered(self, steps: Steps) -> bool:
        intents = [state.intent for state, _ in steps if state.intent]
        return self._roles.get(intents[-1]) in ANSWERS if intents else False

    def _some_history(self) -> Steps:
        """Return nothing, a whole story, or a story up to one of its messages."""
        story = self._random.choice(self._endings)
        pauses = [t.start for t in split_turns(story.states) if not story.states[t.start].loop]
        end = self._random.choice(
            [1, len(story.states), len(story.states), self._random.choice(pauses or [1])]
        )
        return _unlabelled(story, max(1, end))

    def _rest(self, story: Story, turn: StoryTurn) -> Steps:
        """Return the turn and the answers that follow it."""
        later = [t for t in split_turns(story.states) if t.start > turn.start]
        others = [t.start for t in later if self._roles.get(t.intent) not in ANSWERS]
        steps = list(zip(story.detailed_states(), story.labels))
        return steps[turn.start : min(others, default=len(steps))]


def _shared_questions(
    graph: StoryGraph, answers: Sequence[Place]
) -> list[tuple[Place, tuple[Story, int]]]:
    """Pair each answer that has one reply with the stories that end on its question."""
    replies = defaultdict(set)
    for _, turn in answers:
        replies[turn.prompt, turn.intent].add(turn.reply)
    examples = {
        (turn.prompt, turn.intent): (story, turn)
        for story, turn in answers
        if len(replies[turn.prompt, turn.intent]) == 1 and not turn.entities
        if graph.kinds.asks.get(turn.prompt or "") and all(map(graph.kinds.is_response, turn.reply))
    }
    return [
        (place, (story, len(story.states)))
        for (question, _), place in examples.items()
        for story in graph.stories
        if story.states[-1].action == question and not story.states[-1].loop
    ]


def _other(value: SlotValue) -> SlotValue:
    """Return the opposite of a bool, which has two features, or else the next category."""
    return (1.0, 1.0 - value[1]) if len(value) == 2 else (value[-1], *value[:-1])


def _unlabelled(story: Story, end: int | None) -> Steps:
    return [(state, None) for state in story.detailed_states()[:end]]


def _before(story: Story, turn: StoryTurn) -> Steps:
    return _unlabelled(story, turn.start)


def _in_context(before: Sequence[tuple[State, str | None]], story: Story, turn: StoryTurn) -> Steps:
    """Return a turn of another story, with the slots as they are here."""
    last = before[-1][0]
    detail = last.detail._replace(values=(), sets=(), changes=())
    states = story.states[turn.start : turn.end]
    return [
        (state._replace(slots=last.slots, loop=last.loop, detail=detail), None) for state in states
    ]
