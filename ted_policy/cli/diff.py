"""`ted-policy diff`: list the decisions that changed between two models."""

from __future__ import annotations

import argparse
from collections import Counter, defaultdict
from dataclasses import asdict
from pathlib import Path
from typing import Any, Iterator, Sequence

from ted_policy.cli.bot_files import existing, find_archive
from ted_policy.cli.conversation_flags import (
    SOURCES,
    add_selection_flags,
    are_conversations,
    selected_conversations,
)
from ted_policy.cli.output import add_json_flag, print_json, printable
from ted_policy.cli.steps import add_all_flag, choice, place, shortened
from ted_policy.evaluation.changes import UNKNOWN, VERDICTS, WORSE, ChangedDecision
from ted_policy.evaluation.rasa_logs import quiet_rasa

_HEADINGS = dict(
    zip(
        VERDICTS,
        (
            "Worse: was right, is wrong",
            "Better: was wrong, is right",
            "Changed, and still wrong",
            "Changed; the right action is not known",
        ),
    )
)


def add_parser(commands: Any) -> None:
    summary = "list the decisions that changed between two models"
    parser = commands.add_parser(
        "diff",
        help=summary,
        description=f"{summary.capitalize()}. Exits with status 1 if a right one became wrong.",
    )
    for name in ("old", "new"):
        parser.add_argument(
            name, metavar=name.upper(), type=Path, help="a model archive, or a folder of them"
        )
    parser.add_argument(
        "-s",
        "--stories",
        type=Path,
        default=Path("tests"),
        help=f"file or folder of test stories (default: tests), or conversations: {SOURCES}",
    )
    parser.add_argument(
        "--without-memoization", action="store_true", help="leave memoization out of both ensembles"
    )
    add_all_flag(parser)
    add_json_flag(parser)
    add_selection_flags(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    old, new = find_archive(arguments.old), find_archive(arguments.new)
    stories = existing(arguments.stories, "-s")

    quiet_rasa()
    conversations = stories if are_conversations(stories) else None
    with selected_conversations(conversations, arguments) as reader:
        from ted_policy.evaluation.model_diff import diff_models

        diff = diff_models(old, new, reader or stories, arguments.without_memoization)
    counts = Counter(change.verdict for change in diff.changes)
    if arguments.json:
        changes = [{**asdict(change), "kind": change.kind} for change in diff.changes]
        verdicts = {verdict: counts[verdict] for verdict in VERDICTS}
        header = {"old": str(old), "new": str(new), "verdicts": verdicts}
        skipped = reader.tally.skipped if reader else {}
        print_json({**header, **asdict(diff), "changes": changes, "skipped": skipped})
    else:
        print(f"{old} -> {new}, on {stories}\n")
        for title, names in diff.domain_changes.items():
            print(f"{title.replace('_', ' ').capitalize()}: {', '.join(names)}\n")
        for section in _sections(diff.changes, arguments.all):
            print(section, end="\n\n")
        tally = ", ".join(f"{counts[verdict]} {verdict}" for verdict in VERDICTS if counts[verdict])
        print(f"{len(diff.changes)} of {diff.decisions} decisions changed{tally and ': ' + tally}.")
        if counts[WORSE]:
            print(f"To see why: ted-policy explain -m {new} -s {stories}")
    return 1 if counts[WORSE] else 0


def _sections(changes: Sequence[ChangedDecision], in_full: bool) -> Iterator[str]:
    groups = defaultdict(list)
    for change in changes:
        groups[VERDICTS.index(change.verdict), change.kind].append(change)
    for (_, kind), group in sorted(groups.items()):
        # Like changes stand together, the commonest first.
        pairs = Counter(map(_pair, group))
        group.sort(key=lambda change: (-pairs[_pair(change)], _pair(change)))
        shown, more = shortened(group, in_full)
        heading = f"{_HEADINGS[group[0].verdict]} ({kind}: {len(group)})"
        yield "\n".join([heading, *map(_describe, shown)]) + more


def _pair(change: ChangedDecision) -> tuple[str, str]:
    return change.old.predicted, change.new.predicted


def _describe(change: ChangedDecision) -> str:
    return (
        f"  {printable(place(change.story, change.source, change.number, change.new))}\n"
        f"    {'recorded' if change.verdict == UNKNOWN else 'expected'} {change.new.expected}\n"
        f"    old      {choice(change.old)}\n"
        f"    new      {choice(change.new)}"
    )
