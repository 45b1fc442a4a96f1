"""Dialogue policies and response generators for Rasa Open Source 3.6."""

from importlib import import_module
from typing import Any, List

__version__ = "0.1.0"

# Resolved on first use, so that the command line starts without TensorFlow or Rasa.
# Rasa's archives record these module paths: they can never change.
_DEFINED_IN = {
    "TransformerPolicy": "ted_policy.policies.transformer",
    "LSTMPolicy": "ted_policy.policies.lstm",
    "REDPPolicy": "ted_policy.policies.redp",
    "UnlikelyIntentPolicy": "ted_policy.policies.unlikely_intent",
    "IntentClassifier": "ted_policy.policies.intent_classifier",
    "ResponseGenerator": "ted_policy.seq2seq.response_generator",
    "FastImporter": "ted_policy.importing.importer",
}

__all__ = list(_DEFINED_IN)


def __getattr__(name: str) -> Any:
    if name not in _DEFINED_IN:
        raise AttributeError(f"ted_policy has no '{name}'. It offers: {', '.join(__all__)}.")
    return getattr(import_module(_DEFINED_IN[name]), name)


def __dir__() -> List[str]:
    return [*__all__, "__version__"]
