"""Trains a bot through Rasa's own graph, without the work that its config does not need."""

from __future__ import annotations

import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Dict, Mapping, NamedTuple

import tensorflow as tf
from rasa.core.policies.policy import Policy
from rasa.core.policies.rule_policy import RulePolicy
from rasa.engine.caching import LocalTrainingCache
from rasa.engine.graph import ExecutionContext, GraphNodeHook, GraphSchema
from rasa.engine.recipes.recipe import Recipe
from rasa.engine.runner.dask import DaskGraphRunner
from rasa.engine.storage.local_model_storage import LocalModelStorage
from rasa.engine.storage.storage import ModelStorage
from rasa.engine.training.components import FingerprintStatus
from rasa.engine.training.graph_trainer import GraphTrainer
from rasa.engine.training.hooks import TrainingHook
from rasa.engine.validation import validate
from rasa.model_training import get_unresolved_slots
from rasa.shared.data import TrainingType
from rasa.shared.importers.importer import TrainingDataImporter

from ted_policy.errors import InputError
from ted_policy.rasa_io.bot_files import BotFiles
from ted_policy.rasa_io.config import class_name, read_config
from ted_policy.rasa_io.rule_training import BriefRulePolicy
from ted_policy.support.files import write_file

TRACKERS = "training_tracker_provider"  # the node that turns stories into trackers
_OURS_AND_LOOKUPS = ("ted_policy.", "rasa.core.policies.memo", "rasa.core.policies.rule")


@dataclass(frozen=True)
class TrainingOptions:
    """The flags of `rasa train` that reach its graph."""

    is_core_only: bool = False
    force: bool = False
    finetune: Path | None = None  # the archive to start from
    for_recipe: Mapping[str, Any] = field(default_factory=dict)  # as `augmentation_factor`


def new_importer(files: BotFiles) -> TrainingDataImporter:
    """Return the config's importers, with `FastImporter` in the place of Rasa's default one."""
    assert files.config
    written = read_config(files.config).settings.get("importers") or [{"name": "RasaFileImporter"}]
    fast = {"name": "ted_policy.FastImporter"}
    importers = [fast if class_name(each) == "RasaFileImporter" else each for each in written]
    paths = str(files.config), str(files.domain), [str(path) for path in files.data]
    return TrainingDataImporter.load_from_dict({"importers": importers}, *paths)


class GraphTraining:
    """One training of a bot, as the graph that Rasa's recipe makes of its config."""

    def __init__(self, importer: TrainingDataImporter, options: TrainingOptions) -> None:
        self._importer, self._options = importer, options
        self._type = _training_type(importer, options.is_core_only)
        recipe = Recipe.recipe_for_name(importer.get_config().get("recipe"))
        config, *_ = recipe.auto_configure(
            importer.get_config_file_for_auto_config(), importer.get_config(), self._type
        )
        self._graphs = recipe.graph_config_for_recipe(
            config, dict(options.for_recipe), self._type, options.finetune is not None
        )
        nodes = self._graphs.train_schema.nodes
        policies = [node.uses for node in nodes.values() if issubclass(node.uses, Policy)]
        self._only_ours_learn = all(p.__module__.startswith(_OURS_AND_LOOKUPS) for p in policies)
        if self._only_ours_learn and TRACKERS in nodes:  # none of them needs augmentation
            nodes[TRACKERS].config.setdefault("augmentation_factor", 0)
        validate(self._graphs)

    def new_name(self) -> str:
        """Return a name for the archive, which starts as Rasa's names do."""
        is_partial = self._type in (TrainingType.CORE, TrainingType.NLU)
        prefix = f"{self._type.model_type}-" if is_partial else ""
        return f"{prefix}{time.strftime('%Y%m%d-%H%M%S')}.tar.gz"

    def is_needed(self) -> bool:
        """Return whether Rasa's cache lacks any component of the model."""
        with tempfile.TemporaryDirectory(prefix="ted-policy-") as folder:
            found = self._trainer(Path(folder)).fingerprint(
                self._graphs.train_schema, self._importer, self._options.finetune is not None
            )
        return any(
            isinstance(each, FingerprintStatus) and not each.is_hit for each in found.values()
        )

    def run(self, archive: Path) -> None:
        """Train, and write the archive in one step, so that no server loads a part of it."""
        if self._only_ours_learn and self._type is TrainingType.CORE:
            _keep_to_one_thread()
        with tempfile.TemporaryDirectory(prefix="ted-policy-") as folder:
            packed, options = Path(folder, "model.tar.gz"), self._options
            self._trainer(Path(folder)).train(
                self._graphs, self._importer, packed, options.force, options.finetune is not None
            )
            write_file(archive, packed.read_bytes())

    def _trainer(self, scratch: Path) -> GraphTrainer:
        parts, earlier = scratch / "parts", self._options.finetune
        parts.mkdir()
        if earlier:
            storage, _ = LocalModelStorage.from_model_archive(parts, earlier)
        else:
            storage = LocalModelStorage(parts)
        return GraphTrainer(storage, LocalTrainingCache(), _Runner)


def _training_type(importer: TrainingDataImporter, is_core_only: bool) -> TrainingType:
    """Return the parts of a model that the bot has data for."""
    stories, nlu, domain = importer.get_stories(), importer.get_nlu_data(), importer.get_domain()
    has_dialogue = not (stories.is_empty() or domain.is_empty())
    has_nlu = not (is_core_only or nlu.contains_no_pure_nlu_data())
    if has_dialogue and (unknown := get_unresolved_slots(domain, stories)):
        raise InputError(f"Stories set slots that the domain lacks: {', '.join(sorted(unknown))}.")
    if nlu.has_e2e_examples() and has_dialogue:
        if is_core_only:
            raise InputError("The stories have texts, which need NLU. Train without `core`.")
        return TrainingType.END_TO_END
    if not (has_dialogue or has_nlu):
        raise InputError("There is nothing to train on: no stories with a domain, and no NLU data.")
    if has_dialogue and has_nlu:
        return TrainingType.BOTH
    return TrainingType.CORE if has_dialogue else TrainingType.NLU


def _keep_to_one_thread() -> None:
    """Run each of TensorFlow's operations on one thread, unless the user has chosen a number.

    Those of our policies are so small that sharing one out takes longer than running it.
    """
    if not tf.config.threading.get_intra_op_parallelism_threads():
        with suppress(RuntimeError):  # TensorFlow has started its threads already
            tf.config.threading.set_intra_op_parallelism_threads(1)


class _Runner(DaskGraphRunner):
    """Rasa's runner, with cheaper ways to train the rules and to keep its cache."""

    @classmethod
    def create(
        cls,
        graph_schema: GraphSchema,
        model_storage: ModelStorage,
        execution_context: ExecutionContext,
        hooks: list[GraphNodeHook] | None = None,
    ) -> DaskGraphRunner:
        nodes = {
            name: replace(node, uses=BriefRulePolicy) if node.uses is RulePolicy else node
            for name, node in graph_schema.nodes.items()
        }
        hooks = [_CacheHook(h) if isinstance(h, TrainingHook) else h for h in hooks or ()]
        return super().create(GraphSchema(nodes), model_storage, execution_context, hooks)


class _Digest(NamedTuple):
    key: str

    def fingerprint(self) -> str:
        return self.key


class _CacheHook(GraphNodeHook):
    """Rasa's hook for its cache, which here knows the trackers by what they were made from.

    Rasa hashes every event of every tracker, and does so again for each policy.
    """

    def __init__(self, hook: TrainingHook) -> None:
        self._hook = hook
        self._trackers: Any = object()
        self._digest = _Digest("")

    def on_before_node(
        self,
        node_name: str,
        execution_context: ExecutionContext,
        config: Dict[str, Any],
        received_inputs: Dict[str, Any],
    ) -> dict:
        inputs = {
            name: self._digest if value is self._trackers else value
            for name, value in received_inputs.items()
        }
        return self._hook.on_before_node(node_name, execution_context, config, inputs)

    def on_after_node(
        self,
        node_name: str,
        execution_context: ExecutionContext,
        config: Dict[str, Any],
        output: Any,
        input_hook_data: dict,
    ) -> None:
        if node_name == TRACKERS:
            self._trackers, self._digest = output, _Digest(input_hook_data["fingerprint_key"])
            output = self._digest
        self._hook.on_after_node(node_name, execution_context, config, output, input_hook_data)
