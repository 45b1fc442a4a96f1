"""The policy that flags an intent which no story expects. Archives record this module's path."""

from __future__ import annotations

from typing import Any, Dict, List, Optional

import numpy as np
from rasa.core.policies.policy import PolicyPrediction
from rasa.engine.graph import ExecutionContext, GraphSchema
from rasa.engine.recipes.default_recipe import DefaultV1Recipe
from rasa.engine.storage.resource import Resource
from rasa.engine.storage.storage import ModelStorage
from rasa.graph_components.providers.responses_provider import Responses
from rasa.shared.core.constants import ACTION_UNLIKELY_INTENT_NAME
from rasa.shared.core.domain import Domain
from rasa.shared.core.events import ActionExecuted, UserUttered
from rasa.shared.core.generator import TrackerWithCachedStates
from rasa.shared.core.trackers import DialogueStateTracker

from ted_policy.guard import GuardSettings
from ted_policy.next_action.encoders.transformer import TransformerEncoder
from ted_policy.next_action.features.text import NO_NLU
from ted_policy.next_action.intent_model import IntentModel, Likelihood
from ted_policy.next_action.migration import migrate
from ted_policy.next_action.policy_keys import IGNORED_FOR_INTENTS, UnlikelyIntentSettings
from ted_policy.next_action.settings import read_keys
from ted_policy.next_action.summary import Summary
from ted_policy.next_action.training.intents import train_intent_model
from ted_policy.policies.base import StoredPolicy
from ted_policy.policies.dialogue_policy import DialoguePolicy
from ted_policy.rasa_io.ensemble import read_ensemble
from ted_policy.rasa_io.sessions import read_session
from ted_policy.rasa_io.stories import read_training_data
from ted_policy.storage import StoredModel
from ted_policy.stories.states import State
from ted_policy.support.garbage import seldom_collecting


@DefaultV1Recipe.register(
    DefaultV1Recipe.ComponentType.POLICY_WITHOUT_END_TO_END_SUPPORT, is_trainable=True
)
class UnlikelyIntentPolicy(StoredPolicy[UnlikelyIntentSettings]):
    """Predicts `action_unlikely_intent`, in place of Rasa's `UnexpecTEDIntentPolicy`."""

    settings_class = UnlikelyIntentSettings
    stored_kind = "unlikely intent policy"
    ignored_keys = IGNORED_FOR_INTENTS

    model: IntentModel | None = None

    def __init__(
        self,
        config: Dict[str, Any],
        model_storage: ModelStorage,
        resource: Resource,
        execution_context: ExecutionContext,
    ) -> None:
        super().__init__(config, model_storage, resource, execution_context)
        self._guard = _guard_beside(execution_context.graph_schema)

    @property
    def summary(self) -> Summary | None:
        return self.model.summary if self.model else None

    @seldom_collecting()
    def train(
        self,
        training_trackers: List[TrackerWithCachedStates],
        domain: Domain,
        responses: Optional[Responses] = None,
        **kwargs: Any,
    ) -> Resource:
        self._log_ignored_keys()
        with self._plain_errors():
            written = [t for t in training_trackers if not getattr(t, "is_augmented", False)]
            data = read_training_data(
                written, domain, NO_NLU, responses.data if responses else None
            )
            earlier = self.model.predictor if self.model and self.finetune_mode else None
            title = type(self).__name__
            self.model = train_intent_model(
                data, self.settings, self._encoder, earlier, title, self._guard
            )
            if self.model is None:
                return self._save_untrained()
            resource = self._save(*self.model.to_stored())
        self._log_summary(self.model.summary)
        return resource

    def predict_action_probabilities(
        self,
        tracker: DialogueStateTracker,
        domain: Domain,
        rule_only_data: Optional[Dict[str, Any]] = None,
        **kwargs: Any,
    ) -> PolicyPrediction:
        probabilities = self._default_predictions(domain)
        if self.model is None or not _has_unanswered_message(tracker):
            return self._prediction(probabilities)
        session, settings = read_session(tracker, domain), self.settings
        judgement = self.model.judge(session, settings.tolerance, settings.ranking_length or None)
        if judgement is None:
            return self._prediction(probabilities)
        if judgement.is_unlikely and judgement.given.name not in settings.ignore_intents_list:
            probabilities[domain.index_for_action(ACTION_UNLIKELY_INTENT_NAME)] = 1.0
        ranking = [_described(intent) for intent in judgement.ranking]
        metadata = {"query_intent": _described(judgement.given), "ranking": ranking}
        return self._prediction(probabilities, action_metadata=metadata)

    def _restore(self, stored: StoredModel) -> None:
        self.model = IntentModel.from_stored(
            migrate(stored), self.settings, self._encoder, self._guard
        )
        self.model.scores([State()])  # TensorFlow optimises the graph on its first call

    def _encoder(self, rng: np.random.Generator) -> TransformerEncoder:
        settings = self.settings
        return TransformerEncoder(
            rng, settings.width, settings.layers, settings.heads, settings.history
        )


def _guard_beside(schema: GraphSchema) -> GuardSettings:
    """Return the keys of our next-action policy, so that what it repairs is not flagged."""
    for node in schema.nodes.values():
        if issubclass(node.uses, DialoguePolicy):
            settings = read_keys(node.uses.settings_class, node.config).settings
            return settings.for_guard(read_ensemble(schema).fallback)
    return GuardSettings()


def _described(intent: Likelihood) -> dict[str, Any]:
    return {**intent._asdict(), "severity": intent.severity}


def _has_unanswered_message(tracker: DialogueStateTracker) -> bool:
    for event in reversed(tracker.applied_events()):
        if isinstance(event, (ActionExecuted, UserUttered)):
            return isinstance(event, UserUttered)
    return False
