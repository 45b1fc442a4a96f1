"""`ted-policy evaluate`: score a trained model on test stories."""

from __future__ import annotations

import argparse
import logging
from dataclasses import asdict
from pathlib import Path
from typing import Any, Sequence

from ted_policy.cli.flags import add_command, add_model_flag, existing, find_archive
from ted_policy.cli.output import (
    add_all_flag,
    add_json_flag,
    choice,
    out_of,
    place,
    print_json,
    shortened,
)
from ted_policy.errors import InputError
from ted_policy.rasa_io.output import quiet_rasa
from ted_policy.support.wording import text_table
from ted_policy.tools.evaluate import confidence, scoring
from ted_policy.tools.results import StepResult, StoryResult

logger = logging.getLogger(__name__)

METRICS = ("story_accuracy", "accuracy", "f1", "f1_without_listen")
_PLOT_SUFFIXES = (".png", ".svg", ".pdf")
_CONFUSIONS = 10


def add_parser(commands: Any) -> None:
    summary = "score a trained model on test stories"
    parser = add_command(commands, "evaluate", summary)
    add_model_flag(parser)
    parser.add_argument(
        "-s", "--stories", type=Path, default=Path("tests"), help="file or folder (default: tests)"
    )
    ensemble = parser.add_mutually_exclusive_group()
    ensemble.add_argument(
        "--alone", action="store_true", help="score the learned policy with no other beside it"
    )
    ensemble.add_argument(
        "--without-memoization", action="store_true", help="leave memoization out of the ensemble"
    )
    parser.add_argument(
        "--label-map", type=Path, metavar="FILE", help="JSON from bot text to the label to score by"
    )
    parser.add_argument(
        "--fail-under",
        type=_fraction,
        metavar="FRACTION",
        help="exit with status 1 if the metric is lower than this",
    )
    parser.add_argument(
        "--metric",
        choices=METRICS,
        default=METRICS[0],
        help="what --fail-under checks (default: story_accuracy)",
    )
    parser.add_argument(
        "--plot", type=_plot_file, metavar="FILE", help="draw a reliability plot (.png, .svg, .pdf)"
    )
    add_all_flag(parser)
    add_json_flag(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    archive, story_files = find_archive(arguments.model), existing(arguments.stories, "-s")
    labels = scoring.read_label_map(arguments.label_map) if arguments.label_map else {}

    quiet_rasa()
    from ted_policy.rasa_io.archives import load_model
    from ted_policy.rasa_io.testing_stories import read_test_stories, report_unknown_names
    from ted_policy.tools.replay import replay_stories

    model = load_model(archive)
    if arguments.alone:
        model = model.alone()
    elif arguments.without_memoization:
        model = model.without_memoization()
    stories = read_test_stories(story_files, model.domain)
    report_unknown_names(stories, model.domain, excused=labels)
    results = scoring.relabel(replay_stories(model, stories), labels)

    policies = [loaded.name for loaded in model.policies]
    if arguments.json:
        print_json({"model": str(archive), "policies": policies, **_document(results)})
    else:
        print(f"{archive} ({', '.join(policies)}) on {story_files}\n")
        print("\n\n".join(_sections(results, arguments.all)))
    if arguments.plot:
        _plot(scoring.all_steps(results), arguments.plot)

    reached = getattr(scoring.score(results), arguments.metric)
    if arguments.fail_under is not None and reached < arguments.fail_under:
        logger.error(
            "Failed: %s is %.4g, under %g.", arguments.metric, reached, arguments.fail_under
        )
        return 1
    return 0


def _plot(steps: Sequence[StepResult], path: Path) -> None:
    if not confidence.reliability(steps):
        raise InputError(
            f"{path}: nothing to plot, because no learned policy decided a step. "
            "Try --without-memoization."
        )
    confidence.plot_reliability(steps, path)


def _document(results: Sequence[StoryResult]) -> dict[str, Any]:
    steps = scoring.all_steps(results)
    return {
        **asdict(scoring.score(results)),
        "actions": [asdict(row) for row in scoring.action_scores(steps)],
        "confusions": [
            {"expected": expected, "predicted": predicted, "count": count}
            for expected, predicted, count in scoring.confusions(steps)
        ],
        "guard_decisions": sum(bool(step.guard) for step in steps),
        "calibration_error": confidence.expected_calibration_error(steps),
        "reliability": [asdict(row) for row in confidence.reliability(steps)],
        "thresholds": [asdict(row) for row in confidence.threshold_table(steps)],
        "wrong_steps": [
            {"story": story.name, "source": story.source, "number": number, **asdict(step)}
            for story, number, step in _wrong_steps(results)
        ],
    }


def _sections(results: Sequence[StoryResult], in_full: bool) -> list[str]:
    """Return the report's sections, with the summary last, so that it stays on the screen."""
    steps = scoring.all_steps(results)
    sections = [_actions(steps, in_full)]
    if _wrong_steps(results):
        header = ["Commonest confusions: expected", "predicted", "count"]
        sections.append(text_table(header, scoring.confusions(steps)[:_CONFUSIONS]))
        shown, more = shortened(_wrong_steps(results), in_full)
        lines = [
            f"{place(story.name, story.source, number, step)}\n"
            f"  expected {step.expected}\n  got      {choice(step)}"
            for story, number, step in shown
        ]
        sections.append("\n".join(["Wrong steps (`ted-policy explain` says why)", *lines]) + more)
    return [*sections, _thresholds(steps), _summary(scoring.score(results))]


def _actions(steps: Sequence[StepResult], in_full: bool) -> str:
    shown, more = shortened(sorted(scoring.action_scores(steps), key=lambda r: r.f1), in_full)
    rows = [
        [row.action, row.steps, f"{row.precision:.3f}", f"{row.recall:.3f}", f"{row.f1:.3f}"]
        for row in shown
    ]
    return text_table(["Action, weakest first", "steps", "precision", "recall", "F1"], rows) + more


def _thresholds(steps: Sequence[StepResult]) -> str:
    error = confidence.expected_calibration_error(steps)
    if error is None:
        return "No learned policy decided a step. To test one, try --without-memoization."
    header = ["Threshold", "coverage", "error", "wrong actions", "fallbacks", "needless fallbacks"]
    rows = [
        [
            *(f"{row.threshold:.1f}", f"{row.coverage:.1%}", f"{row.error:.1%}"),
            *(row.wrong_actions, row.fallbacks, row.needless_fallbacks),
        ]
        for row in confidence.threshold_table(steps)
    ]
    decided = sum(step.learned is not None for step in steps)
    guarded = sum(bool(step.guard) for step in steps)
    note = f"\nAt {guarded} of them the guard fixed the confidence, so it is not a probability."
    return (
        f"Fallback thresholds, on the {decided} steps left to the learned policy\n"
        f"{text_table(header, rows)}\nExpected calibration error: {error:.3f}{note * bool(guarded)}"
    )


def _summary(scores: scoring.Scores) -> str:
    lines = {
        "Stories right": out_of(scores.stories_right, scores.stories),
        "Actions right": out_of(scores.steps_right, scores.steps),
        "Wrong actions": scores.wrong_actions,
        "Fallbacks": scores.fallbacks,
        "Weighted F1": f"{scores.f1:.3f} ({scores.f1_without_listen:.3f} without action_listen)",
    }
    return "\n".join(f"{title:15}{value}" for title, value in lines.items())


def _wrong_steps(results: Sequence[StoryResult]) -> list[tuple[StoryResult, int, StepResult]]:
    return [
        (story, number, step)
        for story in results
        for number, step in enumerate(story.steps, 1)
        if not step.is_right
    ]


def _fraction(text: str) -> float:
    try:
        if 0 <= float(text) <= 1:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"'{text}' is not a fraction from 0 to 1, such as 0.95")


def _plot_file(text: str) -> Path:
    if Path(text).suffix.lower() not in _PLOT_SUFFIXES:
        raise argparse.ArgumentTypeError(f"'{text}' must end in {', '.join(_PLOT_SUFFIXES)}")
    return Path(text)
