"""`evaluate --alone` beside `rasa test core`, on one model: `python -m benchmarks.scoring`.

Starting Python and loading the model are left out. Reading the test stories is timed apart.
"""

from __future__ import annotations

import asyncio
import os
import sys
from typing import Sequence

from rasa.core.agent import Agent
from rasa.core.test import test as rasa_test
from rasa.shared.importers.rasa import RasaFileImporter

from benchmarks.harness.common import add_folders, new_parser, timed
from benchmarks.harness.trained import OURS, Run, TrainedRuns
from ted_policy.rasa_io.archives import load_model
from ted_policy.rasa_io.output import quiet_rasa
from ted_policy.rasa_io.testing_stories import read_test_stories
from ted_policy.support.wording import markdown_table
from ted_policy.tools.evaluate.scoring import score
from ted_policy.tools.replay import replay_stories


def main(argv: Sequence[str] | None = None) -> int:
    parser = new_parser("scoring", __doc__)
    add_folders(parser)
    arguments = parser.parse_args(argv)
    os.environ["RASA_MAX_CACHE_SIZE"] = "0"
    quiet_rasa()
    store, run = TrainedRuns(arguments.out, arguments.bots), Run("multiwoz", OURS, seed=0)
    store.train(run, timed=False)
    bot = run.folder(store.bots)
    agent, model = Agent.load(store.archive(run)), load_model(store.archive(run)).alone()

    testing = rasa_test(str(bot / "tests"), agent, disable_plotting=True, errors=False)
    theirs, rasa_seconds = timed(lambda: asyncio.run(testing))
    importer = RasaFileImporter(None, str(bot / "domain.yml"), [str(bot / "tests")])
    _, rasa_reading = timed(importer.get_conversation_tests)
    stories, reading = timed(lambda: read_test_stories(bot / "tests", model.domain))
    ours, scoring = timed(lambda: score(replay_stories(model, stories)))

    seconds = {
        "scoring": (rasa_seconds - rasa_reading, scoring),
        "reading and scoring": (rasa_seconds, reading + scoring),
    }
    rows = [[name, f"{a:.2f} s", f"{b:.2f} s", f"{a / b:.0f}x"] for name, (a, b) in seconds.items()]
    rows.append(["accuracy", f"{theirs['accuracy']:.4f}", f"{ours.accuracy:.4f}", ""])
    print(markdown_table(["", "rasa test core", "ted-policy evaluate", "Ratio"], rows))
    return 0


if __name__ == "__main__":
    sys.exit(main())
