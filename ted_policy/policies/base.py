"""What Rasa expects of any policy: config, cache key, storage, and errors without a traceback."""

from __future__ import annotations

import gc
import itertools
import logging
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, ClassVar, Dict, Generic, Iterator, Mapping, Optional, Type, TypeVar

import numpy as np
import tensorflow as tf
from rasa.core.policies.policy import Policy
from rasa.engine.graph import ExecutionContext, GraphComponent
from rasa.engine.storage.resource import Resource
from rasa.engine.storage.storage import ModelStorage
from rasa.shared.exceptions import InvalidConfigException, RasaException

from ted_policy.errors import InputError, ModelError, TedPolicyError
from ted_policy.next_action.keys import IGNORED
from ted_policy.next_action.settings import (
    NetworkSettings,
    default_config,
    parse_settings,
    read_keys,
)
from ted_policy.next_action.summary import REACHED_MAX_EPOCHS, Summary
from ted_policy.rasa_io.training_inputs import overlooked_fingerprint
from ted_policy.storage import StoredModel, lacking_folder, load_model, save_model
from ted_policy.support.fingerprints import code_fingerprint

# Rasa shows only its own loggers at INFO, and this one follows its --quiet and --debug.
logger = logging.getLogger("rasa.plugins.ted_policy")

# Before 3.6.9, Rasa does not ask for `fingerprint_addon`. Its key does cover the default config,
# which neither an archive nor the check for fine-tuning holds.
CODE_KEY = "ted_policy_code"

# A replaced model's graph is a reference cycle, and Python seldom looks for those in a heap as
# large as TensorFlow's. A server that swaps models would grow by megabytes each time.
LOADS_A_COLLECTION = 5
_loads = itertools.count(1)

S = TypeVar("S", bound=NetworkSettings)


class PolicyError(RasaException, TedPolicyError):
    """Rasa prints its own exceptions as one line, and wraps all others in a traceback."""


class ConfigError(InvalidConfigException, InputError):
    """A key or a value in `config.yml` cannot be used."""


class StoredPolicy(Policy, Generic[S]):
    """A Rasa policy with checked settings, whose model is kept in our stored format."""

    settings_class: Type[S]
    ignored_keys: ClassVar[Mapping[str, tuple[Any, ...]]] = IGNORED
    stored_kind: ClassVar[str]  # part of the stored format

    def __init__(
        self,
        config: Dict[str, Any],
        model_storage: ModelStorage,
        resource: Resource,
        execution_context: ExecutionContext,
    ) -> None:
        config = {key: value for key, value in config.items() if key != CODE_KEY}
        try:
            self.settings: S = parse_settings(self.settings_class, config, self.ignored_keys)
        except InputError as error:
            faults = [f"In the config of {type(self).__name__}: {error}"]
            faults += _faults_of_all(execution_context)
            raise ConfigError("\n".join(dict.fromkeys(faults))) from None
        for_rasa = {"priority": self.settings.priority, "max_history": self.settings.max_history}
        config = {**config, **for_rasa}
        super().__init__({**config, "featurizer": None}, model_storage, resource, execution_context)
        self.config = config

    @classmethod
    def get_default_config(cls) -> Dict[str, Any]:
        defaults = default_config(cls.settings_class)
        if not hasattr(GraphComponent, "fingerprint_addon"):
            defaults[CODE_KEY] = cls.fingerprint_addon(defaults)
        return defaults

    @classmethod
    def fingerprint_addon(cls, config: Dict[str, Any]) -> Optional[str]:
        """Return what Rasa's cache key lacks: it sees one class body, and only part of the bot."""
        return code_fingerprint() + tf.__version__ + overlooked_fingerprint()

    @classmethod
    def load(
        cls,
        config: Dict[str, Any],
        model_storage: ModelStorage,
        resource: Resource,
        execution_context: ExecutionContext,
        **kwargs: Any,
    ) -> StoredPolicy:
        if next(_loads) % LOADS_A_COLLECTION == 0:
            gc.collect()
        policy = cls(config, model_storage, resource, execution_context)
        with ExitStack() as stack, policy._plain_errors():
            try:
                folder = stack.enter_context(model_storage.read_from(resource))
            except ValueError:  # even a training without stories writes the folder
                raise ModelError(lacking_folder(resource.name)) from None
            stored = load_model(Path(folder), cls.stored_kind)
            try:
                if stored.document["trained"]:
                    policy._restore(stored)
            except (KeyError, TypeError, ValueError) as error:
                raise ModelError(f"{folder}: the model is damaged: {error!r}.") from error
        return policy

    def _restore(self, stored: StoredModel) -> None:
        raise NotImplementedError

    def _save(self, document: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> Resource:
        with self._model_storage.write_to(self._resource) as folder:
            document = {"trained": bool(document), **document}
            save_model(Path(folder), self.stored_kind, document, arrays)
        return self._resource

    def _save_untrained(self) -> Resource:
        logger.warning(f"There are no stories for {type(self).__name__}, so it will abstain.")
        return self._save({}, {})

    def _log_ignored_keys(self) -> None:
        ours = default_config(self.settings_class)
        ignored = [key for key in self.config if key in self.ignored_keys and key not in ours]
        if ignored:
            logger.info(
                f"These keys have no effect on {type(self).__name__}, and can be removed: "
                f"{', '.join(ignored)}."
            )
        if unknown := read_keys(self.settings_class, self.config, self.ignored_keys).unknown:
            logger.warning(
                f"{type(self).__name__} does not know these keys, and passes over them as Rasa's "
                f"policies do: {', '.join(map(str, unknown))}."
            )

    def _log_summary(self, summary: Summary) -> None:
        logger.info(summary.describe(type(self).__name__))
        if warning := summary.warning(type(self).__name__):
            logger.warning(warning)
        if summary.stop_reason == REACHED_MAX_EPOCHS:
            logger.warning(
                f"max_epochs ({self.settings.max_epochs}) stopped {type(self).__name__} before it "
                "had finished learning. Raise it, or remove it."
            )

    @contextmanager
    def _plain_errors(self) -> Iterator[None]:
        try:
            yield
        except TedPolicyError as error:
            raise PolicyError(f"{type(self).__name__}: {error}") from None


def _faults_of_all(context: ExecutionContext) -> Iterator[str]:
    """Yield the config faults of all our policies, since Rasa stops at the first that refuses."""
    for node in context.graph_schema.nodes.values():
        if issubclass(node.uses, StoredPolicy):
            try:
                parse_settings(node.uses.settings_class, node.config, node.uses.ignored_keys)
            except InputError as error:
                yield f"In the config of {node.uses.__name__}: {error}"
