"""From the network's scores to a decision that is safe in Rasa's ensemble."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Collection, Sequence

import numpy as np
from scipy.special import softmax

from ted_policy.next_action.settings import PolicySettings
from ted_policy.stories.robustness.coverage import Asks, Coverage
from ted_policy.stories.states import LISTEN, State
from ted_policy.stories.turns import StoryTurn, split_turns

# Below any fallback threshold in use. It is not zero, because Rasa reads all zeros as "listen":
# with the fallback turned off, the best guess is better than silence.
LOST_CONFIDENCE = 0.05
# Above any fallback threshold in use, and below a rule's or a memorised story's 1.
LISTEN_CONFIDENCE = 0.99


@dataclass
class Decision:
    """What the policy does at one step, and how sure it is."""

    action: str
    confidence: float
    probabilities: np.ndarray  # one for each of the policy's `labels`
    attention: np.ndarray  # one for each state of the history seen
    abstained: str | None = None  # why no story applies; the bot then falls back, or listens
    from_text: bool = False
    expected: str | None = None  # the story's action, when a story is scored


@dataclass(frozen=True)
class TurnContext:
    """What the tracker and the domain know, and the states do not."""

    asks: Asks = lambda action: None
    rejected: str | None = None  # a form that has just refused the message
    has_acted: bool = False  # in this turn, perhaps by a rule whose states are hidden
    has_spoken: bool = False
    is_unreadable: bool = False  # the message is a text without one feature that stories have


class Decider:
    """Checks the network's choice against what the stories cover."""

    def __init__(
        self,
        labels: Sequence[str],
        coverage: Coverage,
        rule_intents: Collection[str],
        settings: PolicySettings,
    ) -> None:
        self._labels, self._coverage, self._settings = labels, coverage, settings
        self._numbers = {label: number for number, label in enumerate(labels)}
        self._rule_intents = rule_intents

    def __call__(
        self,
        history: Sequence[State],
        scores: np.ndarray,
        attention: np.ndarray,
        now: TurnContext,
    ) -> Decision:
        # Rasa would zero a rejected form's score, and leave the rest too small to be chosen.
        scores = self._without(scores, now.rejected)
        turns = split_turns(history)
        if self._settings.abstain and history[-1].follows_message:
            scores = self._with_only_reply(scores, turns[-1])
        probabilities = softmax(scores)
        best = self._labels[int(probabilities.argmax())]
        reason, must_answer = None, False
        if self._settings.abstain:
            reason, must_answer = self._why_lost(history, turns, best, now)
        if not reason and self._settings.prevent_loops and best != LISTEN:
            reason = self._coverage.why_looping(history, best)

        if reason and must_answer:
            probabilities = softmax(self._without(scores, LISTEN))
            probabilities *= LOST_CONFIDENCE / probabilities.max()
        elif reason:  # the fallback would undo a turn that the bot has already answered
            probabilities = np.zeros_like(probabilities)
            probabilities[self._numbers[LISTEN]] = LISTEN_CONFIDENCE
        else:
            probabilities = _with_floor(self._ranked(probabilities), self._settings.min_confidence)
        top = int(probabilities.argmax())
        confidence = float(probabilities[top])
        return Decision(self._labels[top], confidence, probabilities, attention, reason)

    def _why_lost(
        self, history: Sequence[State], turns: Sequence[StoryTurn], best: str, now: TurnContext
    ) -> tuple[str | None, bool]:
        """The reason, and whether the user is still waiting for an answer."""
        state, coverage = history[-1], self._coverage
        if state.follows_message:
            if state.text:
                reason = "no story has any word of this message" if now.is_unreadable else None
            else:
                reason = coverage.why_unexpected(turns, now.asks)
                reason = reason or coverage.why_unlisted(turns[-1], state)
                if not reason and best not in (coverage.replies_at_new_place(turns[-1]) or [best]):
                    reason = f"no story answers '{state.intent}' here, or anywhere with '{best}'"
            if not reason and best == LISTEN and not coverage.allows_silence(turns[-1]):
                reason = "the nearest stories would leave this message unanswered"
            return reason, not now.has_acted
        if (
            state.action
            and state.action not in self._numbers
            and state.action not in coverage.openings
        ):
            return f"no story has the action '{state.action}'", False
        if not turns:
            return None, False
        turn = turns[-1]
        unlisted = coverage.why_unlisted(turn, state)
        if unlisted:
            return unlisted, not now.has_spoken
        # A rule, a form or a story that opens with an action may have taken this message on.
        is_handed_over = (
            not turn.intent
            or turn.intent in self._rule_intents
            or any(earlier.loop for earlier in history[turn.start :])
            or any(action in coverage.openings for action in turn.reply)
        )
        return None if is_handed_over else coverage.why_unexpected(turns, now.asks), False

    def _with_only_reply(self, scores: np.ndarray, turn: StoryTurn) -> np.ndarray:
        """An intent that always gets one reply gets it where the network has not seen it, too."""
        replies = self._coverage.replies_at_new_place(turn)
        number = self._numbers.get(replies.pop()) if len(replies) == 1 else None
        if number is None or number == scores.argmax() or not np.isfinite(scores[number]):
            return scores
        return np.where(np.arange(len(scores)) == number, scores, -np.inf)

    def _without(self, scores: np.ndarray, label: str | None) -> np.ndarray:
        if label not in self._numbers or np.isfinite(scores).sum() == 1:
            return scores
        scores = scores.copy()
        scores[self._numbers[label]] = -np.inf
        return scores

    def _ranked(self, probabilities: np.ndarray) -> np.ndarray:
        length = self._settings.ranking_length
        if 0 < length < len(probabilities):
            probabilities[np.argsort(-probabilities, kind="stable")[length:]] = 0
            if self._settings.renormalize_confidences:
                probabilities /= probabilities.sum()
        return probabilities


def _with_floor(probabilities: np.ndarray, floor: float) -> np.ndarray:
    """Several good actions are no reason to fall back, so the best is lifted to `floor`."""
    top = probabilities.argmax()
    if probabilities[top] < floor:
        probabilities *= (1 - floor) / (1 - probabilities[top])
        probabilities[top] = floor
    return probabilities
