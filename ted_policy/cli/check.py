"""`ted-policy check`: find faults in a bot's stories, with no tests and no model."""

from __future__ import annotations

import argparse
from collections import Counter
from itertools import groupby
from pathlib import Path
from typing import Any, Iterator, Sequence

from ted_policy.cli.flags import (
    add_bot_flags,
    add_ignore_flag,
    find_archive,
    find_bot_files,
)
from ted_policy.cli.output import add_json_flag, print_json, printable
from ted_policy.rasa_io.findings import CODES, ERROR, SEVERITIES, Finding
from ted_policy.rasa_io.output import quiet_rasa
from ted_policy.support.files import write_file

_SHOWN_OF_A_CODE = 5  # warnings or notes


def add_parser(commands: Any) -> None:
    summary = "find faults in the stories, rules and config, without training"
    parser = commands.add_parser(
        "check", help=summary, description=f"F{summary[1:]}. Errors give the exit status 1."
    )
    parser.add_argument(
        "-m",
        "--model",
        type=Path,
        nargs="?",
        const=Path("models"),
        help="also try every intent after every question on this archive, or on a folder's newest "
        "(alone: models)",
    )
    add_ignore_flag(parser)
    parser.add_argument("--all", action="store_true", help="list every warning and note")
    parser.add_argument(
        "--html",
        type=Path,
        metavar="FILE",
        help="draw the story graph and the findings in this file",
    )
    add_json_flag(parser)
    add_bot_flags(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    files = find_bot_files(arguments)
    archive = arguments.model and find_archive(arguments.model)
    quiet_rasa()

    from ted_policy.rasa_io.reading import read_bot
    from ted_policy.tools.check.linter import find_all
    from ted_policy.tools.check.report import render_findings, summary

    bot, tried = read_bot(files.domain, files.data, files.config), []
    if archive:
        from ted_policy.tools.check.probing import probe

        tried = probe(bot, archive)
    findings = find_all(bot, arguments.ignore, tried)
    if arguments.html:
        write_file(arguments.html, render_findings(bot, findings))
    counts = Counter(finding.severity for finding in findings)
    if arguments.json:
        totals = {f"{severity}s": counts[severity] for severity in SEVERITIES}
        print_json({**totals, "findings": [finding.to_json() for finding in findings]})
    else:
        for line in _lines(findings, arguments.all):
            print(printable(line))
        print(summary(bot, findings))
    return 1 if counts[ERROR] else 0


def _lines(findings: Sequence[Finding], shows_all: bool) -> Iterator[str]:
    """Errors come last, where a terminal leaves them in sight."""
    ordered = sorted(findings, key=lambda f: (-SEVERITIES.index(f.severity), f.code))
    for code, group in groupby(ordered, lambda finding: finding.code):
        alike = list(group)
        most = len(alike) if shows_all or CODES[code] == ERROR else _SHOWN_OF_A_CODE
        shown = alike[:most]
        for finding, following in zip(shown, [*shown[1:], None]):
            yield finding.describe()
            if following is None or following.fix != finding.fix:
                yield f"    Fix: {finding.fix}"
        if alike[most:]:
            yield f"And {len(alike) - most} more with the code {code}. --all lists them."
        yield ""
