"""How the policy's cost grows: `python -m benchmarks.scale [CASES...]`.

Each size runs in a process of its own, so that its peak memory is its own. Stories go straight
to the policy: reading YAML and building trackers are Rasa's cost, and are left out.
"""

from __future__ import annotations

import argparse
import gc
import multiprocessing
import os
import random
import resource
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import Any, Callable, Iterable, Sequence

from rasa.engine.graph import ExecutionContext, GraphSchema
from rasa.engine.storage.local_model_storage import LocalModelStorage
from rasa.engine.storage.resource import Resource
from rasa.shared.core.domain import Domain
from rasa.shared.core.events import ActionExecuted, UserUttered
from rasa.shared.core.trackers import DialogueStateTracker

from ted_policy import TransformerPolicy
from ted_policy.evaluation.stories import read_stories as read_trackers
from ted_policy.features.states import LISTEN, State, Story
from ted_policy.features.text import NluFeatures
from ted_policy.features.trackers import read_stories
from ted_policy.importing import load_domain
from ted_policy.policies.learning import TrainingData, learn
from ted_policy.tables import markdown_table

ROOT = Path(__file__).resolve().parent.parent


class WordCounts(NluFeatures):
    """Stands in for CountVectorsFeaturizer, whose own cost is not the policy's."""

    def of_text(self, attribute: str, text: str) -> dict[str, float]:
        return {f"{attribute}:{word}": 0.6 for word in text.split() if " " in text}


def new_policy(folder: Path, loading: bool = False, **config: Any) -> Any:
    build = TransformerPolicy.load if loading else TransformerPolicy.create
    config = {**TransformerPolicy.get_default_config(), **config}
    return build(
        config, LocalModelStorage(folder), Resource("p"), ExecutionContext(GraphSchema({}))
    )


def trained(data: TrainingData, **config: Any) -> tuple[Any, dict[str, str]]:
    policy, before = new_policy(Path(tempfile.gettempdir()), **config), peak_megabytes()
    policy.model = learn(data, policy.settings, lambda r: policy.build_encoder(policy.settings, r))
    summary = policy.summary
    return policy, {
        "steps": f"{summary.steps:,}",
        "wrong": f"{summary.wrong_steps:,}",
        "s a pass": f"{summary.seconds_per_epoch:.2f}",
        "s in all": f"{summary.seconds:.0f}",
        "MB added": f"{peak_megabytes() - before:.0f}",
        "MB peak": f"{peak_megabytes():.0f}",
    }


def story_of(turns: Iterable[tuple[State, str]]) -> Story:
    states, labels = [State()], [LISTEN]
    for message, action in turns:
        states += [message, State(action, slots=message.slots)]
        labels += [action, LISTEN]
    return Story(tuple(states), tuple(labels))


def conversation(messages: Sequence[UserUttered], action: str) -> DialogueStateTracker:
    events = [e for m in messages for e in (ActionExecuted(LISTEN), m, ActionExecuted(action))]
    return DialogueStateTracker.from_events("user", events[:-1])


def milliseconds(function: Callable[[], Any], repeats: int = 40) -> float:
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        function()
        times.append(time.perf_counter() - started)
    return 1000 * median(times)


def peak_megabytes() -> float:
    unit = 2**20 if sys.platform == "darwin" else 2**10
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / unit


def corpus(size: str, bots: Path) -> dict[str, str]:
    """MultiWOZ; ten times the stories, each spliced from two; or stories ten times as long."""
    domain = load_domain(bots / "multiwoz" / "domain.yml")
    stories = read_stories(read_trackers(bots / "multiwoz" / "data", domain), domain)
    chance = random.Random(0)

    def joined(parts: Sequence[tuple[Story, slice]]) -> Story:
        states = [state for story, part in parts for state in story.states[part]]
        return Story(tuple(states), tuple(a for story, part in parts for a in story.labels[part]))

    def middle(story: Story) -> int:
        starts = [place for place, state in enumerate(story.states) if state.follows_message]
        return starts[len(starts) // 2]

    if size == "10x stories":
        pairs = [(one, chance.choice(stories)) for one in stories * 10]
        stories = [joined([(a, slice(middle(a))), (b, slice(middle(b), None))]) for a, b in pairs]
    elif size == "10x length":
        stories = [
            joined([(one, slice(None)), *((s, slice(1, None)) for s in chance.sample(stories, 9))])
            for one in stories
        ]
    return trained(TrainingData(stories), max_history=10, max_epochs=3)[1]


def domain_size(size: str, bots: Path) -> dict[str, str]:
    """2,000 actions, 500 intents and 200 slots: each intent branches four ways on a slot."""
    stories = []
    for number in range(2000):
        intent, branch = divmod(number, 4)
        slots = ((f"slot_{intent % 200}", tuple(float(branch == value) for value in range(5))),)
        stories.append(story_of([(State(LISTEN, f"intent_{intent}", slots=slots), f"do_{number}")]))
    policy, result = trained(TrainingData(stories))
    took = milliseconds(lambda: policy.model.decide(stories[0].states[:2]))
    return {**result, "ms a prediction": f"{took:.1f}"}


def candidates(size: str, bots: Path) -> dict[str, str]:
    """End-to-end stories of seven turns, in which nearly every bot text is different."""
    chance, words = random.Random(0), [f"w{number}" for number in range(3000)]
    texts = [" ".join(chance.sample(words, 12)) for _ in range(int(size))]
    replies = texts * max(1, 2800 // len(texts))
    turns = [(State(LISTEN, text=" ".join(text.split()[:8])), text) for text in replies]
    stories = [story_of(turns[start : start + 7]) for start in range(0, len(turns), 7)]
    nlu = WordCounts(None)
    policy, result = trained(TrainingData(stories, bot_texts=texts, nlu=nlu), max_epochs=3)
    policy._nlu = lambda precomputations: nlu
    domain = Domain.from_dict({"e2e_actions": texts})
    tracker = conversation([UserUttered(state.text) for state, _ in turns[:4]], "")
    for event, (_, text) in zip(list(tracker.events)[2::3], turns):
        event.action_text = text
    took = milliseconds(lambda: policy.predict_action_probabilities(tracker, domain))
    return {**result, "ms a prediction": f"{took:.1f}"}


def serving(size: str, bots: Path) -> dict[str, str]:
    """One long conversation with the example bot, and loading its model again and again."""
    domain = load_domain(ROOT / "example_bot" / "domain.yml")
    trackers = read_trackers(ROOT / "example_bot" / "data", domain)
    result = {}
    with tempfile.TemporaryDirectory() as name:
        new_policy(Path(name), max_epochs=2).train(trackers, domain)
        for swap in range(21):
            policy = new_policy(Path(name), loading=True)
            gc.collect()
            if swap in (1, 20):
                result[f"MB after {swap} swaps"] = f"{peak_megabytes():.0f}"
    for turns in (20, 200, 2000):
        tracker = conversation([UserUttered("", {"name": "ask_hours"})] * turns, "utter_hours")
        history = story_of([(State(LISTEN, "ask_hours"), "utter_hours")] * turns).states[-257:-1]
        network = milliseconds(lambda: policy.model.decide(history))  # noqa: B023
        replay = milliseconds(lambda: tracker.past_states(domain), 5)  # noqa: B023
        result[f"ms at turn {turns} (Rasa's replay)"] = f"{network:.1f} ({replay:.1f})"
    return result


CASES: dict[str, tuple[Callable[[str, Path], dict[str, str]], tuple[str, ...]]] = {
    "corpus": (corpus, ("1x", "10x stories", "10x length")),
    "domain": (domain_size, ("2,000 actions",)),
    "candidates": (candidates, ("50", "56128")),
    "serving": (serving, ("example bot",)),
}


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.scale", description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASES", help=", ".join(CASES))
    parser.add_argument("--bots", type=Path, default=ROOT.parent / "shared" / "bots")
    arguments = parser.parse_args(argv)
    if set(arguments.cases) - set(CASES):
        parser.error(f"the cases are {', '.join(CASES)}")
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    for name in arguments.cases or CASES:
        case, sizes = CASES[name]
        results = []
        for size in sizes:
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                results.append({name: size, **pool.apply(case, (size, arguments.bots))})
        print(markdown_table(list(results[0]), [list(r.values()) for r in results]), flush=True)
        print()
    return 0


if __name__ == "__main__":
    sys.exit(main())
