"""Trains bots on stories drawn from a random user, and plays new conversations with that user.

A conversation is right if all its turns are, and otherwise counts under its first bad turn. A
fallback is needless if the turn's intent and the wanted action both occur in training. "Unseen"
conversations use an intent or action that no story or rule has, so no policy can get them right.
"""

from __future__ import annotations

import inspect
from pathlib import Path
from typing import Sequence

from benchmarks.harness import report, runs
from benchmarks.scripted.bots import BOTS, HALF_OF
from ted_policy.cli.flags import at_least

SOURCES = [Path(__file__).with_name(f"{name}.py") for name in ("program", "project", "playing")]


def main(argv: Sequence[str] | None = None) -> None:
    parser = runs.new_parser("scripted", __doc__)
    add = parser.add_argument
    add("--sizes", nargs="+", type=at_least(1), default=[10, 30, 100], help="numbers of stories")
    add("--seeds", nargs="+", type=int, help="default: 1 and 2, but only 1 from 100 stories up")
    add("--conversations", type=at_least(1), default=100, help="new ones for each training")
    arguments = parser.parse_args(argv)

    jobs = [
        runs.Job(
            "benchmarks.scripted.playing",
            {
                "bot": bot,
                "stories": size,
                "seed": seed,
                "conversations": arguments.conversations,
            },
            [*SOURCES, Path(inspect.getfile(BOTS[bot]))],
        )
        for bot in runs.chosen_bots(parser, arguments, HALF_OF)
        for size in arguments.sizes
        for seed in arguments.seeds or ([1, 2] if size < 100 else [1])
    ]
    results = runs.measure_policies(jobs, arguments)
    if arguments.show:
        report.print_failures(results, arguments.show)
    extras = {
        "unseen": lambda counts: counts["unseen"],
        "right of rest": lambda counts: report.share(counts["seen and right"], counts["seen"]),
    }
    print(report.table(results, ["bot", "stories"], "played", extras))


if __name__ == "__main__":
    main()
