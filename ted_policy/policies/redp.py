"""The Recurrent Embedding Dialogue Policy. Archives record this module's path."""

from __future__ import annotations

import numpy as np
from rasa.engine.recipes.default_recipe import DefaultV1Recipe

from ted_policy.next_action.encoders.redp import REDPEncoder
from ted_policy.next_action.policy_keys import REDPSettings
from ted_policy.policies.dialogue_policy import DialoguePolicy


@DefaultV1Recipe.register(
    DefaultV1Recipe.ComponentType.POLICY_WITH_END_TO_END_SUPPORT, is_trainable=True
)
class REDPPolicy(DialoguePolicy[REDPSettings]):
    """REDP's network (Vlasov, Drissner-Schmid and Nichol 2018). By default it has TED's loss."""

    settings_class = REDPSettings
    stored_kind = "REDP policy"

    @staticmethod
    def build_encoder(settings: REDPSettings, rng: np.random.Generator) -> REDPEncoder:
        return REDPEncoder(
            rng,
            settings.width,
            settings.units,
            settings.attention_units,
            settings.shift_range,
            min(settings.memory_span, settings.history),
            by_cosine=settings.as_published,
        )
