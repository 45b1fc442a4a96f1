"""Trains through Rasa's own graph from data in memory, with no cache and no YAML to validate."""

from __future__ import annotations

import copy
import tempfile
from pathlib import Path
from typing import Any, Mapping, Sequence

from rasa.core.agent import Agent
from rasa.engine.constants import PLACEHOLDER_IMPORTER
from rasa.engine.graph import ExecutionContext
from rasa.engine.recipes.default_recipe import DefaultV1Recipe
from rasa.engine.runner.dask import DaskGraphRunner
from rasa.engine.storage.local_model_storage import LocalModelStorage
from rasa.engine.validation import validate
from rasa.shared.core.domain import Domain
from rasa.shared.core.events import ActionExecuted, UserUttered
from rasa.shared.core.trackers import DialogueStateTracker
from rasa.shared.core.training_data.structures import StoryGraph, StoryStep
from rasa.shared.data import TrainingType
from rasa.shared.importers.importer import TrainingDataImporter
from rasa.shared.nlu.training_data.training_data import TrainingData

from benchmarks.harness.outcomes import Judge
from benchmarks.harness.processor import WatchedProcessor
from ted_policy.rasa_io.graph_training import TRACKERS
from ted_policy.support.files import write_file


class MemoryImporter(TrainingDataImporter):
    def __init__(self, config: dict, domain: Domain, steps: Sequence[StoryStep]) -> None:
        # Training changes rules' events and the domain in place, and both serve many trainings.
        self._config, self._domain, steps = copy.deepcopy((config, domain, list(steps)))
        self._stories = StoryGraph(steps)

    def get_config(self) -> dict:
        return self._config

    def get_config_file_for_auto_config(self) -> None:
        return None

    def get_domain(self) -> Domain:
        return self._domain

    def get_stories(self, exclusion_percentage: int | None = None) -> StoryGraph:
        return self._stories

    def get_nlu_data(self, language: str | None = "en") -> TrainingData:
        return TrainingData()


def train(
    domain: Domain, steps: Sequence[StoryStep], policies: Sequence[Mapping[str, Any]]
) -> tuple[Agent, Judge]:
    """An agent loaded from the trained archive, which watches the last of the policies."""
    with tempfile.TemporaryDirectory() as folder:
        archive = Path(folder, "model.tar.gz")
        trackers = write_archive(domain, steps, policies, archive)
        agent = load_agent(archive, f"run_{policies[-1]['name']}{len(policies) - 1}")

    events = [event for tracker in trackers for event in tracker.events]
    return agent, Judge(
        intents={event.intent_name for event in events if isinstance(event, UserUttered)},
        actions={event.action_name for event in events if isinstance(event, ActionExecuted)},
        custom_actions={name for name in domain.user_actions if not name.startswith("utter_")},
    )


def write_archive(
    domain: Domain, steps: Sequence[StoryStep], policies: Sequence[Mapping[str, Any]], archive: Path
) -> list[DialogueStateTracker]:
    """Train into the archive, and return the trackers that Rasa made of the stories and rules."""
    config = {"assistant_id": "bench", "language": "en", "pipeline": [], "policies": policies}
    graphs = DefaultV1Recipe().graph_config_for_recipe(
        copy.deepcopy(config), {"augmentation_factor": 0}, TrainingType.CORE
    )
    validate(graphs)
    schema = graphs.train_schema
    with tempfile.TemporaryDirectory() as folder:
        parts, packed = Path(folder, "parts"), Path(folder, archive.name)
        parts.mkdir()
        storage = LocalModelStorage(parts)
        outputs = DaskGraphRunner.create(schema, storage, ExecutionContext(schema)).run(
            {PLACEHOLDER_IMPORTER: MemoryImporter(config, domain, steps)},
            [*schema.target_names, TRACKERS],
        )
        storage.create_model_package(packed, graphs, domain)
        write_file(archive, packed.read_bytes())
    return outputs[TRACKERS]


def load_agent(archive: Path, watched: str) -> Agent:
    """`watched` is the graph's node of the policy whose predictions are kept."""
    agent = Agent()
    agent.processor = WatchedProcessor(archive, agent, watched)
    agent.domain = agent.tracker_store.domain = agent.processor.domain
    agent.nlg.responses = agent.domain.responses
    return agent
