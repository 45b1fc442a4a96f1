"""`ted-policy review`: rank the gaps that real conversations show, and draft stories for them."""

from __future__ import annotations

import argparse
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any, Iterator, Sequence

from ted_policy.cli.flags import (
    SOURCES,
    add_bot_flags,
    add_command,
    add_model_flag,
    add_selection_flags,
    at_least,
    existing,
    find_archive,
    find_bot_files,
    new_yaml_file,
    read_bot_files,
    selected_conversations,
)
from ted_policy.cli.output import add_json_flag, print_json, printable
from ted_policy.errors import InputError
from ted_policy.rasa_io.output import quiet_rasa
from ted_policy.support.files import create_files, write_file
from ted_policy.support.wording import counted
from ted_policy.tools.review.report import ListedGap, ReviewReport

_WIDTH = 200  # of a line that may hold a user's text


def add_parser(commands: Any) -> None:
    summary = "rank the gaps that real conversations show, and draft stories that close them"
    parser = add_command(commands, "review", summary)
    add = parser.add_argument
    add(
        "-s",
        "--conversations",
        type=Path,
        default=Path("endpoints.yml"),
        metavar="SOURCE",
        help=f"{SOURCES} (default: endpoints.yml)",
    )
    add_model_flag(parser)
    add("--top", type=at_least(1), default=10, metavar="N", help="how many open gaps (default: 10)")
    add("--out", type=Path, metavar="FILE", help="write drafts to this new file, and test stories")
    add(
        "--test-cases",
        type=Path,
        metavar="FILE",
        help="save the sessions of --sender, or else each listed example, in this new file",
    )
    add(
        "--with-text",
        action="store_true",
        help="show and write users' words, their entities' values and their sender ids",
    )
    add("--html", type=Path, metavar="FILE", help="also draw the traffic on the story graph")
    add_json_flag(parser)
    add_selection_flags(parser)
    add_bot_flags(parser, "the bot's files, read for --out and for a stock model")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    source, archive = existing(arguments.conversations, "-s"), find_archive(arguments.model)
    outputs, with_text = _draft_files(arguments) if arguments.out else (), arguments.with_text
    cases_file = arguments.test_cases and new_yaml_file(arguments.test_cases, "--test-cases")
    if arguments.html and arguments.html.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{arguments.html}: the name of the page must end in .html.")
    quiet_rasa()
    read_files = partial(read_bot_files, arguments)
    if outputs:
        read_files()  # a fault in them should not wait for a long reading
    with selected_conversations(source, arguments, names_senders=with_text) as reader:
        from ted_policy.tools.drawing.diagram import Diagram
        from ted_policy.tools.review import drafting
        from ted_policy.tools.review.model import load_reviewed_model
        from ted_policy.tools.review.reviewing import render_review, review
        from ted_policy.tools.review.saving import sessions_text

        assert reader is not None
        model = load_reviewed_model(archive, read_files)
        diagram = Diagram(model.graph, model.graph.rules, model.domain) if arguments.html else None
        chosen = list(reader) if arguments.sender else []
        result = review(model, chosen or reader, arguments.top, diagram, with_text)
    drafts = drafting.draft_all(model, result.open, with_text)
    if outputs:
        drafts = drafting.sound_drafts(drafts, read_files)
    texts = dict(
        zip(outputs if drafts else (), (drafting.stories_text(drafts), drafting.tests_text(drafts)))
    )
    if cases_file and (text := sessions_text(result, chosen, model.domain, with_text)):
        texts[cases_file] = text
    create_files(texts, is_private=with_text)
    if diagram:
        write_file(arguments.html, render_review(result, diagram), is_private=with_text)
    if arguments.json:
        header = {"model": str(archive), "source": str(source)}
        footer = {"written": list(map(str, texts)), "skipped": reader.tally.skipped}
        print_json({**header, **asdict(result.report), **footer})
        return 0
    print(f"{archive}, on {source}\n{result.report.summary()}")
    for line in _lines(result.report):
        print(printable(line if len(line) <= _WIDTH else f"{line[:_WIDTH]}..."))
    if outputs and drafts:
        print(
            f"\nWrote {counted(len(drafts), 'draft')} to {outputs[0]}, and tests to {outputs[1]}."
        )
        print("Write the open replies, and check the lines marked SUGGESTION, before you train.")
    elif outputs:
        print("\nThere is nothing to draft, so no story was written.")
    elif drafts:
        print("\nTo draft the stories: ted-policy review --out data/drafts.yml")
    if cases_file in texts:
        print(f"Wrote test cases to {cases_file}. Read their assertions before you keep them.")
    return 0


def _lines(report: ReviewReport) -> Iterator[str]:
    def section(title: str, gaps: Sequence[ListedGap], more: int) -> Iterator[str]:
        yield from ("", title) if gaps else ()
        for number, gap in enumerate(gaps, 1):
            yield from ("", f"{number:>2}. {gap.heading(report.conversations)}")
            yield from (f"    {label:<10} {text}".rstrip() for label, text in gap.details())
        yield from ("", f"... and {more:,} more (--top lists them)") if more else ()

    yield from section("Custom actions that ran after an interruption", report.interrupted, 0)
    yield from section("Gaps in the stories", report.gaps, report.more_gaps)
    yield from section("Failures of NLU, which no story mends", report.nlu, report.more_nlu)
    yield from ("", "Closed in the present model") if report.closed else ()
    for gap in report.closed:
        yield f"    {gap.heading(report.conversations)}, now {gap.now}"


def _draft_files(arguments: argparse.Namespace) -> tuple[Path, ...]:
    """Return the files for drafts and their tests, which must not lie where Rasa trains."""
    out, data = arguments.out, find_bot_files(arguments).data[0]
    folder = data.parent / "tests" if data.resolve() in out.resolve().parents else out.parent
    return tuple(new_yaml_file(file, "--out") for file in (out, folder / f"test_{out.name}"))
