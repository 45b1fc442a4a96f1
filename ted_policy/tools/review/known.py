"""What a review knows of the bot: its domain, its story graph and its present model."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Callable, Iterator, Sequence

from rasa.shared.core.domain import Domain

from ted_policy.guard import Guard, Situation, StoryGraph, Verdict
from ted_policy.guard.guard import FOR_A_RESPONSE
from ted_policy.guard.situation import Position
from ted_policy.policies.dialogue_policy import DialoguePolicy
from ted_policy.rasa_io.archives import (
    TrainedModel,
    is_acting,
    is_rules,
    load_model,
)
from ted_policy.rasa_io.bot import Bot
from ted_policy.stories.states import FALLBACK, LISTEN, State, Story
from ted_policy.tools.review.guesses import Guesses


@dataclass(frozen=True)
class KnownBot:
    domain: Domain
    guard: Guard
    model: TrainedModel

    @property
    def graph(self) -> StoryGraph:
        return self.guard.graph

    @property
    def rules(self) -> Sequence[Story]:
        return self.graph.rules

    def verdict(self, here: Situation) -> Verdict:
        """Return what the guard makes of a situation, by the stories alone."""
        return self.guard.decide(Position(here))

    def supported(self, verdict: Verdict) -> list[str]:
        """Return the actions that the stories support, the likeliest first."""
        others = [action for action, odds in verdict.odds.items() if odds >= FOR_A_RESPONSE]
        return [] if verdict.is_lost else [verdict.action, *others]

    @cached_property
    def guesses(self) -> Guesses:
        return Guesses(self.graph)

    @cached_property
    def fallbacks(self) -> set[str]:
        rules = self.model.find(is_rules)
        return {FALLBACK, *(policy.config["core_fallback_action_name"] for policy in rules)}

    @cached_property
    def ruled(self) -> set[tuple[str, str | None]]:
        """Each cue of a rule, with the action that follows it."""
        return {(s.cue, label) for rule in self.rules for s, label in zip(rule.states, rule.labels)}

    def shows(self, cue: str, action: str) -> bool:
        """Whether any story or rule has the action after this cue."""
        if (cue, action) == ("/", LISTEN):
            return False  # one text without a reply says nothing about the others
        return action in self.graph.followers.get(cue, ()) or (cue, action) in self.ruled

    def has_intent(self, intent: str) -> bool:
        return intent in self.graph.roles.entities

    def is_open(self, here: Situation) -> bool:
        """Whether the network chooses freely, as it does in a corpus and after a text."""
        return self.graph.is_corpus or bool(here.message.text)

    def wants_value(self, question: str) -> bool:
        return bool(self.graph.roles.takes.get(question))

    def has_one_reply(self, intent: str) -> bool:
        """Whether it may mean the same wherever it comes. Of the answers, only "no" may."""
        roles = self.graph.roles
        is_answer = intent in roles.answer_intents and not roles.leaves(intent)
        return len(self.graph.followers.get(f"/{intent}", ())) <= 1 and not is_answer

    def advance(self, before: Situation, state: State) -> Situation:
        return self.graph.reader.advance(before, state)

    def follow(self, states: Sequence[State]) -> Iterator[Situation]:
        here = Situation()
        for state in states:
            here = self.advance(here, state)
            yield here


def load_bot(archive: Path, read_files: Callable[[], Bot]) -> KnownBot:
    """Only our policies keep their stories. For any other model, the bot's files stand in."""
    model = load_model(archive, is_acting)
    ours = [p for p in model.find(lambda policy: issubclass(policy, DialoguePolicy)) if p.model]
    if ours:
        return KnownBot(model.domain, ours[0].model_for(model.domain).guard, model)
    files = read_files()
    return KnownBot(files.domain, files.guard, model)
