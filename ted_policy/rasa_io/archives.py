"""Unpacks a Rasa model archive, and loads its policies without its NLU."""

from __future__ import annotations

import logging
import os
import sys
import tempfile
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Callable, Iterable, Iterator, Sequence

from rasa.core.policies.ensemble import DefaultPolicyPredictionEnsemble
from rasa.core.policies.memoization import MemoizationPolicy
from rasa.core.policies.policy import Policy, PolicyPrediction
from rasa.core.policies.rule_policy import RulePolicy
from rasa.core.policies.ted_policy import TEDPolicy
from rasa.engine.constants import PLACEHOLDER_TRACKER
from rasa.engine.exceptions import GraphSchemaException
from rasa.engine.graph import ExecutionContext, SchemaNode
from rasa.engine.runner.dask import DaskGraphRunner
from rasa.engine.storage.local_model_storage import LocalModelStorage
from rasa.engine.storage.resource import Resource
from rasa.engine.storage.storage import ModelMetadata, ModelStorage
from rasa.shared.core.domain import Domain
from rasa.shared.core.trackers import DialogueStateTracker
from rasa.utils.common import override_defaults

from ted_policy.errors import ModelError
from ted_policy.rasa_io.replay_tracker import Reach, reach_of, recent_part
from ted_policy.storage import lacking_folder

logger = logging.getLogger(__name__)

# These only ever predict `action_unlikely_intent`.
_INTENT_WATCHERS = ("UnexpecTEDIntentPolicy", "UnlikelyIntentPolicy")

Kind = Callable[[type], bool]


def is_rules(policy: type) -> bool:
    return issubclass(policy, RulePolicy)


def is_memoization(policy: type) -> bool:
    return issubclass(policy, MemoizationPolicy) and not is_rules(policy)


def is_learned(policy: type) -> bool:
    """Return whether the policy generalises, and does not look its answer up."""
    return not issubclass(policy, MemoizationPolicy)


def is_learned_actor(policy: type) -> bool:
    """Return whether the policy is TED, or one in its place."""
    return is_learned(policy) and not any(c.__name__ in _INTENT_WATCHERS for c in policy.__mro__)


def is_acting(policy: type) -> bool:
    """Return whether the policy chooses replies, and does not only flag unlikely intents."""
    return is_learned_actor(policy) or not is_learned(policy)


@dataclass(frozen=True)
class LoadedPolicy:
    """One policy of an archive, ready to predict."""

    policy: Policy
    inputs: tuple[str, ...]  # the arguments that Rasa passes to its prediction

    @property
    def name(self) -> str:
        return type(self.policy).__name__

    @cached_property
    def reach(self) -> Reach | None:
        return reach_of(self.policy)

    def predict(self, offered: dict[str, Any]) -> PolicyPrediction:
        offered = {**offered, "tracker": recent_part(offered["tracker"], self.reach)}
        return self.policy.predict_action_probabilities(
            **{name: offered[name] for name in self.inputs if name in offered}
        )


@dataclass(frozen=True)
class TrainedModel:
    """An archive's domain and policies, loaded without a Rasa agent."""

    archive: Path
    domain: Domain
    policies: Sequence[LoadedPolicy]
    rule_only_data: dict[str, Any]
    featurize_text: Callable[[DialogueStateTracker], Any] | None  # models trained on text only

    def find(self, kind: Kind) -> list[Policy]:
        return [loaded.policy for loaded in self.policies if kind(type(loaded.policy))]

    def only(self, kind: Kind) -> TrainedModel:
        """Return the same model with only the policies of this kind."""
        return replace(self, policies=[p for p in self.policies if kind(type(p.policy))])

    def alone(self) -> TrainedModel:
        if not self.find(is_learned_actor):
            names = ", ".join(loaded.name for loaded in self.policies)
            raise ModelError(
                f"{self.archive}: has no learned policy, only {names}. "
                "Add ted_policy.TransformerPolicy to config.yml and train again."
            )
        return self.only(is_learned_actor)

    def without_memoization(self) -> TrainedModel:
        self.alone()  # something must be left to take memoization's place
        return self.only(lambda policy: not is_memoization(policy))

    def precompute(self, trackers: Iterable[DialogueStateTracker]) -> Any:
        """Return the features of all text in `trackers`, or None for a model trained on intents."""
        if self.featurize_text is None:
            return None
        everything = DialogueStateTracker("all", self.domain.slots)
        everything.events.extend(event for tracker in trackers for event in tracker.events)
        return self.featurize_text(everything)

    def predict(
        self, tracker: DialogueStateTracker, precomputations: Any = None
    ) -> tuple[PolicyPrediction, list[PolicyPrediction]]:
        """Return the ensemble's prediction, and each policy's in the order of `policies`."""
        each = self.predict_each(tracker, precomputations)
        ensemble = DefaultPolicyPredictionEnsemble()
        return ensemble.combine_predictions(each, tracker, self.domain), each

    def predict_each(
        self, tracker: DialogueStateTracker, precomputations: Any = None
    ) -> list[PolicyPrediction]:
        offered = {
            "tracker": tracker,
            "domain": self.domain,
            "rule_only_data": self.rule_only_data,
            "precomputations": precomputations or self.precompute([tracker]),
        }
        return [loaded.predict(offered) for loaded in self.policies]


@dataclass(frozen=True)
class UnpackedArchive:
    """A model archive's files, from which any of its policies can be loaded."""

    path: Path
    storage: ModelStorage
    metadata: ModelMetadata

    def load(self, kind: Kind = lambda policy: True) -> TrainedModel:
        nodes, policy_nodes = self.metadata.predict_schema.nodes, self._policy_nodes
        if not policy_nodes:
            raise ModelError(f"{self.path}: has no policies. It was trained for NLU only.")
        wanted = {name: node for name, node in policy_nodes.items() if kind(node.uses)}
        rule_only = _provider_of("rule_only_data", wanted.values())
        text_features = _provider_of("precomputations", wanted.values())
        return TrainedModel(
            self.path,
            self.metadata.domain,
            [LoadedPolicy(self._load_node(name), tuple(nodes[name].needs)) for name in wanted],
            self._load_node(rule_only).provide() if rule_only else {},
            self._text_featurizer(text_features) if text_features else None,
        )

    def check_whole(self) -> None:
        """Raise `ModelError` if a policy's folder is gone, which Rasa would load as untrained.

        For a `TEDPolicy` that may have had no stories, it only warns.
        """
        for name, node in self._policy_nodes.items():
            policy, resource = node.uses, node.resource or Resource(name)
            is_known = _is_stored_by_us(policy) or policy.__module__.startswith("rasa.")
            if not is_known or self._has_files(resource):  # anyone else's may store nothing
                continue
            if issubclass(policy, TEDPolicy) and not self._had_stories_for(policy):
                logger.warning(
                    "Warning: %s holds nothing for %s, which will predict nothing. It was trained "
                    "without stories, or is damaged.",
                    self.path,
                    policy.__name__,
                )
            else:
                raise ModelError(f"{self.path}: {lacking_folder(resource.name)}")

    @property
    def _policy_nodes(self) -> dict[str, SchemaNode]:
        nodes = self.metadata.predict_schema.nodes
        return {name: node for name, node in nodes.items() if issubclass(node.uses, Policy)}

    def _has_files(self, resource: Resource) -> bool:
        with suppress(ValueError), self.storage.read_from(resource) as folder:
            return any(folder.iterdir())
        return False

    def _had_stories_for(self, ted: type) -> bool:
        """Return whether the other policies show that Rasa's TED had stories to train on.

        Without any, it stores nothing.
        """
        nodes = self._policy_nodes
        if not is_learned_actor(ted) and _provider_of("precomputations", nodes.values()):
            return False  # it passes over stories with texts, and all may have some
        for name, node in nodes.items():
            if not self._has_files(node.resource or Resource(name)):
                continue
            if (
                issubclass(node.uses, TEDPolicy)
                or (is_memoization(node.uses) and self._load_node(name).lookup)
                or (_is_stored_by_us(node.uses) and self._load_node(name).model)
            ):
                return True
        return False

    def _load_node(self, name: str) -> Any:
        node = self.metadata.predict_schema.nodes[name]
        with self._loading(node.uses.__name__):
            return getattr(node.uses, node.constructor_name)(
                config=override_defaults(node.uses.get_default_config(), node.config),
                model_storage=self.storage,
                resource=node.resource or Resource(name),
                execution_context=ExecutionContext(self.metadata.predict_schema, node_name=name),
            )

    def runner(self, target: str, title: str) -> DaskGraphRunner:
        """Load the part of the prediction graph that leads to a node.

        `title` names it in errors.
        """
        schema = self.metadata.predict_schema.minimal_graph_schema([target])
        with self._loading(title):
            return DaskGraphRunner.create(schema, self.storage, ExecutionContext(schema))

    def _text_featurizer(self, target: str) -> Callable[[DialogueStateTracker], Any]:
        """Load the pipeline's tokenizers and featurizers, without its classifiers."""
        runner = self.runner(target, "the text featurizers")
        return lambda tracker: runner.run({PLACEHOLDER_TRACKER: tracker}, [target])[target]

    @contextmanager
    def _loading(self, part: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # anyone's component, failing in its own way
            cause = error.__cause__ or error
            raise ModelError(f"{self.path}: {part} cannot be loaded: {cause}") from error


@contextmanager
def unpack(archive: Path) -> Iterator[UnpackedArchive]:
    # As in Rasa's commands, custom components are found in the current folder.
    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())
    with tempfile.TemporaryDirectory(prefix="ted-policy-") as folder:
        try:
            storage, metadata = LocalModelStorage.from_model_archive(Path(folder), archive)
        except GraphSchemaException as error:
            raise ModelError(f"{archive}: {error} Run this in the bot's folder.") from None
        except Exception as error:  # gzip, tar, JSON and Rasa each have their own
            raise ModelError(f"{archive}: not a usable Rasa 3 model archive: {error}") from None
        unpacked = UnpackedArchive(archive, storage, metadata)
        unpacked.check_whole()
        yield unpacked


def load_model(archive: Path, kind: Kind = lambda policy: True) -> TrainedModel:
    with unpack(archive) as unpacked:
        return unpacked.load(kind)


def _provider_of(argument: str, nodes: Iterable[SchemaNode]) -> str | None:
    return next((node.needs[argument] for node in nodes if argument in node.needs), None)


def _is_stored_by_us(policy: type) -> bool:
    return hasattr(policy, "stored_kind")
