"""`ted-policy explain`: say why the model chose each action, and what to edit."""

from __future__ import annotations

import argparse
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any, Iterator

from ted_policy.cli.flags import (
    SOURCES,
    add_bot_flags,
    add_command,
    add_model_flag,
    add_selection_flags,
    are_conversations,
    existing,
    find_archive,
    read_bot_if_there,
    selected_conversations,
)
from ted_policy.cli.output import add_json_flag, print_json, printable, shortened
from ted_policy.errors import InputError
from ted_policy.rasa_io.output import quiet_rasa
from ted_policy.support.files import write_file
from ted_policy.tools.explain.report import (
    MESSAGES,
    STORY,
    TRACKER,
    Report,
    StepReport,
    render_page,
)

if TYPE_CHECKING:
    from ted_policy.rasa_io.archives import TrainedModel
    from ted_policy.tools.stores.conversation import Conversation

_ATTENDED_SHOWN = _HIDDEN_SHOWN = 3
_LEAST_SHOWN = 0.005  # less would be printed as zero


def add_parser(commands: Any) -> None:
    summary = "say why the model chose each action, and what to edit"
    parser = add_command(commands, "explain", summary)
    add_model_flag(parser)
    source = parser.add_mutually_exclusive_group()
    source.add_argument(
        "-s",
        "--stories",
        type=Path,
        default=Path("tests"),
        help="file or folder of test stories, or anything that --tracker takes (default: tests)",
    )
    source.add_argument(
        "--tracker", type=Path, metavar="FILE", help=f"real conversations: {SOURCES}"
    )
    source.add_argument(
        "--messages",
        nargs="+",
        metavar="MESSAGE",
        help="""what the user says, such as /greet '/inform{"city": "Rome"}'""",
    )
    parser.add_argument(
        "--sets",
        action="append",
        default=[],
        metavar="ACTION",
        help="""with --messages, the slots that a custom action sets, such as """
        """'action_look_up{"found": true}'; repeatable""",
    )
    parser.add_argument(
        "--all", action="store_true", help="explain right steps, and the steps of rules, too"
    )
    parser.add_argument(
        "--name", metavar="TEXT", help="only the stories or senders whose name contains this"
    )
    parser.add_argument("--html", type=Path, metavar="FILE", help="write a page to this file")
    add_json_flag(parser)
    add_bot_flags(parser, "the bot's files, which are read if they are there")
    add_selection_flags(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    archive = find_archive(arguments.model)
    if arguments.tracker:
        existing(arguments.tracker, "another --tracker")
    elif not arguments.messages:
        existing(arguments.stories, "-s, --tracker or --messages")
    if arguments.sets and not arguments.messages:
        raise InputError(
            "--sets needs --messages. Stories and trackers say what their actions set."
        )
    if arguments.html and arguments.html.suffix.lower() not in (".html", ".htm"):
        # It is easily mistaken for the input, which would be overwritten.
        raise InputError(f"{arguments.html}: --html takes the page to write, such as why.html.")

    quiet_rasa()
    with selected_conversations(_conversations_path(arguments), arguments) as reader:
        recorded = list(reader or ())

    from ted_policy.tools.check.linter import find_all
    from ted_policy.tools.explain.explaining import explain, is_wrong, load_explainer, named
    from ted_policy.tools.explain.sources import Sources

    bot, explainer = read_bot_if_there(arguments), load_explainer(archive)
    explainer.sources = Sources(bot, find_all(bot) if bot else ())
    kind, conversations = _read_input(arguments, recorded, explainer.model)
    if arguments.name:
        conversations = named(conversations, arguments.name)
    only_wrong = kind == STORY and not arguments.all
    wanted = is_wrong if only_wrong and not arguments.html else lambda moment: True
    report = explain(explainer, conversations, kind, only_wrong, wanted)
    if arguments.html:  # on the page, a wrong step stands among the others of its story
        write_file(arguments.html, render_page(report))
    if only_wrong:
        report = report.only_wrong_steps()
    if arguments.json:
        print_json({**asdict(report), "skipped": reader.tally.skipped if reader else {}})
    elif arguments.html:
        print(f"{_tally(report)} Wrote {arguments.html}.")
    else:
        print("\n".join(map(printable, _lines(report, arguments.all))))
    return 0


def _conversations_path(arguments: argparse.Namespace) -> Path | None:
    if arguments.tracker or arguments.messages:
        return arguments.tracker
    return arguments.stories if are_conversations(arguments.stories) else None


def _read_input(
    arguments: argparse.Namespace, recorded: list[Conversation], model: TrainedModel
) -> tuple[str, list[Any]]:
    from ted_policy.rasa_io.testing_stories import read_test_stories
    from ted_policy.tools.payloads import converse
    from ted_policy.tools.replay import as_tracker

    if arguments.messages:
        return MESSAGES, [converse(model, arguments.messages, arguments.sets)]
    if recorded:
        return TRACKER, list(map(as_tracker, recorded))
    return STORY, read_test_stories(arguments.stories, model.domain)


def _lines(report: Report, in_full: bool) -> Iterator[str]:
    yield from step_lines(report, in_full)
    told = [f for c in report.conversations for step in c.steps for f in step.findings]
    others = [finding for finding in report.errors if finding not in told]
    if others:
        shown, more = shortened(others, in_full)
        yield "Errors that `ted-policy check` finds elsewhere in the files"
        yield from (f"  {_finding(finding)}" for finding in shown)
        yield more.strip()
    hint = " --all explains right steps too." if not report.conversations else ""
    yield _tally(report) + hint


def step_lines(report: Report, in_full: bool) -> Iterator[str]:
    """Yield the lines that explain each step of the report."""
    for conversation in report.conversations:
        if report.input != MESSAGES:
            yield f"'{conversation.name}' ({conversation.file})"
            yield ""
        for step in conversation.steps:
            yield f"Step {step.number}, after {step.after}: {step.predicted}{_verdict(step)}"
            for title, rows in _details(step, report.policy, in_full):
                for number, row in enumerate(rows):
                    yield f"  {'' if number else title:<10}{row}"
            yield ""


def _finding(finding: dict[str, Any]) -> str:
    return "{file}:{line}: {message} [{code}]".format(**finding)


def _verdict(step: StepReport) -> str:
    if step.wrong:
        return f", but the story expects {step.expected}"
    is_new = step.recorded not in (None, step.predicted)
    return f", but the tracker records {step.recorded}" if is_new else ""


def _details(step: StepReport, policy: str, in_full: bool) -> Iterator[tuple[str, list[str]]]:
    if step.wrong and step.place:
        yield "At", [step.place]
    if step.winner:
        fallback = ", as the fallback" if step.fell_back else ""
        yield "Won", [f"{step.winner} at {step.confidence:.2f}{fallback}"]
    if step.after.startswith("/") or step.wrong:
        hidden = step.hidden[:_HIDDEN_SHOWN]
        yield (
            "Hidden",
            [f"{turn.message} ({turn.turns_back} back): {turn.reason}" for turn in hidden],
        )
    if step.winner == "RulePolicy" and not (step.fell_back or step.cause or in_full):
        return  # what our policy made of a rule's step had no effect
    top = [
        f"{choice.action} {choice.confidence:.2f}"
        for choice in step.top_actions
        if choice.confidence >= _LEAST_SHOWN
    ]
    yield "Top", [", ".join(top) + ("" if step.winner == policy else f" (by {policy})")]
    if step.abstained:
        yield "Abstained", [step.abstained]
    elif step.guard:
        yield "Guard", [step.guard]
    by_weight = sorted(enumerate(step.attention[::-1]), key=lambda pair: -pair[1].weight)
    attended = [
        f"{state.name} {state.weight:.0%}" + (f" ({back} back)" if back else "")
        for back, state in by_weight[:_ATTENDED_SHOWN]
        if state.weight >= _LEAST_SHOWN
    ]
    yield "Attended", [", ".join(attended)] if attended else []
    stories = [
        f"'{story.name}' ({story.file}{f':{story.line}' * bool(story.line)}) has {story.action}"
        + (f", with {story.difference}" if story.difference else "")
        for story in step.nearest_stories
    ]
    yield "Nearest", stories
    whose = "" if step.winner == policy else f" (for {policy})"
    yield "What if", [(step.flip.text if step.flip else "no small change found") + whose]
    if step.cause:
        yield "Cause", [step.cause.text]
        yield "Edit", [step.cause.fix]
        yield "Check", [_finding(f) for f in step.findings if f["message"] not in step.cause.text]


def _tally(report: Report) -> str:
    if report.input == STORY:
        return f"{report.wrong} of {report.decisions} steps wrong, with {report.model}."
    return f"{report.decisions} decision{'s' * (report.decisions != 1)}, with {report.model}."
