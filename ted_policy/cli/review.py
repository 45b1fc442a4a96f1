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
    add_model_flag,
    add_selection_flags,
    at_least,
    existing,
    find_archive,
    find_bot_files,
    read_bot_files,
    selected_conversations,
)
from ted_policy.cli.output import add_json_flag, print_json, printable
from ted_policy.errors import InputError
from ted_policy.rasa_io.output import quiet_rasa
from ted_policy.support.files import write_file, writing
from ted_policy.support.wording import counted
from ted_policy.tools.review.report import ListedGap, ReviewReport

_WIDTH = 200  # of a line that may hold a user's text


def add_parser(commands: Any) -> None:
    summary = "rank the gaps that real conversations show, and draft stories that close them"
    parser = commands.add_parser("review", help=summary, description=f"{summary.capitalize()}.")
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
        "--with-text",
        action="store_true",
        help="let drafts hold users' messages, entity values and sender ids",
    )
    add("--html", type=Path, metavar="FILE", help="also draw the traffic on the story graph")
    add_json_flag(parser)
    add_selection_flags(parser)
    add_bot_flags(parser, "the bot's files, read for --out and for a stock model")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    source, archive = existing(arguments.conversations, "-s"), find_archive(arguments.model)
    outputs = _new_files(arguments) if arguments.out else ()
    if arguments.with_text and not outputs:
        raise InputError("--with-text needs --out.")
    if arguments.html and arguments.html.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{arguments.html}: the name of the page must end in .html.")

    quiet_rasa()
    if outputs:
        read_bot_files(arguments)  # a fault in them should not wait for a long reading
    with selected_conversations(source, arguments) as reader:
        from ted_policy.tools.drawing.diagram import Diagram
        from ted_policy.tools.review import drafting
        from ted_policy.tools.review.known import load_bot
        from ted_policy.tools.review.page import render_review
        from ted_policy.tools.review.reviewing import review

        assert reader is not None
        bot = load_bot(archive, partial(read_bot_files, arguments))
        diagram = Diagram(bot.graph, bot.rules) if arguments.html else None
        result = review(bot, reader, arguments.top, diagram)
    drafts = drafting.draft_all(bot, result.open, arguments.with_text)
    if outputs:
        drafts = drafting.sound_drafts(drafts, partial(read_bot_files, arguments))
    written = outputs if drafts else ()
    _create(dict(zip(written, (drafting.stories_text(drafts), drafting.tests_text(drafts)))))
    if diagram:
        write_file(arguments.html, render_review(result, diagram))

    if arguments.json:
        header = {"model": str(archive), "source": str(source)}
        footer = {"written": list(map(str, written)), "skipped": reader.tally.skipped}
        print_json({**header, **asdict(result.report), **footer})
        return 0
    print(f"{archive}, on {source}\n{result.report.summary()}")
    for line in _lines(result.report):
        print(printable(line if len(line) <= _WIDTH else f"{line[:_WIDTH]}..."))
    if written:
        print(
            f"\nWrote {counted(len(drafts), 'draft')} to {written[0]}, and tests to {written[1]}."
        )
        print("Correct the lines marked SUGGESTION before you train.")
    elif outputs:
        print("\nThere is nothing to draft, so no file was written.")
    elif drafts:
        print("\nTo draft the stories: ted-policy review --out data/drafts.yml")
    return 0


def _lines(report: ReviewReport) -> Iterator[str]:
    def section(title: str, gaps: Sequence[ListedGap], more: int) -> Iterator[str]:
        yield from ("", title) if gaps else ()
        for number, gap in enumerate(gaps, 1):
            yield from ("", f"{number:>2}. {gap.heading(report.conversations)}")
            yield from (f"    {label:<10} {text}" for label, text in gap.details())
        yield from ("", f"... and {more:,} more (--top lists them)") if more else ()

    yield from section("Gaps in the stories", report.gaps, report.more_gaps)
    yield from section("Failures of NLU, which no story mends", report.nlu, report.more_nlu)
    yield from ("", "Closed in the present model") if report.closed else ()
    for gap in report.closed:
        yield f"    {gap.heading(report.conversations)}, now {gap.now}"


def _new_files(arguments: argparse.Namespace) -> tuple[Path, ...]:
    """The test stories lie beside the drafts, except where Rasa would train on them."""
    out, data = arguments.out, find_bot_files(arguments).data[0]
    if out.suffix not in (".yml", ".yaml"):
        raise InputError(f"{out}: Rasa reads only files whose names end in .yml or .yaml.")
    folder = data.parent / "tests" if data.resolve() in out.resolve().parents else out.parent
    files = out, folder / f"test_{out.name}"
    for file in files:
        if file.exists() or file.is_symlink():
            raise InputError(f"{file}: exists, and drafts never replace a file. Change --out.")
    return files


def _create(texts: dict[Path, str]) -> None:
    """All or none, and not over a file that has appeared in the meantime."""
    created = []
    try:
        for file, text in texts.items():
            with writing(file):
                file.parent.mkdir(parents=True, exist_ok=True)
                file.touch(exist_ok=False)
            created.append(file)
            write_file(file, text)
    except BaseException:
        for file in created:
            file.unlink()
        raise
