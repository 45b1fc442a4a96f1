"""From the guard's verdict and the network's scores to confidences that are safe in Rasa."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Callable, Collection, Sequence

import numpy as np
from scipy.special import softmax

from ted_policy.guard import Guard, Position, Reason, TurnContext, Verdict
from ted_policy.next_action.settings import PolicySettings
from ted_policy.stories.states import LISTEN

# Below the fallback threshold. It is not zero, because Rasa reads all zeros as "listen": with the
# fallback turned off, the likeliest response is better than silence.
LOST_CONFIDENCE = 0.05
# Above the fallback threshold, and below a rule's or a memorised story's 1.
LISTEN_CONFIDENCE = 0.99
# Where the network gives the permitted actions less than this, their order is only noise.
LEAST_SHARE = 0.01


@dataclass
class Decision:
    """What the policy does at one step, and how sure it is."""

    action: str  # not always a label: a form that only rules have can be resumed
    confidence: float
    probabilities: np.ndarray  # one for each of the policy's `labels`
    abstained: str | None = None  # why no story applies; the bot then falls back, or listens
    guard: str | None = None  # why the guard set the confidence; None if it is a probability
    verdict: Verdict | None = None  # None where the guard is turned off
    overrules: bool = False  # it must win against memoization
    from_text: bool = False
    expected: str | None = None  # the story's action, when a story is scored
    attend: Callable[[], np.ndarray] = field(default=lambda: np.zeros(1), repr=False, compare=False)

    @property
    def attention(self) -> np.ndarray:
        """The weight of each latest state.

        Where a story was followed, the network runs only now.
        """
        return self.attend()


class Labels:
    """The actions that a network scores."""

    def __init__(self, names: Sequence[str], guard: Guard) -> None:
        self.names, self.numbers = names, {name: number for number, name in enumerate(names)}
        kinds, strict = guard.graph.kinds, guard.graph.settings.strict_actions
        self.is_response = np.array(
            [not (kinds.is_custom(name) or name in strict or name == LISTEN) for name in names]
        )
        self.numbers_of = lru_cache(64)(self._numbers_of)

    def _numbers_of(self, actions: tuple[str, ...]) -> np.ndarray:
        return np.array([self.numbers[a] for a in actions if a in self.numbers], int)


class Scores:
    """The network at one step, as the guard asks it. It runs when it is first asked."""

    def __init__(
        self,
        labels: Labels,
        score: Callable[[], np.ndarray],
        rejected: str | None,
        trust: float = 0.0,
    ) -> None:
        self.trust = trust
        self._labels, self._score, self._rejected = labels, score, rejected
        self.chosen, self.ranking = "", np.zeros(0)  # the latest choice, and its probabilities

    @cached_property
    def _scores(self) -> np.ndarray:
        return self._score()

    @cached_property
    def _probabilities(self) -> np.ndarray:
        odds = np.exp(self._scores - self._scores.max())
        return odds / odds.sum()

    def probability(self, action: str) -> float:
        number = self._labels.numbers.get(action)
        return 0.0 if number is None else float(self._probabilities[number])

    def choose(
        self, actions: Collection[str], or_response: bool = False, barred: Collection[str] = ()
    ) -> tuple[str, float] | None:
        permitted = self._permitted(actions, or_response, barred)
        if or_response and self._probabilities[permitted].sum() < LEAST_SHARE:
            return None
        return self._best(permitted)

    def guess(self, barred: Collection[str]) -> tuple[str, float] | None:
        """Return the likeliest response, however unlikely it is."""
        return self._best(self._permitted((), True, barred))

    def _permitted(
        self, actions: Collection[str], or_response: bool, barred: Collection[str]
    ) -> np.ndarray:
        permitted = self._labels.is_response & or_response
        permitted[self._labels.numbers_of(tuple(actions))] = True
        permitted[self._labels.numbers_of((*barred, self._rejected))] = False
        return permitted

    def _best(self, permitted: np.ndarray) -> tuple[str, float] | None:
        if not permitted.any():
            return None
        self.ranking = softmax(np.where(permitted, self._scores, -np.inf))
        self.chosen = self._labels.names[int(self.ranking.argmax())]
        return self.chosen, float(self.ranking.max())


class Decider:
    """Asks the guard, and turns its verdict into the confidences that Rasa's ensemble compares."""

    def __init__(self, labels: Sequence[str], guard: Guard, settings: PolicySettings) -> None:
        self.labels, self._guard, self._settings = Labels(labels, guard), guard, settings

    def __call__(
        self, at: Position, now: TurnContext, score: Callable[[], np.ndarray], trust: float = 0.0
    ) -> Decision:
        """Return the decision at a position. `score` runs the network, which has this `trust`."""
        scores = Scores(self.labels, score, now.rejected, trust)
        if not self._settings.abstain:
            return self._unguarded(at, scores)
        return self._of_verdict(self._guard.decide(at, now, scores), at, now, scores)

    def without_network(self, verdict: Verdict, at: Position, now: TurnContext) -> Decision:
        """Return the decision for a verdict that the guard has reached alone."""
        even = Scores(self.labels, lambda: np.zeros(len(self.labels.names)), now.rejected)
        return self._of_verdict(verdict, at, now, even)

    def _of_verdict(
        self, verdict: Verdict, at: Position, now: TurnContext, scores: Scores
    ) -> Decision:
        if verdict.is_binding and now.has_memoization:
            decision = self._certain(verdict.action, 1.0, verdict)
            decision.overrules = True
        elif not verdict.is_lost:
            decision = self._chosen(verdict, at, now, scores)
        elif verdict.action == self._guard.graph.settings.fallback:
            decision = self._falling_back(verdict, at, now, scores)
        else:
            decision = self._certain(verdict.action, LISTEN_CONFIDENCE, verdict)
        decision.verdict = verdict
        return decision

    def _unguarded(self, at: Position, scores: Scores) -> Decision:
        action, _ = scores.choose(self.labels.names) or (LISTEN, 0)
        if not scores.chosen or self._guard.guarantees.loops(at.situation, action):
            looping = Verdict(LISTEN, Reason.LOOP, action, is_lost=True)
            return self._certain(LISTEN, LISTEN_CONFIDENCE, looping)
        return self._floored(action, scores.ranking, self._settings.min_confidence)

    def _chosen(self, verdict: Verdict, at: Position, now: TurnContext, scores: Scores) -> Decision:
        if verdict.action == scores.chosen:
            probabilities = scores.ranking
        elif verdict.probability < 1 and verdict.action in self.labels.numbers:
            probabilities = self._spread({**verdict.odds, verdict.action: verdict.probability})
        else:
            return self._certain(verdict.action, 1.0, verdict)
        floor = self._settings.min_confidence
        # Rasa's fallback must not undo a reply that has begun, nor punish a story for a conflict
        # or for the doubts of a trusted model.
        is_begun = at.situation.reply and verdict.reason is Reason.RANKED
        is_doubted = scores.trust and verdict.reason is Reason.WORD_FOR_WORD
        if floor and (is_begun or is_doubted or verdict.reason is Reason.CONFLICT):
            floor = max(floor, min(now.threshold + 0.01, LISTEN_CONFIDENCE))
        return self._floored(verdict.action, probabilities, floor)

    def _floored(self, action: str, probabilities: np.ndarray, floor: float) -> Decision:
        probabilities, top, guard = self._ranked(probabilities), self.labels.numbers[action], None
        if probabilities[top] < floor:  # several good actions are no reason to fall back
            guard = (
                f"the best of the actions that fit, with a probability of {probabilities[top]:.2f}"
            )
            probabilities *= (1 - floor) / (1 - probabilities[top])
            probabilities[top] = floor
        return Decision(action, float(probabilities[top]), probabilities, None, guard)

    def _falling_back(
        self, verdict: Verdict, at: Position, now: TurnContext, scores: Scores
    ) -> Decision:
        """Name the likeliest response, with a confidence at which Rasa falls back instead."""
        confidence = min(LOST_CONFIDENCE, now.threshold / 2) or LOST_CONFIDENCE
        barred = [*verdict.barred, *self._guard.guarantees.with_holes(at.situation)]
        guess = scores.guess(barred) if now.guesses else None
        if guess is None:
            return self._certain(verdict.action, confidence, verdict)
        why = verdict.describe()
        return Decision(guess[0], confidence, scores.ranking * (confidence / guess[1]), why, why)

    def _certain(self, action: str, confidence: float, verdict: Verdict) -> Decision:
        why = verdict.describe()
        probabilities = self._spread({action: confidence})
        return Decision(action, confidence, probabilities, why if verdict.is_lost else None, why)

    def _spread(self, odds: dict[str, float]) -> np.ndarray:
        probabilities, numbers = np.zeros(len(self.labels.names)), self.labels.numbers
        for action in odds.keys() & numbers.keys():
            probabilities[numbers[action]] = odds[action]
        return probabilities

    def _ranked(self, probabilities: np.ndarray) -> np.ndarray:
        length = self._settings.ranking_length
        if 0 < length < len(probabilities):
            probabilities[np.argsort(-probabilities, kind="stable")[length:]] = 0
            if self._settings.renormalize_confidences:
                probabilities /= probabilities.sum()
        return probabilities
