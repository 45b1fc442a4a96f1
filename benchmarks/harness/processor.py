"""Rasa's message processor, keeping each prediction and running custom actions in process."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Callable, ContextManager
from unittest import mock

from rasa.core.actions.action import Action, RemoteAction
from rasa.core.agent import Agent
from rasa.core.policies.policy import PolicyPrediction
from rasa.core.processor import MessageProcessor
from rasa.engine.runner.interface import GraphRunner
from rasa.shared.core.events import ActionExecutionRejected, Event
from rasa.shared.core.trackers import DialogueStateTracker

from benchmarks.harness.outcomes import Chosen


class WatchedProcessor(MessageProcessor):
    def __init__(self, archive: Path, agent: Agent, watched: str) -> None:
        super().__init__(archive, agent.tracker_store, agent.lock_store, agent.nlg)
        self.watched_policy = self.graph_runner._instantiated_nodes[watched]._component
        self.graph_runner = _Tap(self.graph_runner, self.model_metadata.core_target, watched)
        self.steps: list[Chosen] = []
        self.events_of: Callable[[str], list[Event]] = lambda action: []  # of a custom action

    async def _run_action(self, *arguments: Any, **named: Any) -> bool:
        """A form runs its own validation, so the stand-in must be where every call ends up."""
        with self._in_process():
            return await super()._run_action(*arguments, **named)

    async def run_action_extract_slots(self, *arguments: Any) -> DialogueStateTracker:
        with self._in_process():
            return await super().run_action_extract_slots(*arguments)

    def _in_process(self) -> ContextManager:
        async def run(action: Action, *_: Any, **__: Any) -> list[Event]:
            return self.events_of(action.name())

        return mock.patch.object(RemoteAction, "run", run)

    def predict_next_with_tracker_if_should(
        self, tracker: DialogueStateTracker
    ) -> tuple[Action, PolicyPrediction]:
        if isinstance(tracker.events[-1], ActionExecutionRejected):
            del self.steps[-1:]  # an action that rejected the message did not run
        self.graph_runner.tapped = None  # a follow-up action asks no policy
        action, prediction = super().predict_next_with_tracker_if_should(tracker)
        step = Chosen(action.name(), prediction.policy_name, float(prediction.max_confidence))
        own = self.graph_runner.tapped
        if own is not None:
            step = step._replace(abstained=(own.action_metadata or {}).get("abstained"))
            if own.max_confidence and own.policy_name != prediction.policy_name:
                proposed = self.domain.action_names_or_texts[own.max_confidence_index]
                step = step._replace(proposed=f"{proposed} {own.max_confidence:.2f}")
        self.steps.append(step)
        return action, prediction


class _Tap:
    """Keeps one policy's prediction, which the ensemble drops when another policy wins."""

    def __init__(self, runner: GraphRunner, ensemble: str, policy: str) -> None:
        self._runner, self._ensemble, self._policy = runner, ensemble, policy
        self.tapped: PolicyPrediction | None = None

    def run(self, inputs: dict, targets: list[str]) -> dict:
        if self._ensemble not in targets:
            return self._runner.run(inputs, targets)
        outputs = self._runner.run(inputs, [*targets, self._policy])
        self.tapped = outputs[self._policy]
        return outputs
