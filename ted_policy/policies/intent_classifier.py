"""Rasa's logistic regression for intents, made safe for an empty message.

Archives record this module's path.
"""

from typing import List

from rasa.engine.recipes.default_recipe import DefaultV1Recipe
from rasa.nlu.classifiers.logistic_regression_classifier import LogisticRegressionClassifier
from rasa.shared.nlu.training_data.message import Message


@DefaultV1Recipe.register(DefaultV1Recipe.ComponentType.INTENT_CLASSIFIER, is_trainable=True)
class IntentClassifier(LogisticRegressionClassifier):
    """Gives no intent to an empty message, on which Rasa's own class raises."""

    def process(self, messages: List[Message]) -> List[Message]:
        with_text = [message for message in messages if message.get("text")]
        if with_text:
            super().process(with_text)
        for message in messages:
            if not message.get("text"):
                message.set("intent", {"name": None, "confidence": 0.0}, add_to_output=True)
                message.set("intent_ranking", [], add_to_output=True)
        return messages
