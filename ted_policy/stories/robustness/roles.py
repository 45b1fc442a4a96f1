"""The part that each intent and action plays, read from the shape of the stories alone."""

from __future__ import annotations

from collections import Counter, defaultdict
from typing import Sequence

from ted_policy.stories.states import State, Story
from ted_policy.stories.turns import START, StoryTurn, returns_to_prompt, split_turns

ASK_AGAIN = "<ask again>"


class Roles:
    """
    A *digression* is a turn after which the bot repeats its prompt.
    A *closing* action ends some story, and is never repeated after a digression.
    A *preamble* is the reply to a greeting that many stories start with.
    A *starter* is an intent that opens a topic, and needs no prompt.
    An *aside* is a starter that is a whole story in one turn, such as an FAQ.
    An *interruption* never answers a question, and gets the same reply at several of them.
    A *topic* is opened by a starter that is neither an aside nor ever a digression.
    """

    def __init__(self, stories: Sequence[Story]) -> None:
        self.stories = stories
        self.turns = [split_turns(story.states) for story in stories]
        # intent -> prompt -> first actions of the replies
        self.replies: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
        self.digressions: set[tuple[str, str]] = set()  # (prompt, intent)
        self.answers: set[tuple[str, str]] = set()  # (prompt, intent) that move the story on
        self.moving_on: set[tuple[str | None, str, tuple[str, ...]]] = set()  # with entities
        self._leads_on: set[str] = set()
        for story, turns in zip(stories, self.turns):
            for turn in turns:
                if turn.intent and turn.prompt is not None:
                    self._note(story, turn, turn is turns[-1])
        self.repeated_prompts = {prompt for prompt, _ in self.digressions}
        self.digressing = {intent for _, intent in self.digressions}
        endings = {story.states[-1].action for story in stories if not story.states[-1].loop}
        self.closings = endings - self._questions_asked_again()
        self.followers: dict[str, set[str]] = defaultdict(set)
        for prompt, intent in self.answers:
            self.followers[prompt].add(intent)
        self.preambles = self._find_preambles()
        self.starters = {intent for intent in self.replies if self._starts_topics(intent)}
        self.asides = self._find_asides()
        self.interruptions = set(filter(self._only_interrupts, self.digressing))
        self.topics = self.starters - self.asides - self.digressing

    def topics_before(self, states: Sequence[State]) -> list[str]:
        """For each state, the intent that opened the topic in hand when it was reached."""
        topics = [""]
        for state in states[:-1]:
            topics.append(state.intent if state.intent in self.topics else topics[-1])
        return topics

    def agreement(self, intent: str) -> float:
        """The share of an intent's prompts after which it can get its commonest reply."""
        by_prompt = self.replies[intent]
        counts = Counter(
            ASK_AGAIN if action == prompt else action
            for prompt, actions in by_prompt.items()
            for action in actions
        )
        # A reply that happens to be its own prompt ("thanks" twice) is still that reply.
        plain = Counter(action for actions in by_prompt.values() for action in actions)
        return max(*counts.values(), *plain.values()) / len(by_prompt)

    def _only_interrupts(self, intent: str) -> bool:
        answered = {prompt for prompt, answer in self.answers if answer == intent}
        if not answered <= {START, *self.closings, *self.preambles}:
            return False
        by_prompt = self.replies[intent]
        replies = [action for prompt in by_prompt.keys() - answered for action in by_prompt[prompt]]
        return len(set(replies)) < len(replies)

    def _note(self, story: Story, turn: StoryTurn, is_last: bool) -> None:
        prompt = turn.prompt or START
        self.replies[turn.intent][prompt].add(turn.first_action)
        if returns_to_prompt(story.states, turn, turn):
            self.digressions.add((prompt, turn.intent))
        else:
            self.answers.add((prompt, turn.intent))
            self.moving_on.add((prompt, turn.intent, turn.entities))
            if not is_last:
                self._leads_on.add(turn.intent)

    def _questions_asked_again(self) -> set[str]:
        return {
            turn.reply[-1]
            for story, turns in zip(self.stories, self.turns)
            for turn in turns[:-1]
            if len(turn.reply) > 1 and returns_to_prompt(story.states, turn, turn)
        }

    def _find_preambles(self) -> set[str]:
        openings = Counter(
            turns[1].prompt
            for story, turns in zip(self.stories, self.turns)
            if len(turns) > 1 and not story.states[turns[1].start].loop
        )
        common = {p for p, count in openings.items() if p and count >= len(self.stories) / 4}
        # What follows a greeting is a choice among topics; what follows a question is not.
        return {
            prompt
            for prompt in common - self.repeated_prompts
            if len(self.followers[prompt]) >= 3
            or len({i for i in self.followers[prompt] & self._leads_on if self.agreement(i) == 1})
            >= 2
        }

    def _starts_topics(self, intent: str) -> bool:
        by_prompt = self.replies[intent]
        if START in by_prompt:
            return True
        hubs = self.preambles | (self.closings if intent in self._leads_on else set())
        at_hubs = {action for prompt in hubs & by_prompt.keys() for action in by_prompt[prompt]}
        return bool(at_hubs) and all(at_hubs & actions for actions in by_prompt.values())

    def _find_asides(self) -> set[str]:
        # An intent is no aside if it is ever answered with a question that expects an answer.
        asking = {
            turn.intent
            for turns in self.turns
            for turn, following in zip(turns, turns[1:])
            if turn.prompt in {START, *self.preambles} and following.intent not in self.starters
        }
        whole = {
            turns[-1].intent
            for turns in self.turns
            if turns and turns[-1].prompt in {START, *self.preambles}
        }
        return (whole & self.starters) - asking
