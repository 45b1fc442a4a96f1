"""Trains bots on ten happy-path stories, and plays users who need the conversation repaired."""

from __future__ import annotations

from itertools import count
from pathlib import Path
from typing import Any, Sequence

from benchmarks.harness import report, runs
from benchmarks.harness.common import ROOT, new_parser
from benchmarks.scripted.__main__ import SOURCES
from benchmarks.scripted.program import Program, Turn
from benchmarks.scripted.project import draw
from benchmarks.scripted.repair_bots import FAQS, REPAIR, TASKS, new_bot
from ted_policy.cli.flags import at_least

STORIES = 10
POLICIES = {
    "ours": [{"name": "RulePolicy"}, {"name": "ted_policy.TransformerPolicy", "repair": REPAIR}],
    "stock": [  # as `rasa init` writes them
        {"name": "MemoizationPolicy"},
        {"name": "RulePolicy"},
        {"name": "TEDPolicy", "max_history": 5, "epochs": 100, "constrain_similarities": True},
    ],
}


def measure(bot: str, policy: str, seed: int, conversations: int, out: Path) -> dict[str, Any]:
    from benchmarks.scripted.playing import train_and_play

    stories = covering_stories(new_bot(bot, TASKS[bot], False), seed)
    unruly = new_bot(bot, TASKS[bot], True)
    played = draw(unruly, conversations, f"new {seed}")
    result = train_and_play(unruly, stories, played, POLICIES[policy], f"{bot}, seed {seed}")
    return {**result, "bot": bot, "policy": policy}


def covering_stories(bot: type[Program], seed: int) -> list[list[Turn]]:
    """Return the first draw that has each task, each courtesy and FAQ, and a refusal."""
    others = "greet", "thank", "bye", "declined", *FAQS
    wanted = {*bot.custom_actions, *(f"utter_{name}" for name in others)}
    draws = (draw(bot, STORIES, f"stories {seed} {attempt}") for attempt in count())
    return next(
        stories
        for stories in draws
        if wanted <= {act.name for turns in stories for turn in turns for act in turn.acts}
    )


def main(argv: Sequence[str] | None = None) -> None:
    parser = new_parser("scripted.repair", __doc__)
    add = parser.add_argument
    add("--policies", nargs="+", choices=POLICIES, default=list(POLICIES))
    add("--seeds", nargs="+", type=int, default=[2], help="seed 1 was used in development")
    add("--conversations", type=at_least(1), default=100, help="new ones for each training")
    add("--show", nargs="?", type=int, const=8, metavar="TURNS", help="print each failure")
    add("--out", type=Path, default=ROOT / "runs" / "bench", help="where results are kept")
    arguments = parser.parse_args(argv)

    sources = [*SOURCES, Path(__file__), Path(__file__).with_name("repair_bots.py")]
    jobs = [
        runs.Job(
            "benchmarks.scripted.repair",
            {"bot": bot, "policy": policy, "seed": seed, "conversations": arguments.conversations},
            sources,
        )
        for policy in arguments.policies
        for bot in TASKS
        for seed in arguments.seeds
    ]
    results = {"ours": runs.measure(jobs, arguments.out.resolve())}
    if arguments.show:
        report.print_failures(results, arguments.show)
    print(report.table(results, ["bot", "policy"], "played", {}))


if __name__ == "__main__":
    main()
