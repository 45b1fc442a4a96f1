"""`ted-policy compare`: train a bot with stock TED and with ours, and show both."""

from __future__ import annotations

import argparse
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Iterator, Sequence

from ted_policy.cli.flags import add_bot_flags, add_command, at_least, existing, find_bot_files
from ted_policy.cli.output import (
    add_all_flag,
    add_json_flag,
    choice,
    out_of,
    place,
    print_json,
    shortened,
)
from ted_policy.rasa_io.output import quiet_rasa
from ted_policy.support.wording import text_table
from ted_policy.tools.evaluate.changes import Disagreement, disagreements
from ted_policy.tools.evaluate.scoring import score
from ted_policy.tools.results import StoryResult

if TYPE_CHECKING:
    from ted_policy.tools.evaluate.compare import Trial
    from ted_policy.tools.evaluate.configs import ConfigEdit

_COSTS = (  # title, key, unit, factor from seconds or megabytes
    ("Training the learned policies", "policy_seconds", "s", 1),
    ("The whole training command", "command_seconds", "s", 1),
    ("Loading, to the first prediction", "load_seconds", "s", 1),
    ("One prediction, median", "prediction_seconds", "ms", 1000),
    ("Peak memory of training", "peak_megabytes", "MB", 1),
)


def add_parser(commands: Any) -> None:
    summary = "train a bot with stock TED and with ted-policy, and show both side by side"
    parser = add_command(commands, "compare", summary, "No file of the bot is altered.")
    add_bot_flags(
        parser, "the bot's files (one config has its policies swapped; several are compared)", "-c"
    )
    parser.add_argument(
        "-s", "--stories", type=Path, help="test stories (default: tests, else cross-validate)"
    )
    parser.add_argument(
        "--augmentation", type=at_least(0), metavar="N", help="passed to `rasa train`"
    )
    parser.add_argument(
        "--folds",
        type=at_least(2),
        default=3,
        metavar="N",
        help="of cross-validation (default: 3)",
    )
    add_all_flag(parser)
    add_json_flag(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    from ted_policy.rasa_io.config import read_config
    from ted_policy.tools.evaluate.configs import check_configs, edits, stock_and_ours

    files = find_bot_files(arguments, needs_config=True)
    paths = [existing(path, "-c") for path in arguments.config or [files.config]]
    configs = list(map(read_config, paths))
    tests = arguments.stories and existing(arguments.stories, "-s")
    quiet_rasa()
    if len(configs) == 1:
        stock, ours = stock_and_ours(configs[0])
        # The two have the same keys on the same lines, and ours is the stricter.
        check_configs([replace(ours, title=configs[0].title)])
        configs = [stock, ours]
    else:
        check_configs(configs)

    from ted_policy.rasa_io.testing_stories import has_stories
    from ted_policy.tools.evaluate.compare import compare

    if tests is None and has_stories(Path("tests")):
        tests = Path("tests")
    trials = compare(files._replace(tests=tests), configs, arguments.augmentation, arguments.folds)
    changes = [edits(configs[0], config) for config in configs]
    if arguments.json:
        print_json(_document(trials, changes, cross_validated=tests is None))
        return 0
    print(f"Tested on {tests or f'{files.data[0]}, cross-validated by story'}\n")
    for section in [*_disagreements(trials, arguments.all), _table(trials)]:
        print(section, end="\n\n")
    for trial, lines in zip(trials[1:], changes[1:]):
        print(_advice(trials[0], trial, lines, paths[0]))
    return 0


def _costs(trial: Trial) -> dict[str, float | None]:
    return {
        "policy_seconds": trial.policy_seconds if trial.results.learned_policies else None,
        "command_seconds": trial.command_seconds,
        "load_seconds": trial.latency.load_seconds if trial.latency else None,
        "prediction_seconds": trial.latency.prediction_seconds if trial.latency else None,
        "peak_megabytes": trial.peak_megabytes,
    }


def _ensembles(trials: Sequence[Trial]) -> dict[str, list[list[StoryResult]]]:
    """Return each trial's results with and without memoization, by the suffix of their titles."""
    ensembles = {"": [trial.results.stories for trial in trials]}
    bare = [trial.results.stories_without_memoization for trial in trials]
    if any(bare) and [] not in bare:
        ensembles[" without memoization"] = [
            trial.results.stories_without_memoization or trial.results.stories for trial in trials
        ]
    return ensembles


def _document(
    trials: Sequence[Trial], changes: Sequence[Sequence[ConfigEdit]], cross_validated: bool
) -> dict[str, Any]:
    columns: list[dict[str, Any]] = [
        {"title": trial.config.title, **_costs(trial), "edits": [asdict(edit) for edit in lines]}
        for trial, lines in zip(trials, changes)
    ]
    document: dict[str, Any] = {"cross_validated": cross_validated, "configs": columns}
    for suffix, results in _ensembles(trials).items():
        key = suffix.replace(" ", "_")
        document[f"disagreements{key}"] = [asdict(found) for found in disagreements(results)]
        for column, stories in zip(columns, results):
            column[f"scores{key}"] = asdict(score(stories))
    return document


def _table(trials: Sequence[Trial]) -> str:
    rows = []
    for title, key, unit, factor in _COSTS:
        values = [_costs(trial)[key] for trial in trials]
        cells = ["-" if value is None else f"{_rounded(value * factor)} {unit}" for value in values]
        rows.append([title, *cells, _ratio(values, unit)])
    for suffix, results in _ensembles(trials).items():
        scores = [score(stories) for stories in results]
        rows += [
            [f"Stories right{suffix}", *(out_of(s.stories_right, s.stories) for s in scores), ""],
            [f"Actions right{suffix}", *(out_of(s.steps_right, s.steps) for s in scores), ""],
            [f"Fallbacks{suffix}", *(str(s.fallbacks) for s in scores), ""],
        ]
    return text_table(["", *(trial.config.title for trial in trials), ""], rows)


def _rounded(value: float) -> str:
    return f"{value:.0f}" if value >= 100 else f"{value:.1f}" if value >= 1 else f"{value:.2f}"


def _ratio(values: Sequence[float | None], unit: str) -> str:
    first, second, *others = values
    if others or not first or not second:
        return ""
    if unit == "MB":
        return f"{abs(second - first):.0f} MB {'less' if second <= first else 'more'}"
    ratio = round(max(first, second) / min(first, second), 1)
    return "the same" if ratio == 1 else f"{ratio}x {'faster' if second < first else 'slower'}"


def _disagreements(trials: Sequence[Trial], in_full: bool) -> Iterator[str]:
    titles = [trial.config.title for trial in trials]
    for suffix, results in _ensembles(trials).items():
        found = disagreements(results)
        shown, more = shortened(found, in_full)
        heading = f"Steps on which they disagree{suffix}: {len(found) or 'none'}"
        yield "\n".join([heading, *(_describe(step, titles) for step in shown)]) + more


def _describe(found: Disagreement, titles: Sequence[str]) -> str:
    width = max(map(len, ["expected", *titles]))
    lines = [
        f"  {place(found.story, found.source, found.number, found.steps[0])}",
        f"    {'expected':{width}}        {found.steps[0].expected}",
    ]
    for title, step in zip(titles, found.steps):
        lines.append(f"    {title:{width}}  {'right' if step.is_right else 'wrong'} {choice(step)}")
    return "\n".join(lines)


def _advice(first: Trial, other: Trial, changes: Sequence[ConfigEdit], config: Path) -> str:
    gain = score(other.results.stories).stories_right - score(first.results.stories).stories_right
    count = f"{abs(gain)} {'more' if gain > 0 else 'fewer'}" if gain else "as many"
    stories = "story" if abs(gain) == 1 else "stories"
    verdict = f"{other.config.title} gets {count} {stories} right"
    lines = [f"{verdict} {'than' if gain else 'as'} {first.config.title}."]
    lines.append(f"To switch, change {config}:" if changes else f"{config} needs no change.")
    for edit in changes:
        lines.append(f"  line {edit.line}")
        lines += [f"  - {line}" for line in edit.remove] + [f"  + {line}" for line in edit.add]
    return "\n".join(lines)
