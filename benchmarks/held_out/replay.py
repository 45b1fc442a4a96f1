"""Trains without one fold, and replays that fold's stories through the ensemble."""

from __future__ import annotations

import copy
import pickle
import sys
import time
from collections import Counter
from functools import lru_cache
from pathlib import Path
from typing import Any, Iterator, Sequence

import rasa
from rasa.shared.core.constants import ACTION_SESSION_START_NAME, ACTION_UNLIKELY_INTENT_NAME
from rasa.shared.core.domain import Domain
from rasa.shared.core.events import (
    ActionExecuted,
    ActionExecutionRejected,
    DefinePrevUserUtteredFeaturization,
    Event,
    SessionStarted,
    SlotSet,
    UserUttered,
)
from rasa.shared.core.trackers import DialogueStateTracker
from rasa.shared.core.training_data.structures import StoryStep
from rasa.shared.importers.importer import TrainingDataImporter

from benchmarks.harness.outcomes import LISTEN, RIGHT, Chosen, Judge, failure
from benchmarks.harness.processor import WatchedProcessor
from benchmarks.harness.training import train
from benchmarks.held_out.folds import Paths, Turn, deal, without
from benchmarks.held_out.locations import bot_files
from ted_policy.support.files import write_file
from ted_policy.support.fingerprints import fingerprint


def measure(
    folder: str,
    folds: int,
    fold: int,
    seed: int,
    most_stories: int | None,
    most_paths: int,
    policies: list[dict],
    out: Path,
) -> dict[str, Any]:
    domain, steps, paths = _read(Path(folder), out)
    held_out = deal(steps, folds, seed)[fold - 1]
    started = time.perf_counter()
    agent, judge = train(domain, without(steps, held_out), policies)
    training_seconds = time.perf_counter() - started

    bot = Path(folder).name
    counts: Counter = Counter()
    failures = []
    for story in held_out[:most_stories]:
        title = f"{bot}, fold {fold}, {story[0]}, {story[1]}"
        outcomes = [
            outcome
            for path in paths.through(story, most_paths)
            for outcome in replay(agent.processor, judge, path.turns, title)
        ]
        counts.update(failed["kind"] if failed else RIGHT for failed in outcomes)
        counts["stories"] += bool(outcomes)
        failures += filter(None, outcomes)
    return {
        "title": f"{bot}, seed {seed}, fold {fold} of {folds}",
        "bot": bot,
        "counts": counts,
        "failures": failures,
        "training_seconds": training_seconds,
    }


def replay(
    processor: WatchedProcessor, judge: Judge, turns: Sequence[Turn], title: str
) -> Iterator[dict | None]:
    """For each scored turn, its first bad step, or None."""
    processor.max_number_of_predictions = sys.maxsize
    start = [ActionExecuted(ACTION_SESSION_START_NAME), SessionStarted()]
    tracker = DialogueStateTracker.from_events(title, start, processor.domain.slots)
    history = []
    for events, scored in copy.deepcopy(turns):
        failed = None
        message = events[0] if isinstance(events[0], UserUttered) else None
        history.append("")
        for event in events:
            if isinstance(event, ActionExecuted) and message:
                if event.action_name == ACTION_UNLIKELY_INTENT_NAME:  # another policy's to predict
                    continue
                step = take_step(processor, tracker, event.action_name)
                if step.action != event.action_name and not failed:
                    kind = judge.fault(message.intent_name, event.action_name, step.action)
                    failed = failure(kind, title, filter(None, history), event.action_name, step)
            else:
                tracker.update(event)
            history[-1] += _as_text(event)
        if scored:
            yield failed


def take_step(processor: WatchedProcessor, tracker: DialogueStateTracker, wanted: str) -> Chosen:
    """Predicts, and then adds the wanted action to the tracker as a live bot would have."""
    action, prediction = processor.predict_next_with_tracker_if_should(tracker)
    if action.name() == tracker.active_loop_name != wanted:
        # The story leaves the form here, so the form would have rejected the message.
        tracker.update(
            ActionExecutionRejected(
                action.name(), prediction.policy_name, prediction.max_confidence
            )
        )
        action, prediction = processor.predict_next_with_tracker_if_should(tracker)
    if action.name() == wanted:
        events = [*prediction.events, action.event_for_successful_execution(prediction)]
    else:
        events = [e for e in prediction.events if isinstance(e, DefinePrevUserUtteredFeaturization)]
        events.append(ActionExecuted(wanted))
    for event in events:
        tracker.update(event, processor.domain)
    return processor.steps.pop()


def _as_text(event: Event) -> str:
    if isinstance(event, UserUttered):
        return "+".join([f"/{event.intent_name}", *(e["entity"] for e in event.entities)]) + " ->"
    if isinstance(event, ActionExecuted):
        return "" if event.action_name == LISTEN else f" {event.action_name}"
    return f" {{{event.key}={event.value}}}" if isinstance(event, SlotSet) else ""


@lru_cache(maxsize=1)
def _read(folder: Path, out: Path) -> tuple[Domain, list[StoryStep], Paths]:
    """Rasa takes up to a minute to validate a bot's YAML, so what it read is kept."""
    domain_path, data = bot_files(folder)
    kept = out / "bots" / f"{rasa.__version__}-{fingerprint(domain_path, data)[:24]}.pickle"
    if not kept.exists():
        importer = TrainingDataImporter.load_from_dict({}, None, str(domain_path), [str(data)])
        steps = importer.get_stories().story_steps
        for step in steps:
            step.source_name = Path(step.source_name).relative_to(folder).as_posix()
        write_file(kept, pickle.dumps((importer.get_domain(), steps)))
    domain, steps = pickle.loads(kept.read_bytes())
    return domain, steps, Paths(*copy.deepcopy((domain, steps)))
