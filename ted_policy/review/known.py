"""What a review knows of the bot: its domain, its story graph and its present model."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Callable, Collection, Iterator, Sequence

from rasa.shared.core.domain import Domain

from ted_policy.checking.bot import WrittenBot
from ted_policy.evaluation.models import (
    TrainedModel,
    is_learned,
    is_learned_actor,
    is_rules,
    load_model,
)
from ted_policy.policies.dialogue_policy import DialoguePolicy
from ted_policy.review.guesses import Guesses
from ted_policy.stories.alignment import Aligner
from ted_policy.stories.graph import StoryGraph
from ted_policy.stories.requests import is_consent
from ted_policy.stories.situations import FALLBACK, Situation
from ted_policy.stories.states import LISTEN, State, Story


@dataclass(frozen=True)
class KnownBot:
    domain: Domain
    graph: StoryGraph
    rules: Sequence[Story]
    model: TrainedModel
    strict_actions: Collection[str] = ()
    drops_stray_entities: bool = False

    @cached_property
    def aligner(self) -> Aligner:
        return Aligner(self.graph, self.strict_actions)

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
        return f"/{intent}" in self.graph.followers or intent in self.graph.requests.rule_intents

    def is_open(self, here: Situation) -> bool:
        """Whether the network chooses freely, as it does in a corpus and after a text."""
        return self.graph.is_corpus or bool(here.message.text)

    def wants_value(self, question: str) -> bool:
        return bool(self.graph.requests.supplies.get(question))

    def has_one_reply(self, intent: str) -> bool:
        """Whether it may mean the same wherever it comes. "Yes" never does."""
        return len(self.graph.followers.get(f"/{intent}", ())) <= 1 and not is_consent(intent)

    def as_guard_reads(self, state: State) -> State:
        if not (state.entities and self.drops_stray_entities):
            return state
        known = self.graph.requests.entities.get(state.intent, ())
        return state._replace(entities=tuple(name for name in state.entities if name in known))

    def advance(self, before: Situation, state: State) -> Situation:
        return self.graph.reader.advance(before, self.as_guard_reads(state))

    def follow(self, states: Sequence[State]) -> Iterator[Situation]:
        here = Situation()
        for state in states:
            here = self.advance(here, state)
            yield here


def load_bot(archive: Path, read_files: Callable[[], WrittenBot]) -> KnownBot:
    """Only our policies keep their stories. For any other model, the bot's files stand in."""
    model = load_model(archive, lambda policy: is_learned_actor(policy) or not is_learned(policy))
    ours = [p for p in model.find(lambda policy: issubclass(policy, DialoguePolicy)) if p.model]
    if ours:
        source, domain, settings = ours[0].model_for(model.domain), model.domain, ours[0].settings
    else:
        source = read_files()
        domain, settings = source.domain, source.config.settings
    keys = settings.strict_actions, settings.ignore_stray_entities
    return KnownBot(domain, source.graph, source.rules, model, *keys)
