"""Which intents are requests and which are answers, and so which actions are questions.

A request, such as "opening hours", gets its reply whatever came before it. An answer, such as
"yes", needs its question. A classifier that was fitted on other bots tells the two apart.
"""

from __future__ import annotations

from collections import defaultdict
from itertools import compress
from typing import Collection, Iterator, Sequence

import numpy as np

from ted_policy.guard.role_features import (
    RoleFeatures,
    Sighting,
    hashed_names,
    sightings,
    without_names,
)
from ted_policy.guard.settings import GuardSettings
from ted_policy.guard.trees import Weights
from ted_policy.stories.actions import ActionKinds
from ted_policy.stories.states import EXTERNAL_PREFIX, NLU_FALLBACK, Story
from ted_policy.stories.turns import START, StoryTurn, split_turns

LIKELY = 0.5
SURE = 0.7  # a request on which a custom action hangs must be at least this probable
NO_REFUSAL = 0.05  # below this probability, an intent is confidently no refusal or goodbye


class Roles:
    """The part that each intent and each action plays in a bot's stories and rules."""

    def __init__(
        self,
        stories: Sequence[Story],
        rules: Sequence[Story],
        kinds: ActionKinds,
        settings: GuardSettings,
        weights: Weights,
    ) -> None:
        self._kinds, self._strict = kinds, set(settings.strict_actions)
        seen = sightings(stories, rules)
        features = RoleFeatures(seen, kinds)
        intents = features.intents
        rows = np.hstack([hashed_names(intents) @ weights.names, features.matrix])
        leaving = weights.leaving.probabilities(rows)
        self.request_odds = dict(zip(intents, weights.request.probabilities(rows).tolist()))
        self.leaving_odds = dict(zip(intents, leaving.tolist()))
        # No name can vouch that an intent is no refusal.
        doubts = np.maximum(leaving, weights.leaving.probabilities(without_names(rows)))
        self._staying = set(compress(intents, doubts < NO_REFUSAL)) - set(settings.cancel.intents)
        events = [intent for intent in self.request_odds if intent.startswith(EXTERNAL_PREFIX)]
        harmless = [*events, *settings.repeat.intents, NLU_FALLBACK]
        free = [*harmless, *settings.anywhere_intents, *settings.cancel.intents]
        self.request_odds.update(dict.fromkeys(free, 1.0))
        self.leaving_odds.update(dict.fromkeys(harmless, 0.0))
        self.leaving_odds.update(dict.fromkeys(settings.cancel.intents, 1.0))

        self.answer_intents = {i for i, odds in self.request_odds.items() if odds < LIKELY}
        self.replies: dict[str, set[str]] = defaultdict(set)  # the intents after each prompt
        for sighting in seen:
            self.replies[sighting.prompt].add(sighting.intent)
        self._shown = {(s.prompt, s.intent, s.reply[:1]) for s in seen}
        # The prompts and requests that count as a question and its answer all the same.
        self.bound = {place for place in self._bound(seen) if place[1] not in free}
        self._outlasts: set[tuple[str, str]] = set()  # a question, and a request that it survives

        # By question and intent, the entities of its answers.
        self.answers: dict[str, dict[str, set[str]]] = {}
        self.entities: dict[str, set[str]] = defaultdict(set)  # by intent
        self.task_entities: dict[str, set[str]] = defaultdict(set)  # by request
        self.introduces: set[tuple[str, str]] = set()  # a request, and an action of its own task
        self.topics: set[str] = set()  # the requests that lead to a question
        for story in (*stories, *rules):
            self._read(story)
        self.topics -= {""}
        self.takes = {q: frozenset().union(*by.values()) for q, by in self.answers.items()}

    def is_answer(self, intent: str, has_entities: bool, question: str) -> bool:
        """Return whether the intent is an answer at this question, and not a request.

        An intent that no story has is an answer too, as one that only fills forms is.
        """
        is_bound = (question, intent, has_entities) in self.bound
        return is_bound or self.request_odds.get(intent, 0) < LIKELY

    def closes(self, intent: str, question: str) -> bool:
        """Return whether a request ends a question: as a goodbye, or as a choice from a menu."""
        after = self.replies.get(question, set())
        is_menu = len(after - self.answer_intents) > len(after & self.answer_intents)
        is_choice = is_menu and intent in after and (question, intent) not in self._outlasts
        return is_choice or self.leaves(intent)

    def leaves(self, intent: str) -> bool:
        return self.leaving_odds.get(intent, 0) >= LIKELY

    def surely_stays(self, intent: str) -> bool:
        return intent in self._staying

    def _bound(self, seen: Collection[Sighting]) -> Iterator[tuple[str, str, bool]]:
        """Yield where a request leads to a custom action that may well depend on the prompt."""
        asks, is_custom = self._kinds.asks.get, self._kinds.is_custom
        prompts, replies, own = defaultdict(set), defaultdict(set), set()
        for prompt, intent, reply, *_ in seen:
            prompts[intent, reply[:1]].add(prompt)
            replies[intent].add(reply[:1])
            own.add(("".join(reply[-1:]), intent))
        menus = self._possible_menus(seen)
        for prompt, intent, reply, entities, *_ in seen:
            places = prompts[intent, reply[:1]]
            rivals = self.replies[prompt] - {intent}
            # The question is no menu if it has few replies, or one of the others is an answer.
            has_answer = not self.answer_intents.isdisjoint(rivals) and reply[-1:] != (prompt,)
            is_yes_or_no = len(rivals) < 2 or has_answer or len(replies[intent]) > 1
            is_closed = is_yes_or_no or menus.isdisjoint(places)
            is_confirmation = is_closed and not entities and all(map(asks, places))
            # No estimate is sure enough for a strict action.
            is_sure = self.request_odds[intent] >= SURE and self._strict.isdisjoint(reply)
            is_unsure = not is_sure and intent not in self.replies[START]
            # A request that is repeated at its own question, and gets further, answers it.
            is_repeat = asks(prompt) and (prompt, intent) in own and reply[-1:] != (prompt,)
            if is_repeat or (any(map(is_custom, reply)) and (is_confirmation or is_unsure)):
                yield prompt, intent, bool(entities)

    def _possible_menus(self, seen: Collection[Sighting]) -> set[str]:
        """Return the prompts that may offer requests, as opposed to those in the middle of a task.

        Such a prompt answers a story's first message, or takes an intent that opens a story.
        """
        openings = [s.reply for s in seen if s.prompt == START and s.reply]
        greetings = {reply[-1] for reply in openings if set(reply).isdisjoint(self._kinds.forms)}
        openers = self.replies[START]
        return greetings.union(p for p, own in self.replies.items() if not openers.isdisjoint(own))

    def _read(self, story: Story) -> None:
        """Pair each answer with its question, and each action with the request that brings it."""
        task, asides = "", set()
        waiting = {story.states[0].loop: ""}  # each prompt without an answer yet, and its task
        for turn in split_turns(story.states):
            prompt, intent = turn.prompt or START, turn.intent
            self.entities[intent].update(turn.entities)
            waiting[prompt] = waiting.pop(prompt, task)
            if self.is_answer(intent, bool(turn.entities), prompt) and prompt:
                question = self._question_of(turn, waiting)
                task = waiting.pop(question)
                self.answers.setdefault(question, {}).setdefault(intent, set()).update(
                    turn.entities
                )
                self.topics.add(task)
                returned = {question}
            else:
                task, returned = intent, waiting.keys() & turn.reply[-1:]
                asides.add((prompt, intent))
            self._outlasts.update(aside for aside in asides if aside[0] in returned)
            self.task_entities[task].update(turn.entities)
            new = set(turn.reply).difference(waiting, returned, [story.states[turn.start].loop])
            self.introduces.update((task, action) for action in new)

    def _question_of(self, turn: StoryTurn, waiting: Collection[str]) -> str:
        """Return the last prompt, unless that only ended a side turn behind the real question."""
        asks, prompt = self._kinds.asks.get, turn.prompt or START
        for earlier in [] if asks(prompt) else list(waiting)[-2::-1]:
            is_only_way = (
                asks(earlier) and len(self.replies[earlier]) == 1 and asks(prompt) is False
            )
            if earlier and (is_only_way or (earlier, turn.intent, turn.reply[:1]) in self._shown):
                return earlier
        return prompt
