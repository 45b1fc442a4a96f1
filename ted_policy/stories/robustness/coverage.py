"""Whether any story covers a situation.

A softmax is confident about whatever it is shown, and a small bot has no data to hold out.
So being lost is judged from the stories' structure, where it can also be put into words.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import asdict, dataclass
from functools import lru_cache
from typing import Any, Callable, Mapping, Optional, Sequence

from ted_policy.stories.robustness.branches import UNSET, Branches
from ted_policy.stories.robustness.roles import ASK_AGAIN, Roles
from ted_policy.stories.states import LISTEN, SlotValue, State
from ted_policy.stories.turns import START, StoryTurn

# Whether an action's wording asks something; None where the domain does not tell.
Asks = Callable[[str], Optional[bool]]

MANY_PROMPTS = 8  # past this, the stories cannot be meant as a complete list
OPEN_QUESTION_ANSWERS = 3
SPARE_ACTIONS = 2  # by which a turn may outgrow the longest in the stories


@dataclass
class IntentUse:
    anywhere: bool  # it needs no particular prompt
    has_one_reply: bool
    interrupts: bool  # it may come up at any question
    entities: list[str]
    # For each prompt that it follows: the entities of which one is expected, or none.
    prompts: dict[str, list[str]]
    silent_after: list[str]


@dataclass
class Coverage:
    intents: dict[str, IntentUse]
    asides: list[str]
    closings: list[str]
    questions: list[str]  # prompts that stories repeat, or go on from in several ways
    openings: list[str]  # actions that a story begins with
    # place in a turn -> slot that decides there -> the values shown
    slot_values: dict[str, dict[str, list[list[float]]]]
    replies: dict[str, list[str]]  # intent -> the first actions after it
    repeats: dict[str, int]  # actions that stories run more than once in a turn
    longest_reply: int
    is_silent_after_text: bool  # in some story

    @classmethod
    def of(cls, roles: Roles, branches: Branches | None) -> Coverage:
        """Without `branches`, as for a corpus, neither slots nor replies are taken as complete."""
        turns = [turn for story_turns in roles.turns for turn in story_turns]
        by_intent = defaultdict(list)
        for turn in turns:
            if turn.intent:
                by_intent[turn.intent].append(turn)
        replies = {turn.reply for turn in turns}
        for story, story_turns in zip(roles.stories, roles.turns):
            opening = story.states[1 : story_turns[0].start if story_turns else None]
            replies.add(tuple(state.action for state in opening))
        counts = {count for reply in replies for count in Counter(reply).items() if count[1] > 1}
        forks = {prompt for prompt, intents in roles.followers.items() if len(intents) > 1}
        openings = {story.states[1].action for story in roles.stories if len(story.states) > 1}
        coverage = cls(
            intents={i: _intent_use(i, by_intent[i], roles) for i in sorted(by_intent)},
            asides=sorted(roles.asides),
            closings=sorted(roles.closings),
            questions=sorted((roles.repeated_prompts | forks) - roles.closings - roles.preambles),
            openings=sorted(openings - {LISTEN}),
            slot_values={},
            replies={},
            repeats=dict(sorted(counts)),  # the highest count comes last, and stays
            longest_reply=max(map(len, replies)),
            is_silent_after_text=any(not (turn.intent or turn.reply) for turn in turns),
        )
        if branches:
            coverage.slot_values = _deciding_values(branches)
            coverage.replies = {i: _replies(by_intent[i]) for i in sorted(by_intent)}
        return coverage

    @classmethod
    def from_json(cls, document: Mapping[str, Any]) -> Coverage:
        intents = {name: IntentUse(**use) for name, use in document["intents"].items()}
        return cls(**{**document, "intents": intents})

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    def without_stray_entities(self, state: State) -> State:
        """Drops the entities that no story has with this intent."""
        if not state.entities:
            return state
        known = self.intents[state.intent].entities if state.intent in self.intents else ()
        return state._replace(entities=tuple(e for e in state.entities if e in known))

    def why_unexpected(self, turns: Sequence[StoryTurn], asks: Asks) -> str | None:
        """Why no story covers the message of the last turn, if none does."""
        turn = turns[-1]
        use = self.intents.get(turn.intent)
        if use is None:
            unknown = f"no story has the intent '{turn.intent}'"
            return unknown if turn.intent else "the message has no intent"
        if use.anywhere:
            return None
        # The question may have been asked before the user's asides.
        for earlier, previous in zip(turns[::-1], [*turns[-2::-1], None]):
            if earlier.prompt is None:
                return None
            if earlier.prompt in use.prompts:
                expected = use.prompts[earlier.prompt]
                if expected and turn.entities and not set(expected) & set(turn.entities):
                    given = ", ".join(turn.entities)
                    return f"no story answers '{earlier.prompt}' with the entity {given}"
                return None
            if previous is None or previous.intent not in self.asides:
                break
        # A message that follows a statement, as "thanks" does, answers no question.
        is_unprompted = not use.entities and any(self._is_statement(p, asks) for p in use.prompts)
        if not turn.prompt or self._is_statement(turn.prompt, asks):
            if is_unprompted:
                return None
        elif use.interrupts or (
            use.has_one_reply
            and (is_unprompted or self._follows_similar_questions(use, turn.prompt))
        ):
            return None
        place = f"after '{turn.prompt}'" if turn.prompt else "at the start"
        return f"no story has the intent '{turn.intent}' {place}"

    def replies_at_new_place(self, turn: StoryTurn) -> set[str]:
        """If no story has this intent after this prompt, the replies that it gets elsewhere."""
        replies = self.replies.get(turn.intent)
        if not replies or turn.prompt is None or turn.prompt in self.intents[turn.intent].prompts:
            return set()
        return {turn.prompt if reply == ASK_AGAIN else reply for reply in replies}

    def why_unlisted(self, turn: StoryTurn, state: State) -> str | None:
        """Why the slots that stories branch on here match no branch, if they do not."""
        deciding = self.slot_values.get(
            _place(turn.prompt, turn.intent, turn.reply)
        ) or self.slot_values.get(_place(START, turn.intent, turn.reply))
        slots = dict(state.slots)
        if deciding and all(list(slots.get(n, UNSET)) not in seen for n, seen in deciding.items()):
            names = "', '".join(deciding)
            return f"stories branch on the slot '{names}' here, and none shows its present value"
        return None

    def allows_silence(self, turn: StoryTurn) -> bool:
        if not turn.intent:
            return self.is_silent_after_text
        use = self.intents.get(turn.intent)
        if use is None or not use.silent_after:
            return False
        is_always = len(use.silent_after) == len(use.prompts)
        return is_always or turn.prompt is None or turn.prompt in use.silent_after

    def why_looping(self, history: Sequence[State], action: str) -> str | None:
        done = []
        for state in reversed(history):
            if state.follows_message or not state.action:
                break
            done.append(state.action)
        if done.count(action) >= self.repeats.get(action, 1):
            return f"no story runs '{action}' so often in one turn"
        if len(done) >= self.longest_reply + SPARE_ACTIONS:
            return "no story has so many actions in one turn"
        return None

    def _follows_similar_questions(self, use: IntentUse, prompt: str) -> bool:
        """Questions are alike if they share an answer.

        "Stop" at two that want a value suits a third. "Yes" at two that want none does not.
        """
        answers = (a for a in self.intents.values() if not (a.anywhere or a.interrupts))
        return len(use.prompts) > 1 and any(
            prompt in answer.prompts and answer.prompts.keys() & use.prompts.keys()
            for answer in answers
        )

    def _is_statement(self, action: str, asks: Asks) -> bool:
        asking = asks(action)
        if asking or action == START:
            return False
        return action in self.closings or (asking is False and action not in self.questions)


def _intent_use(intent: str, turns: Sequence[StoryTurn], roles: Roles) -> IntentUse:
    answers = defaultdict(set)
    for turn in turns:
        answers[turn.prompt or START].add(turn.entities)
    agreement = roles.agreement(intent)
    return IntentUse(
        anywhere=intent in roles.starters
        or (agreement == 1 and intent in roles.digressing)
        or (agreement > 0.5 and len(answers) >= MANY_PROMPTS),
        has_one_reply=agreement == 1,
        interrupts=intent in roles.interruptions,
        entities=sorted({entity for turn in turns for entity in turn.entities}),
        prompts={
            prompt: sorted(set().union(*seen))
            if all(seen) and len(seen) < OPEN_QUESTION_ANSWERS and (prompt, intent) in roles.answers
            else []
            for prompt, seen in sorted(answers.items())
        },
        silent_after=sorted({turn.prompt or START for turn in turns if not turn.reply}),
    )


def _replies(turns: Sequence[StoryTurn]) -> list[str]:
    again = {ASK_AGAIN for turn in turns if turn.first_action == turn.prompt}
    return sorted({turn.first_action for turn in turns} | again)


def _place(prompt: str | None, intent: str, actions: Sequence[str]) -> str:
    return " > ".join([prompt or START, intent, *actions])


def _deciding_values(branches: Branches) -> dict[str, dict[str, list[list[float]]]]:
    shown: dict[str, list[dict[str, SlotValue]]] = defaultdict(list)
    for situation, by_action in branches.shown.items():
        place = _place(situation.prompt, situation.intent, situation.actions)
        shown[place] += [dict(slots) for seen in by_action.values() for slots in seen]
    deciding: dict[str, dict[str, list[list[float]]]] = defaultdict(dict)
    interchangeable = lru_cache(None)(branches.interchangeable)
    for situation, name in branches.deciding_slots():
        place = _place(situation.prompt, situation.intent, situation.actions)
        values = {slots.get(name, UNSET) for slots in shown[place]}
        # A text slot has no third value, and a quantity can lie between those shown.
        if max(map(len, values)) > 1 and {n for value in values for n in value} <= {0.0, 1.0}:
            values |= {other for value, other in interchangeable(name) if value in values}
            deciding[place][name] = sorted(map(list, values))
    return dict(sorted(deciding.items()))
