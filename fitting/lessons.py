"""Labelled decisions, each with what the bot's own network makes of it."""

from __future__ import annotations

import asyncio
from functools import partial
from typing import Any, Iterator, NamedTuple, Sequence

import numpy as np
from scipy.special import softmax

from benchmarks.held_out.folds import deal, name_of
from fitting.conversations import ANYTHING, FALLBACK, Line
from fitting.perturbing import Perturber
from fitting.playing import Player
from fitting.projects import OURS, Project
from fitting.roles import roles_of
from ted_policy import TransformerPolicy
from ted_policy.guard import Guard, GuardSettings, StoryGraph, TurnContext
from ted_policy.guard.trees import Weights
from ted_policy.next_action.data import TrainingData
from ted_policy.next_action.decision import Decision
from ted_policy.next_action.features.text import NO_NLU
from ted_policy.next_action.model import DialogueModel
from ted_policy.next_action.training.train import train_model
from ted_policy.rasa_io.expansion import expand
from ted_policy.stories.actions import ActionKinds
from ted_policy.stories.conflicts import StoryStep
from ted_policy.stories.states import LISTEN, State, Story

STORY_FOLDS = 3
MOST_PATHS = 100  # replayed in a fold, lest `or` and checkpoints outweigh the other stories


class Example(NamedTuple):
    """One decision that no rule makes."""

    session: Sequence[State]
    now: TurnContext
    right: frozenset[str]  # actions, or `FALLBACK`
    network: dict[str, float]
    unit: str  # the conversation or the turn that is right if all its decisions are


class Lesson(NamedTuple):
    """Some training stories, and decisions that a bot with those stories should make."""

    stories: Sequence[Story]
    rules: Sequence[Story]
    kinds: ActionKinds
    settings: GuardSettings
    is_corpus: bool
    examples: Sequence[Example]

    @classmethod
    def of(cls, model: DialogueModel, examples: Sequence[Example]) -> Lesson:
        graph = model.graph
        return cls(
            graph.stories, graph.rules, graph.kinds, graph.settings, graph.is_corpus, examples
        )

    def guard(self, weights: Weights) -> Guard:
        return Guard(StoryGraph(*self[:-1], weights))


def from_perturbed_stories(project: Project, model: DialogueModel, name: str) -> Lesson:
    examples = []
    for number, steps in enumerate(Perturber(model.graph, roles_of(name)).sessions()):
        session = [state for state, _ in steps]
        labelled = [
            position
            for position, (_, label) in enumerate(steps)
            if label and not _is_ruled(project, session[: position + 1])
        ]
        for position, network in zip(labelled, network_odds(model, session, labelled)):
            examples.append(
                _example(session[: position + 1], steps[position][1], network, f"{number}")
            )
    return Lesson.of(model, examples)


def _is_ruled(project: Project, session: Sequence[State]) -> bool:
    return session[-1].action == session[-1].loop or bool(project.bot.rulebook.winners(session))


def _example(
    session: Sequence[State], label: str | None, network: dict[str, float], unit: str
) -> Example:
    """Where a story leaves a form, the form would have refused the message."""
    state = session[-1]
    is_refused = state.follows_message and state.loop and label != state.loop
    now = TurnContext(state.loop if is_refused else None)
    return Example(session, now, frozenset([label or ""]), network, unit)


def from_conversations(project: Project, player: Player) -> Lesson:
    """Play the conversations with a teacher in our policy's place, who follows their labels."""
    teacher = _Teacher(player)
    player.model.decide = teacher.decide  # type: ignore[method-assign]

    async def teach() -> None:
        for number, conversation in enumerate(project.conversations):
            for line in player.lines(conversation):
                teacher.line, teacher.unit = line, f"{number} {conversation.title}"
                await player.send(line.message)
                if not teacher.close_turn():
                    break

    asyncio.run(teach())
    return Lesson.of(player.model, teacher.examples)


class _Teacher:
    line: Line
    unit: str

    def __init__(self, player: Player) -> None:
        self._player, self._model = player, player.model
        self._fallback = player.model.graph.settings.fallback
        self.examples: list[Example] = []
        self._pending: dict[int, Example] = {}  # by the number of the turn's step

    def decide(self, session: Sequence[State], now: TurnContext, *_: Any) -> Decision:
        steps, ran = self._player.processor.steps, self._player.ran
        wanted = list(self._wanted(ran)) if self.line.replies else []
        if self.line.replies is None:
            action = self._nearest(session)
        elif not wanted or ANYTHING in wanted:
            action = LISTEN
        else:
            (network,) = network_odds(self._model, session, [len(session) - 1])
            self._pending[len(steps)] = Example(session, now, frozenset(wanted), network, self.unit)
            action = self._fallback if wanted[0] == FALLBACK else wanted[0]
            action = LISTEN if wanted[0] == FALLBACK and ran else action
        action = now.form_question or self._fallback if action == now.rejected else action
        probabilities = np.array(self._model.labels) == action
        return Decision(action, 1.0, 1.0 * probabilities)

    def close_turn(self) -> bool:
        """Keep the decisions that were ours. Return False if a rule went against the label."""
        steps, name = self._player.processor.steps, OURS.partition(".")[2]
        is_lost = any(step.action == self._fallback for step in steps)
        is_right = self.line.replies is None or is_lost or any(self._wanted(self._player.ran))
        self.examples += [
            example
            for number, example in self._pending.items()
            if number < len(steps) and steps[number].policy == name
        ]
        self._pending.clear()
        return is_right

    def _wanted(self, ran: Sequence[str]) -> Iterator[str]:
        """Yield the next action of each right reply that begins as this one has."""
        for reply in self.line.replies or ():
            for got, wanted in zip([*ran, None], [*reply, LISTEN]):
                asks_for_form = (
                    got and got.startswith("utter_ask_") and wanted in self._model.graph.kinds.forms
                )
                if got is None or wanted == ANYTHING:
                    yield wanted
                if wanted != got and not asks_for_form:
                    break

    def _nearest(self, session: Sequence[State]) -> str:
        """Where a turn has no label, return the likest story's action, which needs no weights."""
        guard = self._model.guard
        at = guard.read(session)
        if guard.written(at) or at.situation.is_miss:
            return next(iter(guard.written(at)), LISTEN)
        likest = [c.action for c in guard.ranker.shortlist(at.situation).candidates if c.edge]
        return next(iter(likest), LISTEN if at.situation.reply else self._fallback)


def from_held_out_stories(project: Project, fold: int) -> Lesson | None:
    """Train without a fold of the stories, and label each of their steps with its own action."""
    bot = project.bot
    held_out = set(deal(project.steps, STORY_FOLDS, 1)[fold])
    kept = [story for story in bot.written if name_of(story.blocks[0]) not in held_out]
    paths = expand(kept, bot.domain).paths
    stories = [path.story for path in paths if not path.is_rule and any(path.story.labels)]
    if not (held_out and stories):
        return None
    settings = TransformerPolicy.settings_class()
    data = TrainingData(stories, rules=bot.rules, kinds=bot.kinds)
    model = train_model(data, settings, partial(TransformerPolicy.build_encoder, settings))

    def is_held_out(story: Story, position: int) -> bool:
        written = bot.written_at(bot.line_before(StoryStep(story, position), True))
        return bool(written and name_of(written.blocks[0]) in held_out)

    examples, seen = [], set()
    tested = [s for s in bot.stories if any(is_held_out(s, at) for at in range(len(s.states)))]
    for number, story in enumerate(tested[:: len(tested) // MOST_PATHS + 1]):
        session, turn, units = story.detailed_states(), 0, {}
        for position, (state, label) in enumerate(zip(story.states, story.labels)):
            turn = position if state.follows_message else turn
            is_ruled = _is_ruled(project, story.states[: position + 1])
            key = story.states[: position + 1], label
            if turn and label and not is_ruled and key not in seen and is_held_out(story, position):
                seen.add(key)
                units[position] = f"{number} {turn} {story.name}"
        for (position, unit), network in zip(units.items(), network_odds(model, session, [*units])):
            examples.append(
                _example(session[: position + 1], story.labels[position], network, unit)
            )
    return Lesson.of(model, examples)


def network_odds(
    model: DialogueModel, session: Sequence[State], positions: Sequence[int]
) -> Iterator[dict[str, float]]:
    for scores, _ in model.scores([(session, positions)], NO_NLU):
        yield dict(zip(model.labels, softmax(scores).astype(np.float32)))
