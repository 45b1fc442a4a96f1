"""FastImporter beside Rasa's importer: `python -m benchmarks.importer`.

Exits with 1 if the two read any bot differently.
"""

from __future__ import annotations

import re
import sys
import tempfile
import time
import warnings
from pathlib import Path
from typing import Any, NamedTuple

from rasa.shared.core.domain import Domain
from rasa.shared.core.training_data.structures import StoryGraph
from rasa.shared.importers.rasa import RasaFileImporter
from rasa.shared.nlu.training_data.training_data import TrainingData

from benchmarks.harness.common import BOTS, new_parser
from ted_policy.importing.importer import FastImporter
from ted_policy.rasa_io.training import TrainingJob, train_bot
from ted_policy.support.wording import markdown_table


class Reading(NamedTuple):
    domain: Domain
    nlu: TrainingData
    stories: StoryGraph
    tests: StoryGraph

    def comparable(self) -> dict[str, Any]:
        """All of it, without the ids and times that differ on every run.

        A value is kept as its `repr`, which tells 1 from 1.0 and True, and sees the order of keys.
        """
        nlu = self.nlu
        return {
            "domain": repr([self.domain.as_dict(), self.domain.intent_properties]),
            "stories": _steps(self.stories),
            "tests": _steps(self.tests),
            "examples": [repr(example.data) for example in nlu.training_examples],
            "tables": repr([nlu.entity_synonyms, nlu.regex_features, nlu.lookup_tables]),
            "responses": repr(nlu.responses),
        }


def read_bot(kind: type[RasaFileImporter], bot: Path) -> Reading:
    domain = bot / "domain" if (bot / "domain").is_dir() else bot / "domain.yml"
    importer = kind(None, str(domain), [str(bot / "data"), str(bot / "tests")])
    return Reading(
        importer.get_domain(),
        importer.get_nlu_data(),
        importer.get_stories(),
        importer.get_conversation_tests(),
    )


def _steps(graph: StoryGraph) -> list[str]:
    described = []
    for step in graph.story_steps:
        fields = {
            **vars(step),
            "id": None,
            "events": [{**event.as_dict(), "timestamp": None} for event in step.events],
            "start_checkpoints": [vars(checkpoint) for checkpoint in step.start_checkpoints],
            "end_checkpoints": [vars(checkpoint) for checkpoint in step.end_checkpoints],
        }
        described.append(f"{type(step).__name__} {fields!r}")
    # The checkpoints that Rasa adds to break a cycle have random names.
    numbers: dict[str, int] = {}
    return [
        re.sub(r"GENR_CYCL_\w+", lambda name: str(numbers.setdefault(name[0], len(numbers))), text)
        for text in described
    ]


def _timed_read(kind: type[RasaFileImporter], bot: Path) -> tuple[float, dict[str, Any]]:
    start = time.perf_counter()
    reading = read_bot(kind, bot)
    return time.perf_counter() - start, reading.comparable()


def compare_reading(bots: list[Path]) -> bool:
    rows, all_equal = [], True
    for bot in bots:
        kinds = (RasaFileImporter, FastImporter)
        seconds, (stock, ours) = zip(*[_timed_read(kind, bot) for kind in kinds])
        is_equal = stock == ours
        all_equal &= is_equal
        rows.append([bot.name, *(f"{s:.2f} s" for s in seconds), "yes" if is_equal else "NO"])
    print(markdown_table(["Reading", "Rasa", "Ours", "Equal"], rows), flush=True)
    return all_equal


def compare_training(bot: Path, policy: str) -> None:
    """`rasa train core --augmentation 0` with all caches off, as a first training would be."""
    costs = {}
    for importer in ("RasaFileImporter", "ted_policy.FastImporter"):
        config = {
            "importers": [{"name": importer}],
            "policies": [{"name": policy, "max_history": 10}],
        }
        job = TrainingJob(bot, bot / "domain.yml", bot / "data", config, augmentation=0)
        with tempfile.TemporaryDirectory() as folder:
            costs[importer] = train_bot(job, Path(folder) / "model.tar.gz", importer)
    class_name = policy.rpartition(".")[2]
    rows = [
        [name, f"{cost.command_seconds:.1f} s", f"{cost.component_seconds[class_name]:.1f} s"]
        for name, cost in costs.items()
    ]
    print("\n" + markdown_table([f"Training {bot.name}", "Whole command", policy], rows))
    stock, ours = (cost.command_seconds for cost in costs.values())
    print(f"\n{stock / ours:.2f}x faster.")


def main() -> int:
    parser = new_parser("importer", __doc__)
    parser.add_argument("--bots", type=Path, default=BOTS, help="a folder of Rasa projects")
    parser.add_argument("--only", choices=["reading", "training"], help="run one of the two parts")
    parser.add_argument("--train", default="multiwoz", metavar="BOT", help="the bot to train")
    parser.add_argument("--policy", default="ted_policy.TransformerPolicy")
    arguments = parser.parse_args()
    if not arguments.bots.is_dir():
        parser.error(f"{arguments.bots} is not a folder of bots; give one with --bots")
    warnings.simplefilter("ignore")  # about the bots' data, three times over
    all_equal = True
    if arguments.only != "training":
        all_equal = compare_reading(sorted(data.parent for data in arguments.bots.glob("*/data")))
    if arguments.only != "reading":
        compare_training(arguments.bots.resolve() / arguments.train, arguments.policy)
    return 0 if all_equal else 1


if __name__ == "__main__":
    sys.exit(main())
