"""`ted-policy convert`: a corpus or an old Markdown bot to a Rasa project."""

from __future__ import annotations

import argparse
import shlex
from collections import Counter, defaultdict
from typing import Any

from ted_policy.cli.output import add_json_flag, print_json
from ted_policy.errors import InputError
from ted_policy.support.wording import text_table

_FORMATS = ("redp", "markdown", "multiwoz", "dstc2", "babi", "m2m", "star")
_FORMATS_OF_OPTION = {
    "db": ("multiwoz",),
    "user_text": ("dstc2",),
    "task": ("babi", "star"),
    **dict.fromkeys(("schemas", "happy_ids"), ("star",)),
    **dict.fromkeys(("bot", "as_training", "as_tests", "leave_out"), ("markdown",)),
}
_TESTS = "tests/test_stories.yml"
_MAX_LINES = 20
_MAX_NAMES = 8  # of the files that are left out for one reason


def add_parser(commands: Any) -> None:
    parser = commands.add_parser(
        "convert",
        help="turn a corpus or an old Markdown bot into a Rasa project",
        description="Turn a dialogue corpus, or a Rasa 0.x/1.x bot, into a Rasa 3 project.",
    )
    parser.add_argument("format", choices=_FORMATS)
    parser.add_argument("source", metavar="SOURCE", help="a file, folder, zip or tar archive")
    parser.add_argument("--out", required=True, metavar="DIR", help="the project's folder")
    parser.add_argument(
        "--mode",
        choices=("modular", "e2e"),
        help="intents and actions, or text (default: modular where the source has acts)",
    )
    parser.add_argument("--force", action="store_true", help="replace all that DIR holds")
    add_json_flag(parser)

    splits = parser.add_argument_group("other splits than the official ones")
    splits.add_argument("--train-split", metavar="SPLIT", help="train on this split, such as dev")
    splits.add_argument(
        "--test-fraction",
        type=float,
        metavar="F",
        help="pool all dialogues, test on this share of them and train on the rest",
    )
    splits.add_argument("--seed", type=int, default=0, help="for --test-fraction (default: 0)")

    own = parser.add_argument_group("for one format")
    own.add_argument("--db", metavar="DIR", help="multiwoz: the databases, if not in SOURCE")
    own.add_argument(
        "--user-text",
        choices=("transcript", "asr"),
        help="dstc2: transcripts (default), or the recogniser's best hypothesis",
    )
    own.add_argument(
        "--task",
        help="babi: the task's number, if SOURCE has several; star: a task's name (default: all)",
    )
    own.add_argument(
        "--schemas", metavar="PATH", help="star: train on these schemas, and test on all dialogues"
    )
    own.add_argument(
        "--happy-ids", metavar="FILE", help="star: a JSON list of the happy dialogues to use"
    )

    files = parser.add_argument_group(
        "for markdown",
        "PATH is a file or folder in SOURCE, and may hold *. Repeat a flag for more.",
    )
    files.add_argument("--bot", metavar="FOLDER", help="the bot to convert, if SOURCE has several")
    for flag, effect in {
        "--as-training": "train on these files",
        "--as-tests": "test on these files",
        "--leave-out": "do not read these files",
    }.items():
        files.add_argument(flag, action="append", metavar="PATH", help=effect)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    from ted_policy.corpora import convert

    options = {name: getattr(arguments, name) for name in _FORMATS_OF_OPTION}
    options = {name: value for name, value in options.items() if value is not None}
    for name in options:
        if arguments.format not in _FORMATS_OF_OPTION[name]:
            formats = " and ".join(_FORMATS_OF_OPTION[name])
            raise InputError(f"--{name.replace('_', '-')} is for {formats} only.")
    if arguments.format == "babi" and "task" in options:
        try:
            options["task"] = int(options["task"])
        except ValueError:
            raise InputError(f"--task is a number for babi, not '{options['task']}'.") from None
    summary = convert(
        arguments.format,
        arguments.source,
        arguments.out,
        arguments.mode,
        force=arguments.force,
        train_split=arguments.train_split,
        test_fraction=arguments.test_fraction,
        seed=arguments.seed,
        **options,
    )
    summary["commands"] = [
        f"cd {shlex.quote(arguments.out)}",
        "rasa train --augmentation 0",
        f"rasa test core --stories {'tests' if _TESTS in summary['story_files'] else 'data'}",
    ]
    if arguments.json:
        print_json(summary)
    else:
        # A broken file name or id must not fail a conversion that is already written.
        print(_report(summary, arguments.out).encode(errors="replace").decode())
    return 0


def _report(summary: dict[str, Any], out: str) -> str:
    files = summary["story_files"]
    rows = [
        [
            split,
            *(f"{count:,}" for tally in counts.values() for count in tally.values()),
            ", ".join(name for name in files if files[name] == split),
        ]
        for split, counts in summary["splits"].items()
    ]
    header = ["split", "dialogues", "written", "skipped", "turns", "written", "skipped", "file"]
    parts = [f"Wrote {out} ({summary['format']}, {summary['mode']}).", text_table(header, rows)]
    if summary["files"]:
        parts += _file_lists(summary["files"])
    for title, counts in {
        "Dialogues skipped": Counter(item["reason"] for item in summary["skipped"]),
        "Substitutions": summary["substitutions"],
        "Notes": summary["notes"],
    }.items():
        lines = [f"{count:>7,}  {what}" for what, count in counts.items()]
        if len(lines) > _MAX_LINES:
            lines[_MAX_LINES:] = [f"{'':7}  and {len(lines) - _MAX_LINES} more; --json lists all"]
        if lines:
            parts.append("\n".join([f"{title}:", *lines]))
    if _TESTS not in files:
        parts.append("There is no test split. --test-fraction 0.2 would hold some stories out.")
    elif files[_TESTS] != "test":
        parts.append(f"There is no test split, so {_TESTS} repeats the dev split.")
    if summary["warnings"]:
        parts.append("\n  ".join(["Warnings:", *summary["warnings"]]))
    parts.append("\n  ".join(["Next:", *summary["commands"]]))
    return "\n\n".join(parts)


def _file_lists(files: list[dict[str, Any]]) -> list[str]:
    read, left_out = ["Files read:"], defaultdict(list)
    for file in files:
        if file["reason"]:
            left_out[file["reason"]].append(file["path"])
        else:
            counts = [f"{what}: {count:,}" for what, count in file["counts"].items()]
            read.append(f"{file['path']}: {file['use']}" + f" ({', '.join(counts)})" * bool(counts))
    lines = ["Files left out:"]
    for reason, paths in left_out.items():
        # A repository may hold thousands of pictures, but every file of Markdown is named.
        texts = [path for path in paths if path.lower().endswith(".md")]
        named = sorted({*texts, *paths[:_MAX_NAMES]})
        lines += [f"{path}: {reason}" for path in named]
        if len(paths) > len(named):
            lines.append(f"and {len(paths) - len(named):,} more for that reason; --json lists all")
    return ["\n  ".join(part) for part in (read, lines) if len(part) > 1]
