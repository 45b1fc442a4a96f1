"""Our policy before its network is trained: it decides what the guard can, and marks the rest."""

from __future__ import annotations

from typing import Any, Hashable, NamedTuple, Sequence

import numpy as np

from ted_policy.checking.bot import WrittenBot
from ted_policy.evaluation.scoring import Step
from ted_policy.features.text import NluFeatures
from ted_policy.guard import Reason, TurnContext
from ted_policy.next_action.decision import Decision
from ted_policy.next_action.model import PLAIN, DialogueModel
from ted_policy.next_action.ranker import NO_NLU
from ted_policy.next_action.settings import PolicySettings
from ted_policy.next_action.summary import Summary
from ted_policy.next_action.training.train import in_fixed_order
from ted_policy.stories.states import LISTEN, State
from ted_policy.stories.text_evidence import TextEvidence

SETTLED = 0.95  # a network seldom overturns what the ranker finds this probable without it
UNDECIDED = "left to the network"


def needs_network(step: Step) -> bool:
    """Whether the trained policy might choose otherwise than a `GuardModel` did."""
    # Where nothing falls back for it, a lost policy sends the network's likeliest response.
    is_guess = bool(step.abstained) and not step.fell_back and step.predicted != LISTEN
    return step.guard == UNDECIDED or is_guess


class UntrainedLabels(NamedTuple):
    """In the place of a network, this has only its labels."""

    labels: Sequence[str]
    label_numbers: dict[str, int]


class GuardModel(DialogueModel):
    """For written stories without texts.

    An undecided step gets the highest confidence there is. If it loses in the ensemble even so,
    the network's choice would have lost too.
    """

    def __init__(self, bot: WrittenBot, settings: PolicySettings, fallback: str) -> None:
        stories, rules = in_fixed_order(bot.stories), in_fixed_order(bot.rules)
        labels = sorted({label for story in stories for label in story.labels if label})
        untrained: Any = UntrainedLabels(labels, {label: n for n, label in enumerate(labels)})
        evidence, summary = TextEvidence({}), Summary(0, 0, 0, "", 0, 0)
        super().__init__(settings, untrained, stories, rules, bot.kinds, evidence, None, summary)
        self.fallback = fallback
        self.asked: list[tuple[Sequence[State], TurnContext, Hashable]] = []

    def decide(
        self,
        history: Sequence[State],
        now: TurnContext = PLAIN,
        nlu: NluFeatures = NO_NLU,
        text: str = "",
    ) -> Decision:
        at = self.guard.read(history)
        verdict = self.guard.decide(at, now)
        is_ranked = verdict.reason is Reason.CONFLICT or verdict.odds
        if history[-1].text or (is_ranked and (verdict.is_lost or verdict.probability < SETTLED)):
            listening = np.array(self.ranker.labels) == LISTEN
            decision = Decision(LISTEN, 1.0, 1.0 * listening, guard=UNDECIDED)
        else:
            decision = self._decider.without_network(verdict, at, now)
        self.asked.append((history, now, outcome(decision)))
        return decision


def outcome(decision: Decision) -> Hashable:
    """All of a decision that the ensemble acts on."""
    is_undecided = decision.guard == UNDECIDED
    return (
        decision.action,
        decision.confidence,
        bool(decision.abstained),
        is_undecided,
        decision.overrules,
    )
