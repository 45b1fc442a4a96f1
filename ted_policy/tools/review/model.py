"""What a review knows of the bot: its domain, its story graph and its present model."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Callable, Sequence

from rasa.shared.core.domain import Domain

from ted_policy.guard import Guard, Position, Situation, StoryGraph, Verdict
from ted_policy.guard.graph import Edge
from ted_policy.next_action.model import DialogueModel
from ted_policy.next_action.settings import HISTORY_CAP
from ted_policy.policies.dialogue_policy import DialoguePolicy
from ted_policy.rasa_io.archives import TrainedModel, is_acting, is_rules, load_model
from ted_policy.rasa_io.bot import Bot
from ted_policy.stories.nearest import StoryIndex
from ted_policy.stories.states import FALLBACK, LISTEN, State
from ted_policy.stories.turns import rule_steps, shown_turns
from ted_policy.tools.review.guesses import Guesses

SURE = 0.9  # the least probability at which an action is suggested


@dataclass(frozen=True)
class ReviewedModel:
    """A trained model with its stories, and the questions that a review asks of them."""

    domain: Domain
    guard: Guard
    model: TrainedModel
    learned: DialogueModel | None = None  # that of our policy, if the model has one

    @property
    def graph(self) -> StoryGraph:
        return self.guard.graph

    @cached_property
    def guesses(self) -> Guesses:
        return Guesses(self.graph)

    @cached_property
    def index(self) -> StoryIndex:
        return StoryIndex(self.graph.stories, HISTORY_CAP)

    @cached_property
    def fallbacks(self) -> set[str]:
        rules = self.model.find(is_rules)
        return {FALLBACK, *(policy.config["core_fallback_action_name"] for policy in rules)}

    @cached_property
    def ruled(self) -> set[tuple[str, str | None]]:
        """Each cue of a rule, with the action that follows it."""
        return rule_steps(self.graph.rules)

    @cached_property
    def shown_turns(self) -> set[tuple[str | None, str, str]]:
        return shown_turns([*self.graph.stories, *self.graph.rules])

    def verdict(self, here: Situation) -> Verdict:
        """Return what the guard makes of a situation, by the stories alone."""
        return self.guard.decide(Position(here))

    def suggestion(self, states: Sequence[State]) -> Verdict | None:
        """Return the verdict after the states, if it is sure and safe enough to suggest."""
        at = self.guard.read(states)
        if self.allows_any_response(at.situation):
            return None
        verdict = self.learned.decide(states).verdict if self.learned else self.guard.decide(at)
        if not verdict or verdict.is_lost or verdict.repair or verdict.probability < SURE:
            return None
        is_story_step = verdict.edge or verdict.action == LISTEN
        return verdict if is_story_step and verdict.action not in self._protected else None

    def shows(self, cue: str, action: str) -> bool:
        """Return whether any story or rule has the action after this cue."""
        if (cue, action) == ("/", LISTEN):
            return False  # one text without a reply says nothing about the others
        return action in self.graph.followers.get(cue, ()) or (cue, action) in self.ruled

    def has_intent(self, intent: str) -> bool:
        """Return whether the stories have the intent."""
        return intent in self.graph.roles.entities

    def allows_any_response(self, here: Situation) -> bool:
        """Return whether the network chooses freely, as it does in a corpus and after a text."""
        return self.graph.is_corpus or bool(here.message.text)

    def wants_value(self, question: str) -> bool:
        """Return whether the stories answer the question with an entity."""
        return bool(self.graph.roles.takes.get(question))

    def has_one_reply(self, intent: str) -> bool:
        """Return whether the intent may mean the same anywhere. Of the answers, only "no" may."""
        roles = self.graph.roles
        is_answer = intent in roles.answer_intents and not roles.leaves(intent)
        return len(self.graph.followers.get(f"/{intent}", ())) <= 1 and not is_answer

    @cached_property
    def _protected(self) -> set[str]:
        """The actions that the stories reach only through a confirmation or a requirement."""
        graph = self.graph
        required = {name for requirement in graph.settings.requires for name in requirement.names}

        def is_free(edge: Edge) -> bool:
            there, opening = edge.situation, edge.step.story.states[0].slots
            is_confirmed = any(
                not graph.roles.answers.get(question, {}).get(intent)
                for question, intent in there.task.answers
            )
            is_conditional = there.looked_up or not graph.initial_slots.issuperset(opening)
            return not (is_confirmed or is_conditional or edge.task in required)

        free = {edge.step.action for edge in graph.edges if is_free(edge)}
        return (graph.actions - free | required | set(graph.settings.strict_actions)) - {LISTEN}


def load_reviewed_model(archive: Path, read_files: Callable[[], Bot]) -> ReviewedModel:
    """Load the archive. Its stories come from our policy if it has one, and else from the files."""
    model = load_model(archive, is_acting)
    ours = [p for p in model.find(lambda policy: issubclass(policy, DialoguePolicy)) if p.model]
    if ours:
        learned = ours[0].model_for(model.domain)
        return ReviewedModel(model.domain, learned.guard, model, learned)
    files = read_files()
    return ReviewedModel(files.domain, files.guard, model)
