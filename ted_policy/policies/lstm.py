"""TED with an LSTM in the transformer's place. Archives record this module's path."""

from __future__ import annotations

import numpy as np
from rasa.engine.recipes.default_recipe import DefaultV1Recipe

from ted_policy.next_action.encoders.lstm import LSTMEncoder
from ted_policy.next_action.policy_keys import LSTMSettings
from ted_policy.next_action.settings import PUBLISHED_WIDTH
from ted_policy.policies.dialogue_policy import DialoguePolicy


@DefaultV1Recipe.register(
    DefaultV1Recipe.ComponentType.POLICY_WITH_END_TO_END_SUPPORT, is_trainable=True
)
class LSTMPolicy(DialoguePolicy[LSTMSettings]):
    """The baseline of Vlasov, Mosig and Nichol (2019)."""

    settings_class = LSTMSettings
    stored_kind = "LSTM policy"

    @staticmethod
    def build_encoder(settings: LSTMSettings, rng: np.random.Generator) -> LSTMEncoder:
        outputs = PUBLISHED_WIDTH if settings.as_published else None
        return LSTMEncoder(rng, settings.width, settings.units, outputs)
