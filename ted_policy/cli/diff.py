"""`ted-policy diff`: list the decisions that changed between two models."""

from __future__ import annotations

import argparse
from collections import Counter, defaultdict
from dataclasses import asdict
from pathlib import Path
from typing import Any, Iterator, Sequence

from ted_policy.cli.flags import (
    SOURCES,
    add_bot_flags,
    add_command,
    add_selection_flags,
    are_conversations,
    existing,
    find_archive,
    read_bot_if_there,
    selected_conversations,
)
from ted_policy.cli.output import (
    add_all_flag,
    add_json_flag,
    choice,
    place,
    print_json,
    printable,
    shortened,
)
from ted_policy.errors import InputError
from ted_policy.rasa_io.findings import ERROR
from ted_policy.rasa_io.output import quiet_rasa
from ted_policy.support.wording import counted
from ted_policy.tools.evaluate.changes import UNKNOWN, VERDICTS, WORSE, ChangedDecision
from ted_policy.tools.testing.cases import CaseResult
from ted_policy.tools.testing.writing import failure_lines

FAIL_ON = ("worse", "worse-in-training", "change")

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
    parser = add_command(
        commands, "diff", summary, "Exits with status 1 if a right one became wrong."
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
    parser.add_argument(
        "--fail-on",
        choices=FAIL_ON,
        default=FAIL_ON[0],
        help="what gives the exit status 1: a worse step of the tests (default), a worse step of "
        "the training stories too, or any change at all",
    )
    parser.add_argument(
        "--skip-training", action="store_true", help="do not replay the training stories"
    )
    add_all_flag(parser)
    add_json_flag(parser)
    add_bot_flags(parser, "the bot's files, which are read if they are there", several="")
    add_selection_flags(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    old, new = find_archive(arguments.old), find_archive(arguments.new)
    stories = existing(arguments.stories, "-s")

    quiet_rasa()
    bot = None if arguments.skip_training else read_bot_if_there(arguments)
    data = arguments.data[0] if arguments.data else Path("data")
    training = data if bot and bot.stories else None
    if arguments.fail_on == "worse-in-training" and not training:
        raise InputError(f"--fail-on {arguments.fail_on}: there are no training stories to replay.")
    if data.resolve() == stories.resolve():
        training = None
    conversations = stories if are_conversations(stories) else None
    with selected_conversations(conversations, arguments) as reader:
        from ted_policy.tools.check.linter import find_all
        from ted_policy.tools.evaluate.model_diff import diff_models

        diff = diff_models(old, new, reader or stories, arguments.without_memoization, training)
    errors = [finding for finding in find_all(bot) if finding.severity == ERROR] if bot else []
    counts, in_training = _counts(diff.changes), _counts(diff.training_changes)
    if arguments.json:
        print_json(
            {
                **{"old": str(old), "new": str(new), "verdicts": counts, **asdict(diff)},
                "changes": _documents(diff.changes),
                "training_verdicts": in_training,
                "training_changes": _documents(diff.training_changes),
                "case_changes": [
                    {"verdict": v, **result.to_json()} for v, result in diff.case_changes
                ],
                "findings": [finding.to_json() for finding in errors],
                "skipped": reader.tally.skipped if reader else {},
            }
        )
    else:
        print(f"{old} -> {new}, on {stories}\n")
        for title, names in diff.domain_changes.items():
            print(f"{title.replace('_', ' ').capitalize()}: {', '.join(names)}\n")
        _print_changes(diff.changes, diff.decisions, f"-m {new} -s {stories}", arguments.all)
        if diff.test_cases:
            _print_cases(diff.case_changes, diff.test_cases, arguments.all)
        if training:
            print(f"\nOn the training stories in {training}\n")
            flags = f"-m {new} -s {training}"
            _print_changes(diff.training_changes, diff.training_decisions, flags, arguments.all)
        if errors:
            shown, more = shortened(errors, arguments.all)
            lines = [printable(finding.describe()) for finding in shown]
            print("\nErrors that `ted-policy check` finds in the files")
            print("\n".join(lines) + more)
    is_worse = counts[WORSE] or any(case.verdict == WORSE for case in diff.case_changes)
    fails = {
        "worse": is_worse,
        "worse-in-training": is_worse or in_training[WORSE],
        "change": diff.changes or diff.training_changes or diff.case_changes,
    }
    return 1 if fails[arguments.fail_on] else 0


def _counts(changes: Sequence[ChangedDecision]) -> dict[str, int]:
    counts = Counter(change.verdict for change in changes)
    return {verdict: counts[verdict] for verdict in VERDICTS}


def _documents(changes: Sequence[ChangedDecision]) -> list[dict[str, Any]]:
    return [{**asdict(change), "kind": change.kind} for change in changes]


def _print_changes(
    changes: Sequence[ChangedDecision], decisions: int, explain_flags: str, in_full: bool
) -> None:
    for section in _sections(changes, in_full):
        print(section, end="\n\n")
    counts = _counts(changes)
    tally = ", ".join(f"{count} {verdict}" for verdict, count in counts.items() if count)
    print(f"{len(changes)} of {decisions} decisions changed{tally and ': ' + tally}.")
    if counts[WORSE]:
        print(f"To see why: ted-policy explain {explain_flags}")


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
    where = place(change.story, change.place or change.source, change.number, change.new)
    return (
        f"  {printable(where)}\n"
        f"    {'recorded' if change.verdict == UNKNOWN else 'expected'} {change.new.expected}\n"
        f"    old      {choice(change.old)}\n"
        f"    new      {choice(change.new)}"
    )


def _print_cases(changes: Sequence[tuple[str, CaseResult]], total: int, in_full: bool) -> None:
    shown, more = shortened(changes, in_full)
    for _, result in shown:
        passes = [f"{result.place}: '{result.name}' now passes"]
        print("", *map(printable, failure_lines(result) if result.failure else passes), sep="\n")
    print(f"{more}\n{len(changes)} of {counted(total, 'test case')} changed.")
