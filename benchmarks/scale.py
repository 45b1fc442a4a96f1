"""How the policy's cost grows: `python -m benchmarks.scale [CASES...]`.

Each size runs in a process of its own, so that its peak memory is its own. Stories go straight
to the policy: reading YAML and building trackers are Rasa's cost, and are left out.
"""

from __future__ import annotations

import multiprocessing
import random
import sys
import tempfile
from pathlib import Path
from typing import Any, Callable, Iterable, Sequence

from rasa.engine.graph import ExecutionContext, GraphSchema
from rasa.engine.storage.local_model_storage import LocalModelStorage
from rasa.engine.storage.resource import Resource
from rasa.shared.core.domain import Domain
from rasa.shared.core.events import ActionExecuted, UserUttered
from rasa.shared.core.trackers import DialogueStateTracker

from benchmarks.harness.common import (
    BOTS,
    EXAMPLE_BOT,
    ROOT,
    median_seconds,
    new_parser,
    parse_with_names,
    peak_megabytes,
)
from ted_policy import TransformerPolicy
from ted_policy.experiments.next_action.datasets import BagOfWords
from ted_policy.guard import Guard, StoryGraph
from ted_policy.next_action.data import TrainingData
from ted_policy.next_action.training.train import train_model
from ted_policy.rasa_io.loading import load_domain
from ted_policy.rasa_io.sessions import read_session
from ted_policy.rasa_io.stories import read_stories
from ted_policy.rasa_io.testing_stories import read_test_stories as read_trackers
from ted_policy.stories.states import LISTEN, State, Story
from ted_policy.support.wording import markdown_table


def new_policy(**config: Any) -> Any:
    storage = LocalModelStorage(Path(tempfile.gettempdir()))  # nothing is written
    config = {**TransformerPolicy.get_default_config(), **config}
    return TransformerPolicy.create(
        config, storage, Resource("p"), ExecutionContext(GraphSchema({}))
    )


def trained(data: TrainingData, **config: Any) -> tuple[Any, dict[str, str]]:
    policy, before = new_policy(**config), peak_megabytes()
    policy.model = train_model(
        data, policy.settings, lambda r: policy.build_encoder(policy.settings, r)
    )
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
    return 1000 * median_seconds(function, repeats)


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
    # Spliced stories repeat their halves, and would be taken for written ones.
    return trained(TrainingData(stories), data_kind="corpus", max_history=10, max_epochs=3)[1]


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


def story_graph(size: str, bots: Path) -> dict[str, str]:
    """Builds the graph and asks it about every step, of a tree of questions or of one slot."""
    number, shape = size.split()
    count = int(number)
    make = _leaf_story if shape == "leaves" else _value_story
    stories = [make(index, count) for index in range(count)]

    def replay(guard: Guard, states: Sequence[State]) -> None:
        for position in guard.follow(states):
            guard.decide(position)

    def analyse() -> None:
        guard = Guard(StoryGraph(stories))
        for story in stories:
            replay(guard, story.states)

    # After another story, so that it is not followed word for word.
    guard, states = Guard(StoryGraph(stories)), (*stories[0].states, *stories[-1].states[1:])
    off_story = milliseconds(lambda: replay(guard, states), 1)
    return {
        "steps": f"{sum(len(story.states) for story in stories):,}",
        "s to analyse": f"{median_seconds(analyse, 3):.2f}",
        "ms a new step": f"{off_story / len(states):.1f}",
    }


def _leaf_story(leaf: int, leaves: int) -> Story:
    path = f"{leaves + leaf:b}"
    intents = ["start", *("affirm" if bit == "1" else "deny" for bit in path[1:])]
    return story_of((State(LISTEN, i), f"utter_{path[: n + 1]}") for n, i in enumerate(intents))


def _value_story(value: int, values: int) -> Story:
    slots = (("choice", tuple(float(value == other) for other in range(values))),)
    answer = State(LISTEN, "inform", slots=slots)
    return story_of([(State(LISTEN, "start"), "utter_ask"), (answer, f"utter_{value}")])


def candidates(size: str, bots: Path) -> dict[str, str]:
    """End-to-end stories of seven turns, in which nearly every bot text is different."""
    chance, words = random.Random(0), [f"w{number}" for number in range(3000)]
    texts = [" ".join(chance.sample(words, 12)) for _ in range(int(size))]
    replies = texts * max(1, 2800 // len(texts))
    turns = [(State(LISTEN, text=" ".join(text.split()[:8])), text) for text in replies]
    stories = [story_of(turns[start : start + 7]) for start in range(0, len(turns), 7)]
    nlu = BagOfWords()  # CountVectorsFeaturizer's own cost is not the policy's
    policy, result = trained(TrainingData(stories, bot_texts=texts, nlu=nlu), max_epochs=3)
    policy._nlu = lambda precomputations: nlu
    domain = Domain.from_dict({"e2e_actions": texts})
    tracker = conversation([UserUttered(state.text) for state, _ in turns[:4]], "")
    for event, (_, text) in zip(list(tracker.events)[2::3], turns):
        event.action_text = text
    took = milliseconds(lambda: policy.predict_action_probabilities(tracker, domain))
    return {**result, "ms a prediction": f"{took:.1f}"}


def long_conversation(size: str, bots: Path) -> dict[str, str]:
    """One long conversation with the example bot."""
    domain = load_domain(ROOT / EXAMPLE_BOT / "domain.yml")
    stories = read_stories(read_trackers(ROOT / EXAMPLE_BOT / "data", domain), domain)
    policy, _ = trained(TrainingData(stories), max_epochs=2)
    tracker = conversation([UserUttered("", {"name": "ask_hours"})] * int(size), "utter_hours")
    history = read_session(tracker, domain)
    timings = {
        "ms in the policy": lambda: policy.model.decide(history),
        "ms in Rasa's replay": lambda: tracker.past_states(domain, ignore_rule_only_turns=True),
        "ms a prediction": lambda: policy.predict_action_probabilities(tracker, domain),
    }
    return {name: f"{milliseconds(function):.1f}" for name, function in timings.items()}


CASES: dict[str, tuple[Callable[[str, Path], dict[str, str]], tuple[str, ...]]] = {
    "corpus": (corpus, ("1x", "10x stories", "10x length")),
    "domain": (domain_size, ("2,000 actions",)),
    "graph": (story_graph, ("512 leaves", "2048 leaves", "250 values", "1000 values")),
    "candidates": (candidates, ("50", "56128")),
    "turns": (long_conversation, ("20", "200", "2000")),
}


def main(argv: Sequence[str] | None = None) -> int:
    parser = new_parser("scale", __doc__)
    parser.add_argument("--bots", type=Path, default=BOTS)
    arguments = parse_with_names(parser, CASES, argv)
    for name in arguments.names:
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
