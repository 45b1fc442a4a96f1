"""How long a model's learned policies take to load and to predict.

The timing runs in a process of its own, in which TensorFlow has traced nothing yet.
"""

from __future__ import annotations

import gc
import logging
import sys
import tempfile
import time
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import median
from typing import Any, Callable, Sequence

from rasa.shared.core.events import ActionExecuted
from rasa.shared.core.trackers import DialogueStateTracker

from ted_policy.errors import ModelError
from ted_policy.rasa_io.archives import is_learned, unpack
from ted_policy.rasa_io.output import quiet_rasa
from ted_policy.rasa_io.processes import ChildProcess
from ted_policy.rasa_io.testing_stories import read_test_stories
from ted_policy.support.files import read_json, write_json

_PREDICTIONS = 200
_ROUNDS = 5  # one round is over so soon that a moment's noise would decide its median


@dataclass(frozen=True)
class Latency:
    """How long a policy takes to load and to predict."""

    load_seconds: float  # from the unpacked archive to the end of the first prediction
    prediction_seconds: float  # median, from tracker to probabilities
    state_replay_seconds: float  # median of Rasa's `past_states` on the same trackers


def measure_latency(archive: Path, stories: Path, bot_folder: Path) -> Latency:
    """Time the archive's learned policies on the stories, in a new process."""
    with tempfile.TemporaryDirectory(prefix="ted-policy-") as folder:
        result = Path(folder) / "latency.json"
        paths = [str(path.resolve()) for path in (archive, stories, result)]
        process = ChildProcess([__name__, *paths], Path(folder), bot_folder)
        try:
            process.wait()
            status = process.finish()
        finally:
            process.kill()
        if status != 0:
            raise ModelError(f"The trained model could not be timed:\n{process.last_lines()}")
        return Latency(**read_json(result))


def time_policies(archive: Path, stories: Path) -> Latency:
    """Time the archive's learned policies on the stories, in this process."""
    with unpack(archive) as unpacked:
        domain = unpacked.metadata.domain
        trackers = _decision_points(read_test_stories(stories, domain))
        gc.collect()  # or a pause for the garbage of the imports lands in one timing by chance
        started = time.perf_counter()
        model = unpacked.load(is_learned)
        model.predict_each(trackers[0])
        load_seconds = time.perf_counter() - started

    predictions, replays = [], []
    hidden = {"ignore_rule_only_turns": True, "rule_only_data": model.rule_only_data}
    for tracker in trackers * _ROUNDS:
        features = model.precompute([tracker])  # the NLU pipeline's time, not the policy's
        predictions.append(_seconds(model.predict_each, tracker, features))
        replays.append(_seconds(tracker.past_states, domain, **hidden))
    return Latency(load_seconds, median(predictions), median(replays))


def _decision_points(stories: Sequence[DialogueStateTracker]) -> list[DialogueStateTracker]:
    """Return plain trackers, as a live bot has them, spread evenly over the stories' steps."""
    points = [
        (story, position)
        for story in stories
        for position, event in enumerate(story.events)
        if position and isinstance(event, ActionExecuted)
    ]
    count = min(len(points), _PREDICTIONS)
    chosen = [points[index * len(points) // count] for index in range(count)]
    return [
        DialogueStateTracker.from_events("timed", list(story.events)[:end], story.slots.values())
        for story, end in chosen
    ]


def _seconds(function: Callable[..., Any], *arguments: Any, **keywords: Any) -> float:
    started = time.perf_counter()
    function(*arguments, **keywords)
    return time.perf_counter() - started


if __name__ == "__main__":
    logging.basicConfig()
    quiet_rasa()
    model_file, story_files, result_file = map(Path, sys.argv[1:])
    write_json(result_file, asdict(time_policies(model_file, story_files)))
