"""The features that a converted project's own NLU pipeline gives to texts."""

from __future__ import annotations

import tempfile
from pathlib import Path
from typing import Any, Collection, Sequence

from rasa.core.featurizers.precomputation import MessageContainerForCoreFeaturization
from rasa.engine.graph import ExecutionContext, GraphSchema
from rasa.engine.recipes.default_recipe import DefaultV1Recipe
from rasa.engine.storage.local_model_storage import LocalModelStorage
from rasa.engine.storage.resource import Resource
from rasa.shared.core.constants import DEFAULT_ACTION_NAMES
from rasa.shared.nlu.constants import ACTION_NAME, ACTION_TEXT, TEXT
from rasa.shared.nlu.training_data.message import Message
from rasa.shared.nlu.training_data.training_data import TrainingData
from rasa.shared.utils.io import read_yaml_file

from ted_policy.next_action.features.text import NluFeatures
from ted_policy.stories.states import Story

_KINDS = DefaultV1Recipe.ComponentType
_FEATURIZING = {_KINDS.MESSAGE_TOKENIZER, _KINDS.MESSAGE_FEATURIZER}


def pipeline_features(
    config: Path, training: Sequence[Story], tested: Sequence[Story], bot_texts: Collection[str]
) -> NluFeatures:
    """Rasa's own components learn from `training`, and then read the tested messages too."""
    texts = _user_texts(training)
    if not texts:
        return NluFeatures(None)
    actions = {label for story in training for label in story.labels if label}
    learned = [Message({TEXT: text}) for text in sorted(texts)] + [
        Message({ACTION_TEXT if action in bot_texts else ACTION_NAME: action})
        for action in sorted(actions | set(DEFAULT_ACTION_NAMES))
    ]
    messages = learned + [Message({TEXT: text}) for text in sorted(_user_texts(tested) - texts)]
    with tempfile.TemporaryDirectory() as scratch:
        storage = LocalModelStorage(Path(scratch))
        for number, entry in enumerate(_pipeline(config)):
            registered = DefaultV1Recipe._from_registry(entry.pop("name"))
            if not registered.types & _FEATURIZING:
                continue
            name = f"{registered.clazz.__name__}{number}"
            component: Any = registered.clazz.create(
                {**registered.clazz.get_default_config(), **entry},
                storage,
                Resource(name),
                ExecutionContext(GraphSchema({}), node_name=name),
            )
            if registered.is_trainable:
                component.train(TrainingData(learned))
            component.process(messages)
    container = MessageContainerForCoreFeaturization()
    container.add_all(messages)
    return NluFeatures(container)


def _pipeline(config: Path) -> list[dict[str, Any]]:
    import rasa.engine.recipes.default_components  # noqa: F401  # registers them, and is slow

    document: Any = read_yaml_file(config)
    return document["pipeline"]


def _user_texts(stories: Sequence[Story]) -> set[str]:
    return {state.text for story in stories for state in story.states if state.text}
