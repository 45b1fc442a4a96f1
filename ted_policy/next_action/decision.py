"""From the network's scores and the stories' support to a decision that is safe in Rasa."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import lru_cache
from typing import Callable, Sequence

import numpy as np
from scipy.special import softmax

from ted_policy.next_action.settings import PolicySettings
from ted_policy.stories.actions import ActionKinds
from ted_policy.stories.alignment import Support
from ted_policy.stories.loops import LoopLimits
from ted_policy.stories.situations import APOLOGY, FALLBACK
from ted_policy.stories.states import LISTEN, State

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
    from_text: bool = False
    expected: str | None = None  # the story's action, when a story is scored
    attend: Callable[[], np.ndarray] = field(default=lambda: np.zeros(1), repr=False, compare=False)

    @property
    def attention(self) -> np.ndarray:
        """One for each of the latest states. Where the guard decided, the network runs only now."""
        return self.attend()


@dataclass(frozen=True)
class TurnContext:
    """What the tracker and the ensemble know about this turn, and the states do not."""

    rejected: str | None = None  # a form that has just refused the message
    has_acted: bool = False
    has_spoken: bool = False
    threshold: float = 0.3  # at or below which Rasa falls back
    has_own_words: bool = False  # the latest action is no response, and has sent a message
    guesses: bool = True  # when lost, the policy names its likeliest response


class Decider:
    """The stories say which actions may run, and the network ranks those."""

    def __init__(
        self, labels: Sequence[str], kinds: ActionKinds, loops: LoopLimits, settings: PolicySettings
    ) -> None:
        self._labels, self._loops, self._settings = labels, loops, settings
        self._numbers = {label: number for number, label in enumerate(labels)}
        self._can_apologise = APOLOGY in kinds.asks
        harmless = [not (kinds.is_custom(a) or a in settings.strict_actions) for a in labels]
        self._is_response = np.array(harmless) & (np.array(labels, object) != LISTEN)
        self._numbers_of = lru_cache(64)(self._find_numbers)

    def __call__(
        self,
        history: Sequence[State],
        support: Support | None,
        now: TurnContext,
        scores: np.ndarray | None = None,
    ) -> Decision | None:
        """Without `support`, the network may choose any action. None if it takes `scores`."""
        decision = self._by_guard(support, now) if support else None
        if decision is None:
            if scores is None:
                return None
            decision = self._by_network(scores, support, now)
        reason = decision if isinstance(decision, str) else None
        if isinstance(decision, Decision):
            if self._settings.prevent_loops and decision.action != LISTEN:
                reason = self._loops.why_looping(history, decision.action)
            if not reason:
                return decision
        # Rasa's fallback undoes the turn, so it is only for a user who is still waiting.
        is_waiting = not (now.has_acted if history[-1].follows_message else now.has_spoken)
        if is_waiting and isinstance(decision, str):
            permitted = self._is_response & (np.array(self._labels, object) != now.rejected)
            confidence = min(LOST_CONFIDENCE, now.threshold / 2) or LOST_CONFIDENCE
            if permitted.any() and now.guesses:
                if scores is None:
                    return None
                probabilities = softmax(np.where(permitted, scores, -np.inf))
                probabilities *= confidence / probabilities.max()
                action = self._labels[int(probabilities.argmax())]
                return Decision(action, confidence, probabilities, reason, reason)
            return self._certain(FALLBACK, confidence, reason, reason)
        # A reply that breaks off gets the fallback's words alone, since its actions have run.
        breaks_off = support and support.is_mid_reply and not now.has_own_words
        apologises = breaks_off and self._can_apologise and history[-1].action != APOLOGY
        return self._certain(APOLOGY if apologises else LISTEN, LISTEN_CONFIDENCE, reason, reason)

    def _by_guard(self, support: Support, now: TurnContext) -> Decision | str | None:
        """The only permitted action, or why there is none. None if there is a choice."""
        if support.is_open:
            return None
        actions = [action for action in support.actions if action != now.rejected]
        if len(actions) > 1 or (actions and support.is_sample):
            return None
        if actions:
            return self._certain(actions[0], 1.0, None, support.describe())
        if support.actions:
            return f"the form '{now.rejected}' refused the message, and no story takes it here"
        return support.reason

    def _by_network(
        self, scores: np.ndarray, support: Support | None, now: TurnContext
    ) -> Decision | str:
        """The best permitted action, or why there is none."""
        permitted, guard = np.ones(len(scores), bool), None
        if support is not None:
            permitted, guard = self._is_response & support.is_open, support.describe()
            permitted[self._numbers_of(support.actions, now.rejected)] = True
        if now.rejected in self._numbers and permitted.sum() > 1:
            permitted[self._numbers[now.rejected]] = False
        share = softmax(scores)[permitted].sum()
        if not permitted.any() or (support and support.is_open and share < LEAST_SHARE):
            return f"the network's choice, '{self._labels[int(scores.argmax())]}', cannot run here"

        probabilities = self._ranked(softmax(np.where(permitted, scores, -np.inf)))
        if support and support.is_sample:  # it is followed, but with the odds that were learned
            probabilities = permitted * max(share, LEAST_SHARE)
        top, floor = int(probabilities.argmax()), self._settings.min_confidence
        if support and support.is_tie and floor:
            floor = max(floor, min(now.threshold + 0.01, LISTEN_CONFIDENCE))
        guard = guard if share < 0.5 else None  # the stories have overruled the network
        if probabilities[top] < floor:  # several good actions are no reason to fall back
            guard = (
                f"one of several actions that fit, with a probability of {probabilities[top]:.2f}"
            )
            probabilities *= (1 - floor) / (1 - probabilities[top])
            probabilities[top] = floor
        confidence = float(probabilities[top])
        return Decision(self._labels[top], confidence, probabilities, None, guard or None)

    def _find_numbers(self, actions: tuple[str, ...], rejected: str | None) -> np.ndarray:
        known = (action for action in actions if action in self._numbers and action != rejected)
        return np.array([self._numbers[action] for action in known], int)

    def _certain(
        self, action: str, confidence: float, lost: str | None, guard: str | None
    ) -> Decision:
        probabilities = np.zeros(len(self._labels))
        if action in self._numbers:
            probabilities[self._numbers[action]] = confidence
        return Decision(action, confidence, probabilities, lost, guard)

    def _ranked(self, probabilities: np.ndarray) -> np.ndarray:
        length = self._settings.ranking_length
        if 0 < length < len(probabilities):
            probabilities[np.argsort(-probabilities, kind="stable")[length:]] = 0
            if self._settings.renormalize_confidences:
                probabilities /= probabilities.sum()
        return probabilities
