"""Finds unlikely intents: those that neither the story graph nor a network expects."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import asdict, dataclass
from enum import Enum
from typing import Any, NamedTuple, Sequence

import numpy as np
from scipy.special import log_softmax

from ted_policy.guard import Guard, GuardSettings, Position, StoryGraph
from ted_policy.next_action.history import without_rule_turns
from ted_policy.next_action.model import stored_graph
from ted_policy.next_action.predictor import BuildEncoder, Predictor
from ted_policy.next_action.settings import NetworkSettings
from ted_policy.next_action.summary import Summary
from ted_policy.storage import StoredModel
from ted_policy.stories.packing import pack_stories
from ted_policy.stories.states import State, Story
from ted_policy.stories.turns import always_ruled, split_turns

PATH_SEPARATOR = " > "  # in Rasa's name for a path through several stories

TOLERANCES = np.linspace(0, 0.95, 20)
FALSE_ALARMS = 0.02  # the share of all messages that may be flagged though the stories cover them
LEAST_FLAGGED = 0.15  # to flag a smaller share of those would be to flag at random
MARGIN = float(np.log(100))  # by which an intent that may not be flagged clears its threshold


class Expected(Enum):
    SHOWN = "a story has the intent at this question"
    COVERED = "the stories or a rule have a reply to it here, as for a request"
    NOT = "nothing has a reply to it here"


class Expectations:
    def __init__(self, graph: StoryGraph) -> None:
        """Build a guard. The graph has the keys of our next-action policy, if a config has one."""
        self.graph, self._guard = graph, Guard(graph)
        self._ruled, self.novelty = always_ruled(graph.rules), novelty(graph.stories)

    def of(self, history: Sequence[State], messages: Sequence[State]) -> list[Expected]:
        """Return how far each of `messages` would be expected, if it came after `history`."""
        before = self._guard.read(history)
        return [self._of(self._guard.advance(before, message)) for message in messages]

    def _of(self, at: Position) -> Expected:
        here, replies = at.situation, self.graph.roles.replies
        intent, places = here.state.intent, (here.prompt, here.question or here.prompt)
        is_in_stories = here.state.cue in self.graph.followers
        if is_in_stories and any(intent in replies.get(place, ()) for place in places):
            return Expected.SHOWN
        settings = self.graph.settings
        if intent in (*settings.cancel.intents, *settings.repeat.intents) and here.question:
            return Expected.SHOWN
        if self._guard.recorded.applies(here):
            is_covered = self._guard.recorded.permitted(here) is not None
        else:
            is_request = is_in_stories and intent not in self.graph.roles.answer_intents
            is_covered = is_request or bool(
                here.state.entities and not self._guard.decide(at).is_lost
            )
        return Expected.COVERED if is_covered or intent in self._ruled else Expected.NOT


def novelty(stories: Sequence[Story]) -> float:
    """Return the chance that a new story has a known intent after a prompt where none has it yet.

    This is Good and Turing's estimate: the share of the messages that only one story has there.
    """
    paths: dict[tuple[str | None, str], set[tuple[str, ...]]] = defaultdict(set)
    for story in stories:
        for turn in split_turns(story.states):
            paths[turn.prompt, turn.intent].add(tuple(story.name.split(PATH_SEPARATOR)))
    counts = defaultdict(list)
    for (_, intent), names in paths.items():
        # Paths through checkpoints that all share a story may all have the message from it.
        is_single = set.intersection(*map(set, names))
        counts[intent].append(1 if is_single else len(names))
    known = [count for own in counts.values() if sum(own) > 1 for count in own]
    return (known.count(1) + 1) / (sum(known) + 1)


class Likelihood(NamedTuple):
    """How likely one intent is at one place, in the words of Rasa's reports."""

    name: str
    score: float
    threshold: float

    @property
    def severity(self) -> float:
        return self.threshold - self.score


class Judgement(NamedTuple):
    is_unlikely: bool
    given: Likelihood
    ranking: list[Likelihood]


@dataclass
class IntentModel:
    """A trained `UnlikelyIntentPolicy`: a network, its thresholds, and the stories."""

    predictor: Predictor
    thresholds: np.ndarray  # [intents, TOLERANCES]: below these, an intent is unlikely
    summary: Summary
    expectations: Expectations

    def judge(
        self, session: Sequence[State], tolerance: float, ranked: int | None = 0
    ) -> Judgement | None:
        """Return how likely the session's last message is, or None if no story has its intent."""
        *history, message = without_rule_turns(session)
        labels, given = self.predictor.labels, self.predictor.label_numbers.get(message.intent)
        if not history or given is None:
            return None
        scores = self.scores(history[-self.predictor.history :])
        ranking = np.argsort(-scores, kind="stable")
        intents = [given, *ranking[:ranked]]
        said = session[-1]
        messages = [
            said if i == given else said._replace(intent=labels[i], entities=()) for i in intents
        ]
        expected = self.expectations.of(session[:-1], messages)
        own, *others = (
            Likelihood(labels[i], float(scores[i]), self._threshold(i, scores[i], how, tolerance))
            for i, how in zip(intents, expected)
        )
        return Judgement(own.severity > 0 and given != ranking[0], own, others)

    def scores(self, history: Sequence[State]) -> np.ndarray:
        """Return each intent's log probability, in the state in which the bot began to listen."""
        scores, _ = next(self.predictor.score([(history, [len(history) - 1])]))
        return log_softmax(scores)

    def thresholds_at(self, tolerance: float) -> np.ndarray:
        return self.thresholds[:, min(int(tolerance * len(TOLERANCES)), len(TOLERANCES) - 1)]

    def _threshold(self, intent: int, score: float, how: Expected, tolerance: float) -> float:
        usual = float(self.thresholds_at(tolerance)[intent])
        # A soft minimum lets the intent pass, and keeps the network's order among severities.
        passing = -float(np.logaddexp(-usual, -float(score))) - MARGIN
        if how is Expected.SHOWN:
            return passing - MARGIN
        if how is Expected.NOT:
            return usual
        # The more often new stories have intents in new places, the fewer of those are flagged.
        flagged = FALSE_ALARMS / self.expectations.novelty
        if flagged < LEAST_FLAGGED:
            return passing
        return float(self.thresholds_at(max(tolerance, 1 - flagged))[intent])

    def to_stored(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        predictor, arrays = self.predictor.to_stored()
        graph = self.expectations.graph
        arrays.update(stories=pack_stories(graph.stories), rules=pack_stories(graph.rules))
        document = {
            "ranker": predictor,
            "summary": asdict(self.summary),
            "action_kinds": asdict(graph.kinds),
        }
        return document, {**arrays, "thresholds": self.thresholds}

    @classmethod
    def from_stored(
        cls,
        stored: StoredModel,
        settings: NetworkSettings,
        build_encoder: BuildEncoder,
        guard: GuardSettings,
    ) -> IntentModel:
        document, arrays = stored.document, stored.arrays
        return cls(
            Predictor.from_stored(document["ranker"], arrays, settings, build_encoder),
            arrays["thresholds"],
            Summary(**document["summary"]),
            Expectations(stored_graph(stored, guard)),
        )
