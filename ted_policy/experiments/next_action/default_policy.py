"""The policy as a user has it: no settings, the guard on, and `RulePolicy`'s fallback beside it."""

from __future__ import annotations

import tempfile
from collections import defaultdict
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, Collection, Mapping, Sequence

import numpy as np
from rasa.core.featurizers.precomputation import MessageContainerForCoreFeaturization
from rasa.engine.graph import ExecutionContext, GraphSchema
from rasa.engine.recipes.default_recipe import DefaultV1Recipe
from rasa.engine.storage.local_model_storage import LocalModelStorage
from rasa.engine.storage.resource import Resource
from rasa.shared.core.constants import DEFAULT_ACTION_NAMES
from rasa.shared.nlu.constants import ACTION_NAME, ACTION_TEXT, TEXT
from rasa.shared.nlu.training_data.message import Message
from rasa.shared.nlu.training_data.training_data import TrainingData as NluData
from rasa.shared.utils.io import read_yaml_file

from ted_policy import TransformerPolicy
from ted_policy.errors import InputError
from ted_policy.experiments.next_action.datasets import read_domain
from ted_policy.next_action.data import TrainingData
from ted_policy.next_action.decision import Decision
from ted_policy.next_action.features.text import NluFeatures
from ted_policy.next_action.model import PLAIN, DialogueModel
from ted_policy.next_action.settings import parse_settings
from ted_policy.next_action.training.train import train_model
from ted_policy.rasa_io.domains import read_action_kinds
from ted_policy.stories.states import FALLBACK, Story
from ted_policy.tools.results import Choice

_KINDS = DefaultV1Recipe.ComponentType
_FEATURIZING = {_KINDS.MESSAGE_TOKENIZER, _KINDS.MESSAGE_FEATURIZER}


def train_default(
    folder: Path,
    digest: str,
    stories: Sequence[Story],
    tested: Sequence[Story],
    bot_texts: Collection[str],
    config: Mapping[str, Any],
    encoder: str | None = None,
) -> tuple[DialogueModel, NluFeatures]:
    """Train as `rasa train --augmentation 0` would, which keeps one of several equal stories."""
    domain = read_domain(folder, digest)
    responses = {**domain.responses, **{text: [{"text": text}] for text in bot_texts}}
    nlu = pipeline_features(folder / "config.yml", stories, tested, bot_texts, encoder)
    distinct = list({(story.states, story.labels): story for story in stories}.values())
    data = TrainingData(
        distinct, bot_texts=bot_texts, kinds=read_action_kinds(domain, responses), nlu=nlu
    )
    settings = parse_settings(TransformerPolicy.settings_class, config)
    return train_model(data, settings, partial(TransformerPolicy.build_encoder, settings)), nlu


def choose_as_served(
    model: DialogueModel,
    nlu: NluFeatures,
    places: Sequence[tuple[Story, int]],
    unscored: Collection[str],
) -> list[Choice]:
    """Return the action that would run at each place, and its confidence before any floor."""
    decisions = _decide(model, nlu, places)
    unfloored = replace(model, settings=replace(model.settings, min_confidence=0))
    # Any other confidence is a probability already.
    guarded = [number for number, decision in enumerate(decisions) if decision.guard]
    bare = dict(zip(guarded, _decide(unfloored, nlu, [places[number] for number in guarded])))
    choices = []
    for number, decision in enumerate(decisions):
        best = partial(best_scored, labels=model.predictor.labels, unscored=unscored)
        # Rasa's fallback wins a tie.
        action = best(decision).action if decision.confidence > PLAIN.threshold else FALLBACK
        choices.append(Choice(action, best(bare.get(number, decision)).confidence))
    return choices


def best_scored(decision: Decision, labels: Sequence[str], unscored: Collection[str]) -> Choice:
    """Return the likeliest action that is not `unscored`, with its probability among those."""
    if not unscored or (decision.abstained and decision.action not in unscored):
        return Choice(decision.action, decision.confidence)
    odds = np.where([label in unscored for label in labels], 0, decision.probabilities)
    if not odds.any():
        return Choice(decision.action, 0.0 if decision.action in unscored else decision.confidence)
    return Choice(labels[int(odds.argmax())], float(odds.max() / odds.sum()))


def _decide(
    model: DialogueModel, nlu: NluFeatures, places: Sequence[tuple[Story, int]]
) -> list[Decision]:
    """Return the decision at each place, from one batch."""
    by_story: dict[int, list[int]] = defaultdict(list)
    for number, (story, _) in enumerate(places):
        by_story[id(story)].append(number)
    groups = list(by_story.values())
    requests = [
        (places[own[0]][0].detailed_states(), [places[n][1] for n in own]) for own in groups
    ]
    numbers = [number for own in groups for number in own]
    decisions = dict(zip(numbers, model.decide_all(requests, nlu=nlu)))
    return [decisions[number] for number in range(len(places))]


def pipeline_features(
    config: Path,
    training: Sequence[Story],
    tested: Sequence[Story],
    bot_texts: Collection[str],
    encoder: str | None = None,
) -> NluFeatures:
    """Return the texts' features from Rasa's own components, which learn only from `training`.

    `encoder` names the weights of a BERT model, whose sentence vectors are then added.
    """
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
        for number, entry in enumerate(_pipeline(config)):
            registered = DefaultV1Recipe._from_registry(entry["name"])
            if registered.types & _FEATURIZING:
                component = _component(entry, number, scratch)
                if registered.is_trainable:
                    component.train(NluData(learned))
                component.process(messages)
    if encoder:
        _sentence_encoder(encoder).add_vectors([m for m in messages if m.get(TEXT)])
    container = MessageContainerForCoreFeaturization()
    container.add_all(messages)
    return NluFeatures(container)


class _SentenceEncoder:
    """Rasa's `LanguageModelFeaturizer`, which here works out each text's vector only once."""

    def __init__(self, weights: str) -> None:
        entry = {"name": "LanguageModelFeaturizer", "model_name": "bert", "model_weights": weights}
        try:
            self._featurizer = _component(entry, 0, tempfile.gettempdir())
        except (ImportError, OSError) as error:
            raise InputError(
                f"The encoder '{weights}' cannot be loaded: {error}. "
                'It needs `pip install "rasa[transformers]"`.'
            ) from None
        self._vectors: dict[str, Any] = {}

    def add_vectors(self, messages: Sequence[Message]) -> None:
        """Give each tokenized message its sentence vector."""
        new = [Message(dict(m.data)) for m in messages if m.get(TEXT) not in self._vectors]
        new.sort(key=lambda message: len(message.get(TEXT)))  # batches then need little padding
        self._featurizer.process_training_data(NluData(new))
        for message in new:
            self._vectors[message.get(TEXT)] = [f for f in message.features if f.type == "sentence"]
        for message in messages:
            message.features += self._vectors[message.get(TEXT)]


_sentence_encoder = lru_cache(maxsize=1)(_SentenceEncoder)


def _component(entry: Mapping[str, Any], number: int, scratch: str) -> Any:
    """Return the component that an entry of a pipeline names."""
    kind = DefaultV1Recipe._from_registry(entry["name"]).clazz
    name, keys = f"{kind.__name__}{number}", {k: v for k, v in entry.items() if k != "name"}
    return kind.create(
        {**kind.get_default_config(), **keys},
        LocalModelStorage(Path(scratch)),
        Resource(name),
        ExecutionContext(GraphSchema({}), node_name=name),
    )


def _pipeline(config: Path) -> list[dict[str, Any]]:
    import rasa.engine.recipes.default_components  # noqa: F401  # registers them, and is slow

    document: Any = read_yaml_file(config)
    return document["pipeline"]


def _user_texts(stories: Sequence[Story]) -> set[str]:
    return {state.text for story in stories for state in story.states if state.text}
