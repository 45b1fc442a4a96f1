"""The policy as a user has it: no settings, the guard on, and `RulePolicy`'s fallback beside it."""

from __future__ import annotations

import tempfile
from collections import defaultdict
from dataclasses import replace
from functools import partial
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
) -> tuple[DialogueModel, NluFeatures]:
    """Train as `rasa train --augmentation 0` would, which keeps one of several equal stories."""
    domain = read_domain(folder, digest)
    responses = {**domain.responses, **{text: [{"text": text}] for text in bot_texts}}
    nlu = pipeline_features(folder / "config.yml", stories, tested, bot_texts)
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
    config: Path, training: Sequence[Story], tested: Sequence[Story], bot_texts: Collection[str]
) -> NluFeatures:
    """Return the texts' features from Rasa's own components, which learn only from `training`."""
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
                component.train(NluData(learned))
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
