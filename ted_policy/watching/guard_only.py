"""Our policy before its network is trained: it decides what the guard can, and marks the rest."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, Hashable, Iterator, Sequence

import numpy as np

from ted_policy.checking.bot import WrittenBot
from ted_policy.evaluation.scoring import Step
from ted_policy.features.text import NluFeatures
from ted_policy.next_action.decision import Decision, TurnContext
from ted_policy.next_action.model import PLAIN, DialogueModel
from ted_policy.next_action.ranker import NO_NLU, Request
from ted_policy.next_action.settings import PolicySettings
from ted_policy.next_action.summary import Summary
from ted_policy.next_action.training.train import in_fixed_order
from ted_policy.stories.loops import LoopLimits
from ted_policy.stories.states import LISTEN, State
from ted_policy.stories.text_evidence import TextEvidence

UNDECIDED = "left to the network"


def needs_network(step: Step) -> bool:
    """Whether the trained policy might choose otherwise than a `GuardModel` did."""
    # Where nothing falls back for it, a lost policy sends the network's likeliest response.
    is_guess = bool(step.abstained) and not step.fell_back and step.predicted != LISTEN
    return step.guard == UNDECIDED or is_guess


class EvenRanker:
    """In the place of a `Ranker`, it gives every label the same score."""

    def __init__(self, labels: Sequence[str], history: int) -> None:
        self.labels, self.history, self.bot_texts = labels, history, ()
        self.label_numbers = {label: number for number, label in enumerate(labels)}

    def score(
        self, requests: Sequence[Request], nlu: NluFeatures = NO_NLU
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        scored = np.zeros(len(self.labels)), np.zeros(1, np.float32)
        return (scored for _, positions in requests for _ in positions)


class GuardModel(DialogueModel):
    """For written stories without texts.

    An undecided step gets the highest confidence there is. If it loses in the ensemble even so,
    the network's choice would have lost too.
    """

    def __init__(self, bot: WrittenBot, settings: PolicySettings) -> None:
        stories, rules = in_fixed_order(bot.stories), in_fixed_order(bot.rules)
        labels = sorted({label for story in stories for label in story.labels if label})
        ranker: Any = EvenRanker(labels, settings.history)
        # Either key could make a choice among several actions look like the guard's own.
        plain = replace(settings, prevent_loops=False, ranking_length=0)
        summary = Summary(0, 0, 0, "", 0, 0)
        super().__init__(plain, ranker, stories, rules, bot.kinds, TextEvidence({}), None, summary)
        self._limits = LoopLimits(stories) if settings.prevent_loops else None
        self.asked: list[tuple[Sequence[State], TurnContext, Hashable]] = []

    def decide(
        self,
        history: Sequence[State],
        now: TurnContext = PLAIN,
        nlu: NluFeatures = NO_NLU,
        text: str = "",
    ) -> Decision:
        decision = super().decide(history, now)
        is_certain = decision.confidence == 1 and not self._loops(history, decision.action)
        if history[-1].text or not (is_certain or decision.abstained):
            listening = np.array(self.ranker.labels) == LISTEN
            decision = Decision(LISTEN, 1.0, 1.0 * listening, guard=UNDECIDED)
        self.asked.append((history, now, outcome(decision)))
        return decision

    def _loops(self, history: Sequence[State], action: str) -> bool:
        return bool(self._limits and action != LISTEN and self._limits.why_looping(history, action))


def outcome(decision: Decision) -> Hashable:
    """All of a decision that the ensemble acts on."""
    is_undecided = decision.guard == UNDECIDED
    return decision.action, decision.confidence, bool(decision.abstained), is_undecided
