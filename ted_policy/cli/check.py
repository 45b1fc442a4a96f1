"""`ted-policy check`: find faults in a bot's stories, with no tests and no model."""

from __future__ import annotations

import argparse
import logging
from collections import Counter
from itertools import groupby
from pathlib import Path
from typing import Any, Iterator, Sequence

from ted_policy.cli.flags import (
    add_bot_flags,
    add_command,
    add_ignore_flag,
    existing,
    find_archive,
    find_bot_files,
    new_yaml_file,
)
from ted_policy.cli.output import add_json_flag, print_json, printable
from ted_policy.errors import InputError
from ted_policy.rasa_io.findings import CODES, ERROR, SEVERITIES, Finding
from ted_policy.rasa_io.output import quiet_rasa
from ted_policy.support.files import create_files, write_file
from ted_policy.support.wording import counted

logger = logging.getLogger(__name__)

_SHOWN_OF_A_CODE = 5  # warnings or notes


def add_parser(commands: Any) -> None:
    summary = "find faults in the stories, rules and config, without training"
    parser = add_command(commands, "check", summary, "Errors give the exit status 1.")
    parser.add_argument(
        "-m",
        "--model",
        type=Path,
        nargs="?",
        const=Path("models"),
        help="try what customers do, with this model or a folder's newest (default: models)",
    )
    parser.add_argument("-s", "--stories", type=Path, help="the tests to read (default: tests)")
    parser.add_argument(
        "--test-cases",
        type=Path,
        metavar="FILE",
        help="with -m, save the tried conversations in this new file, for `ted-policy test`",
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
    tests = existing(arguments.stories, "-s") if arguments.stories else Path("tests")
    cases_file = arguments.test_cases and new_yaml_file(arguments.test_cases, "--test-cases")
    if cases_file and not archive:
        raise InputError("--test-cases needs a model to play. Add -m.")
    quiet_rasa()
    from ted_policy.rasa_io.reading import read_bot
    from ted_policy.tools.check.linter import find_all
    from ted_policy.tools.check.report import render_findings, summary
    from ted_policy.tools.check.tests import faults_in_tests
    from ted_policy.tools.testing.writing import cases_text

    bot = read_bot(files.domain, files.data, files.config)
    others = list(faults_in_tests(bot, tests)) if tests.exists() else []
    if archive:
        from ted_policy.tools.check.probing import try_model

        played, scripts = try_model(bot, archive)
        others += played
        if cases_file and scripts:
            create_files({cases_file: cases_text(scripts)})
            logger.info("Wrote %s to %s.", counted(len(scripts), "test case"), cases_file)
        elif cases_file:
            logger.info("No answer leads to a custom action, so there is no test case to write.")
    findings = find_all(bot, arguments.ignore, others)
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
    """Yield the findings as lines, with errors last, where a terminal leaves them in sight."""
    ordered = sorted(findings, key=lambda f: (-SEVERITIES.index(f.severity), f.code))
    for code, group in groupby(ordered, lambda finding: finding.code):
        alike = list(group)
        most = len(alike) if shows_all or CODES[code] == ERROR else _SHOWN_OF_A_CODE
        shown = alike[:most]
        for finding, following in zip(shown, [*shown[1:], None]):
            yield finding.describe()
            if following is None or following.fix != finding.fix:
                yield f"    Fix: {finding.fix}"
            if finding.test_case and (shows_all or finding is shown[0]):
                yield "    As a test case:"
                yield from (f"      {line}" for line in finding.test_case.splitlines())
        if alike[most:]:
            yield f"And {len(alike) - most} more with the code {code}. --all lists them."
        yield ""
