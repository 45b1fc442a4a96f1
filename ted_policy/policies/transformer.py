"""The Transformer Embedding Dialogue policy. Archives record this module's path."""

from __future__ import annotations

import numpy as np
from rasa.engine.recipes.default_recipe import DefaultV1Recipe

from ted_policy.next_action.encoders.stacked import StackedTransformerEncoder
from ted_policy.next_action.encoders.transformer import TransformerEncoder
from ted_policy.next_action.network import Encoder
from ted_policy.next_action.policy_keys import TransformerSettings
from ted_policy.next_action.settings import PUBLISHED_WIDTH
from ted_policy.policies.dialogue_policy import DialoguePolicy


@DefaultV1Recipe.register(
    DefaultV1Recipe.ComponentType.POLICY_WITH_END_TO_END_SUPPORT, is_trainable=True
)
class TransformerPolicy(DialoguePolicy[TransformerSettings]):
    """TED (Vlasov, Mosig and Nichol 2019), in place of Rasa's `TEDPolicy`."""

    settings_class = TransformerSettings
    stored_kind = "transformer policy"

    @staticmethod
    def build_encoder(settings: TransformerSettings, rng: np.random.Generator) -> Encoder:
        sizes = settings.width, settings.layers, settings.heads
        if settings.as_published:
            return StackedTransformerEncoder(rng, *sizes, PUBLISHED_WIDTH)
        return TransformerEncoder(rng, *sizes, settings.history)
