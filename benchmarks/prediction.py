"""Times one prediction beside Rasa's TEDPolicy, on the stories and off them.

Each conversation is two stories in a row, so the first is followed word for word, and the ranker
and the network decide the second. Stock trains for one epoch, which does not alter its speed.
"""

from __future__ import annotations

import tempfile
import time
from copy import copy
from pathlib import Path
from random import Random
from statistics import median
from typing import Iterator, Sequence

from rasa.core.policies.policy import Policy
from rasa.shared.core.domain import Domain
from rasa.shared.core.events import ActionExecuted
from rasa.shared.core.trackers import DialogueStateTracker
from rasa.shared.core.training_data.structures import StoryStep
from rasa.shared.importers.importer import TrainingDataImporter

from benchmarks.harness.common import add_folders, new_parser
from benchmarks.harness.training import write_archive
from benchmarks.held_out.locations import bot_files
from benchmarks.scripted.bots import BOTS
from benchmarks.scripted.playing import story_blocks
from benchmarks.scripted.project import draw
from ted_policy.rasa_io.archives import is_learned, load_model
from ted_policy.rasa_io.output import quiet_rasa
from ted_policy.support.wording import markdown_table

POLICIES = [
    {"name": "RulePolicy", "check_for_contradictions": False},
    {"name": "ted_policy.TransformerPolicy"},
    {"name": "TEDPolicy", "epochs": 1, "max_history": 10},
]
CONVERSATIONS = 40
SESSION_EVENTS, TIMED_STEPS = (100, 10_000), 40


def histories(stories: Sequence[DialogueStateTracker], domain: Domain) -> Iterator:
    """Yield a tracker before each action, as a live conversation would have it."""
    random = Random(0)
    for _ in range(CONVERSATIONS):
        first, second = random.sample(list(stories), 2)
        events = [*first.events, *list(second.events)[1:]]
        for end, event in enumerate(events):
            if end and isinstance(event, ActionExecuted):
                yield DialogueStateTracker.from_events("user", events[:end], domain.slots)


def timed(
    policy: Policy, trackers: Sequence[DialogueStateTracker], domain: Domain
) -> Iterator[tuple[float, str | None]]:
    """Yield the seconds that each prediction takes, and the reason that our policy gives."""
    for tracker in trackers:
        started = time.perf_counter()
        prediction = policy.predict_action_probabilities(tracker, domain)
        yield time.perf_counter() - started, (prediction.action_metadata or {}).get("reason")


def late_in_a_session(
    policy: Policy, stories: Sequence[DialogueStateTracker], domain: Domain, length: int
) -> float:
    """Return the median seconds of a prediction once a session of stories has `length` events."""
    random, tracker = Random(0), DialogueStateTracker(f"of {length}", domain.slots)
    tracker.update(stories[0].events[0])
    seconds: list[float] = []
    while len(seconds) < TIMED_STEPS:
        for event in list(random.choice(stories).events)[1:]:
            if isinstance(event, ActionExecuted) and len(tracker.events) >= length:
                seconds += [taken for taken, _ in timed(policy, [tracker], domain)]
            tracker.update(copy(event))
    return median(seconds[:TIMED_STEPS])


def measure(name: str, domain: Domain, blocks: Sequence[StoryStep]) -> Iterator[list[str]]:
    with tempfile.TemporaryDirectory() as folder:
        archive = Path(folder, "model.tar.gz")
        trackers = write_archive(domain, blocks, POLICIES, archive)
        model = load_model(archive, is_learned)
    stories = [tracker for tracker in trackers if not tracker.is_rule_tracker]
    steps = list(histories(stories, model.domain))
    ours, theirs = ([*timed(loaded.policy, steps, model.domain)] for loaded in model.policies)
    for reason in ("word_for_word", "ranked"):
        chosen = [at for at, (_, why) in enumerate(ours) if why == reason]
        own, stock = (median(times[at][0] for at in chosen) for times in (ours, theirs))
        yield [name, reason, str(len(chosen)), *_cells(stock, own)]
    for length in SESSION_EVENTS:
        own, stock = (
            late_in_a_session(each.policy, stories, model.domain, length) for each in model.policies
        )
        yield [name, f"after {length:,} events", str(TIMED_STEPS), *_cells(stock, own)]


def _cells(stock: float, own: float) -> list[str]:
    return [f"{stock * 1000:.2f} ms", f"{own * 1000:.2f} ms", f"{stock / own:.1f}x"]


def main() -> None:
    parser = new_parser("prediction", __doc__)
    add_folders(parser)
    domain_file, data = bot_files(parser.parse_args().bots / "sara")
    quiet_rasa()
    sara = TrainingDataImporter.load_from_dict({}, None, str(domain_file), [str(data)])
    shop = BOTS["shop"]
    rows = [*measure("sara", sara.get_domain(), sara.get_stories().story_steps)]
    rows += measure("2,000 stories", *story_blocks(shop, draw(shop, 2000, "stories")))
    print(markdown_table(["Bot", "Decided", "Steps", "Stock", "Ours", "Ratio"], rows))


if __name__ == "__main__":
    main()
