"""Which intents are unlikely: those that neither the story graph nor a network expects."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import Any, Mapping, NamedTuple, Sequence

import numpy as np
from scipy.special import log_softmax

from ted_policy.guard import GuardSettings
from ted_policy.next_action.expectations import Expectations, Expected
from ted_policy.next_action.history import without_rule_turns
from ted_policy.next_action.ranker import BuildEncoder, Ranker
from ted_policy.next_action.settings import NetworkSettings
from ted_policy.next_action.summary import Summary
from ted_policy.stories.actions import ActionKinds
from ted_policy.stories.packing import pack_stories, unpack_stories
from ted_policy.stories.states import State

TOLERANCES = np.linspace(0, 0.95, 20)
FALSE_ALARMS = 0.02  # the share of all messages that may be flagged though the stories cover them
LEAST_FLAGGED = 0.15  # to flag a smaller share of those would be to flag at random
MARGIN = float(np.log(100))  # by which an intent that may not be flagged clears its threshold


class Likelihood(NamedTuple):
    """Of one intent at one place, in the words of Rasa's reports."""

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
    """A trained `UnlikelyIntentPolicy`: a ranker of intents, their thresholds, and the stories."""

    ranker: Ranker
    thresholds: np.ndarray  # [intents, TOLERANCES]: below these, an intent is unlikely
    summary: Summary
    expectations: Expectations | None  # older models lack the stories, and go by the network

    def judge(
        self, session: Sequence[State], tolerance: float, ranked: int | None = 0
    ) -> Judgement | None:
        """Of the session's last message. None if no story has its intent."""
        *history, message = without_rule_turns(session)
        labels, given = self.ranker.labels, self.ranker.label_numbers.get(message.intent)
        if not history or given is None:
            return None
        scores = self.scores(history[-self.ranker.history :])
        ranking = np.argsort(-scores, kind="stable")
        intents = [given, *ranking[:ranked]]
        expected = [Expected.NOT] * len(intents)
        if self.expectations:
            said = session[-1]
            messages = [
                said if i == given else said._replace(intent=labels[i], entities=())
                for i in intents
            ]
            expected = self.expectations.of(session[:-1], messages)
        own, *others = (
            Likelihood(labels[i], float(scores[i]), self._threshold(i, scores[i], how, tolerance))
            for i, how in zip(intents, expected)
        )
        return Judgement(own.severity > 0 and given != ranking[0], own, others)

    def scores(self, history: Sequence[State]) -> np.ndarray:
        """The log probability of each intent, in the state in which the bot began to listen."""
        scores, _ = next(self.ranker.score([(history, [len(history) - 1])]))
        return log_softmax(scores)

    def thresholds_at(self, tolerance: float) -> np.ndarray:
        return self.thresholds[:, min(int(tolerance * len(TOLERANCES)), len(TOLERANCES) - 1)]

    def _threshold(self, intent: int, score: float, how: Expected, tolerance: float) -> float:
        usual = float(self.thresholds_at(tolerance)[intent])
        # A soft minimum lets the intent pass, and keeps the network's order among severities.
        passing = -float(np.logaddexp(-usual, -float(score))) - MARGIN
        if how is Expected.SHOWN:
            return passing - MARGIN
        if how is Expected.NOT or not self.expectations:
            return usual
        # The more often new stories have intents in new places, the fewer of those are flagged.
        flagged = FALSE_ALARMS / self.expectations.novelty
        if flagged < LEAST_FLAGGED:
            return passing
        return float(self.thresholds_at(max(tolerance, 1 - flagged))[intent])

    def to_stored(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        ranker, arrays = self.ranker.to_stored()
        document: dict[str, Any] = {"ranker": ranker, "summary": asdict(self.summary)}
        if self.expectations:
            graph, rules = self.expectations.graph, self.expectations.graph.rules
            document["action_kinds"] = asdict(graph.kinds)
            arrays.update(stories=pack_stories(graph.stories), rules=pack_stories(rules))
        return document, {**arrays, "thresholds": self.thresholds}

    @classmethod
    def from_stored(
        cls,
        document: Mapping[str, Any],
        arrays: Mapping[str, np.ndarray],
        settings: NetworkSettings,
        build_encoder: BuildEncoder,
        guard: GuardSettings,
    ) -> IntentModel:
        ranker = Ranker.from_stored(document["ranker"], arrays, settings, build_encoder)
        summary, expectations = Summary(**document["summary"]), None
        if "stories" in arrays:
            stories, rules = unpack_stories(arrays["stories"]), unpack_stories(arrays["rules"])
            kinds = ActionKinds(**document["action_kinds"])
            expectations = Expectations(stories, rules, kinds, guard, summary.is_corpus)
        return cls(ranker, arrays["thresholds"], summary, expectations)
