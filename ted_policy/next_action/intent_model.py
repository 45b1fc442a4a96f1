"""Which intents the stories expect next: the same network, with intents as its labels."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import Any, Mapping, Sequence

import numpy as np
from scipy.special import log_softmax

from ted_policy.next_action.ranker import BuildEncoder, Ranker
from ted_policy.next_action.settings import NetworkSettings
from ted_policy.next_action.summary import Summary
from ted_policy.stories.states import State

TOLERANCES = np.linspace(0, 0.95, 20)


@dataclass
class IntentModel:
    """A trained `UnlikelyIntentPolicy`: a ranker of intents, and each one's thresholds."""

    ranker: Ranker
    thresholds: np.ndarray  # [intents, TOLERANCES]: below these, an intent is unlikely
    summary: Summary

    def scores(self, history: Sequence[State]) -> np.ndarray:
        """The log probability of each intent, in the state in which the bot began to listen."""
        scores, _ = next(self.ranker.score([(history, [len(history) - 1])]))
        return log_softmax(scores)

    def thresholds_at(self, tolerance: float) -> np.ndarray:
        return self.thresholds[:, min(int(tolerance * len(TOLERANCES)), len(TOLERANCES) - 1)]

    def to_stored(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        ranker, arrays = self.ranker.to_stored()
        document = {"ranker": ranker, "summary": asdict(self.summary)}
        return document, {**arrays, "thresholds": self.thresholds}

    @classmethod
    def from_stored(
        cls,
        document: Mapping[str, Any],
        arrays: Mapping[str, np.ndarray],
        settings: NetworkSettings,
        build_encoder: BuildEncoder,
    ) -> IntentModel:
        ranker = Ranker.from_stored(document["ranker"], arrays, settings, build_encoder)
        return cls(ranker, arrays["thresholds"], Summary(**document["summary"]))
