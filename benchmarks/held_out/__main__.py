"""Cross-validates by story on public bots, with RulePolicy beside the policy.

Each held-out turn counts under its first bad step, and the story's own action then joins the
history. A fallback is needless if the turn's intent and the wanted action both occur in training.
"""

from __future__ import annotations

from pathlib import Path
from typing import Sequence

from benchmarks.harness import report, runs
from benchmarks.harness.common import ROOT
from benchmarks.held_out.locations import bot_files
from ted_policy.cli.flags import at_least

DEVELOPMENT = ("redp", "sara", "helpdesk-assistant", "admissions-vi", "multiwoz")
HELD_OUT = ("financial-demo", "perfectfit-checkpoints", "tais-pt", "courier-zh")
HALF_OF = {**dict.fromkeys(DEVELOPMENT, "development"), **dict.fromkeys(HELD_OUT, "held-out")}
SKIPPED = {"e2ebot": "its stories are end-to-end, which `rasa train core` refuses"}
MOST_STORIES = {"multiwoz": 30}  # replayed in a fold
SOURCES = [Path(__file__).with_name(f"{name}.py") for name in ("folds", "replay")]


def main(argv: Sequence[str] | None = None) -> None:
    parser = runs.new_parser("held_out", __doc__)
    add = parser.add_argument
    add("--bots", type=Path, default=ROOT.parent / "shared" / "bots", help="their folder")
    add("--folds", type=at_least(1), default=3, help="default: %(default)s")
    add("--fold", nargs="+", type=at_least(1), help="only these, counted from 1")
    add("--seeds", nargs="+", type=int, default=[1], help="of the folds and of the policy")
    add("--stories", type=at_least(1), help=f"most replayed in a fold; default: {MOST_STORIES}")
    add("--paths", type=at_least(1), default=3, help="most replayed through one story")
    arguments = parser.parse_args(argv)
    folds = arguments.fold or range(1, arguments.folds + 1)
    if arguments.folds < max(2, *folds):
        parser.error("--folds must be at least 2, and no less than any --fold")
    folders = [arguments.bots.resolve() / b for b in runs.chosen_bots(parser, arguments, HALF_OF)]
    for file in (file for folder in folders for file in bot_files(folder) if not file.exists()):
        parser.error(f"{file} does not exist; --bots names the folder of bots")

    jobs = [
        runs.Job(
            "benchmarks.held_out.replay",
            {
                "folder": str(folder),
                "folds": arguments.folds,
                "fold": fold,
                "seed": seed,
                "most_stories": arguments.stories or MOST_STORIES.get(folder.name),
                "most_paths": arguments.paths,
            },
            [*SOURCES, *bot_files(folder)],
        )
        for folder in folders
        for seed in arguments.seeds
        for fold in folds
    ]
    results = runs.measure_policies(jobs, arguments)
    if arguments.show:
        report.print_failures(results, arguments.show)
    print(report.table(results, ["bot"], "turns", {"stories": lambda counts: counts["stories"]}))
    if not arguments.names:
        for bot, reason in SKIPPED.items():
            print(f"\n{bot} is skipped: {reason}.")


if __name__ == "__main__":
    main()
