"""`ted-policy seq2seq`: train, evaluate, score and chat with a response generator."""

from __future__ import annotations

import argparse
import shlex
import sys
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any, Collection, Mapping

from ted_policy import seq2seq
from ted_policy.cli.flags import add_command
from ted_policy.cli.output import add_json_flag, print_json
from ted_policy.errors import InputError, nearest
from ted_policy.rasa_io.output import quiet_rasa
from ted_policy.seq2seq.data.dataset import Dataset
from ted_policy.seq2seq.data.plans import Plan
from ted_policy.seq2seq.data.reading import FORMATS, OPTIONS
from ted_policy.seq2seq.scoring import line_files
from ted_policy.seq2seq.scoring.evaluation import Questions
from ted_policy.seq2seq.scoring.metrics import SCORINGS, STRICT, check_scoring
from ted_policy.seq2seq.settings import MODELS, PRESETS, Settings
from ted_policy.support.files import write_file
from ted_policy.support.wording import text_table

_SETTING_HELP = {
    "model": ", ".join(MODELS),
    "width": "size of embeddings and states",
    "feed_forward": "size of a Transformer's feed-forward layer",
    "heads": "attention heads",
    "layers": "depth; by default 1 for LSTMs, 2 for the Transformer, 3 or 4 for universal ones",
    "decoder_layers": "the decoder's depth, if not the same",
    "copy": "copy words from the context",
    "encoder": "'dialogue' encodes a dialogue once for all its responses, 'turn' once for each",
    "keep": "the weights to keep: the best by dev loss, their mean with later ones, or the last",
    "recency": "make attention prefer what is near",
    "max_context": "words of context; older turns are dropped",
    "dropout": "share of units dropped",
    "hide_rate": "share of the user's entity words treated as unseen, to teach copying",
    "ponder_cost": "weight of the cost of adaptive computation time",
    "schedule": "how the learning rate falls: 'linear' or 'noam'",
    "learning_rate": "the peak rate, or the factor of the noam schedule",
    "warmup_steps": "updates over which the learning rate rises",
    "beta1": "Adam's first decay",
    "beta2": "Adam's second decay",
    "epsilon": "Adam's epsilon",
    "batch_tokens": "words in a batch, with padding",
    "epochs": "the limit on passes; by default 20, or more on little data",
    "patience": "checks without a lower dev loss before training stops",
    "seed": "seed of weights, batches and dropout",
    "attention": "'luong' or 'bahdanau': the attention LSTMs as published",
}
_HOW_TO_TELL = 'Say what to answer, as in: a table for two => ACT people=2 time="7 pm"'
_KINDS = {field.name: str(field.type).split()[0] for field in fields(Settings)}
_LABELS = {
    "bleu": "BLEU",
    "bleu_signature": "BLEU signature",
    "per_turn": "per-turn accuracy",
    "per_dialogue": "per-dialogue accuracy",
    "entity_f1": "entity F1",
    "fallbacks": "replies that fall back (%)",
    "unseen_entity_f1": "entity F1 with unseen values",
    "unseen_turns": "turns with unseen values",
    "turns": "turns",
    "scoring": "scoring",
    "dev_loss": "dev loss",
    "seconds_to_best": "time to convergence (s)",
    "epochs": "epochs",
    "stopped_by": "stopped by",
    "parameters": "parameters",
}


def add_parser(commands: Any) -> None:
    parser = commands.add_parser("seq2seq", help="train and use a response generator")
    actions = parser.add_subparsers(title="actions", metavar="ACTION", required=True)

    def action(name: str, run: Any, summary: str) -> argparse.ArgumentParser:
        added = add_command(actions, name, summary)
        added.set_defaults(run=run)
        return added

    train = action("train", _train, "train a generator, or resume its training")
    train.add_argument("source", type=Path, metavar="SOURCE", help="a corpus or a Rasa project")
    train.add_argument("--out", type=Path, required=True, metavar="DIR", help="the model's folder")
    _add_data_flags(train, format_required=True)
    train.add_argument(
        "--preset", choices=PRESETS, default="default", help="settings to start from"
    )
    train.add_argument("--minutes", type=float, help="time budget, resumed runs included")
    _add_grid_flags(train)
    _add_setting_flags(train)

    evaluate = action("evaluate", _evaluate, "score a generator on a split")
    chat = action("chat", _chat, "talk to a generator; /restart begins again and /stop ends")
    for user in (evaluate, chat):
        user.add_argument("folder", type=Path, metavar="DIR", help="the model's folder")
        user.add_argument(
            "--beam-size", type=int, default=1, metavar="N", help="default: 1, greedy"
        )
    chat.add_argument("--scores", action="store_true", help="show each response's score")
    evaluate.add_argument("--source", type=Path, help="default: what the model was trained on")
    evaluate.add_argument("--split", default="test", help="train, dev or test (the default)")
    evaluate.add_argument("--out", type=Path, metavar="FILE", help="write the responses here")
    _add_data_flags(evaluate, format_required=False)

    score = action("score", _score, "score a file of responses, one a line")
    for name in ("--hypotheses", "--references"):
        score.add_argument(name, type=Path, required=True, metavar="FILE")
    score.add_argument("--dialogue-ids", type=Path, metavar="FILE", help="each line's dialogue")
    for scorer in (evaluate, score):
        scorer.add_argument(
            "--scoring",
            choices=SCORINGS,
            default=STRICT,
            help="'authors' accepts prefixes and substrings, as the paper's figures do",
        )
    for reporter in (train, evaluate, score):
        reporter.add_argument(
            "--entities", type=Path, metavar="FILE", help="entity values, one a line"
        )
        add_json_flag(reporter)


def _add_data_flags(parser: argparse.ArgumentParser, format_required: bool) -> None:
    parser.add_argument("--format", choices=FORMATS, required=format_required)
    parser.add_argument("--user-text", choices=("transcript", "asr"), help="DSTC2: the user's side")
    parser.add_argument("--task", type=int, choices=(5, 6), help="bAbI: the task")
    parser.add_argument("--train-split", metavar="NAME", help="the split that counts as training")
    parser.add_argument(
        "--conditioned",
        action="store_const",
        const=True,
        help="tell the generator what to say: each response's action or acts, and its values",
    )


def _add_grid_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("grid search")
    group.add_argument(
        "--grid",
        action="append",
        default=[],
        metavar="NAME=A,B",
        help="try these values of a setting, and keep the lowest dev loss; may be repeated",
    )
    group.add_argument("--workers", type=int, metavar="N", help="local worker processes")
    group.add_argument("--scheduler", metavar="ADDRESS", help="a dask scheduler to use instead")


def _add_setting_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("settings")
    for name, kind in _KINDS.items():
        flag, default = name.replace("_", "-"), getattr(Settings, name)
        text = _SETTING_HELP[name] + ("" if default is None else f" (default: {default})")
        if kind == "bool":
            group.add_argument(f"--{flag}", action="store_const", const=True, help=text)
            group.add_argument(f"--no-{flag}", action="store_const", const=False, dest=name)
        else:
            group.add_argument(f"--{flag}", metavar="NAME" if kind == "str" else "N", help=text)


def _setting_value(name: str, text: Any) -> Any:
    """Return `text` as the setting's type, or else unchanged, for `Settings` to refuse."""
    truths = {"true": True, "false": False}
    readers: dict[str, Any] = {"int": int, "float": float, "bool": lambda t: truths[str(t).lower()]}
    try:
        return readers[_KINDS[name]](text)
    except (KeyError, ValueError):
        return text


def _grid(axes: list[str]) -> dict[str, list[Any]]:
    grid: dict[str, list[Any]] = {}
    for axis in axes:
        name, equals, values = axis.partition("=")
        if not equals:
            raise InputError(
                f"--grid takes a setting and its values, as in heads=1,4, not '{axis}'."
            )
        name = name.replace("-", "_")
        grid.setdefault(name, []).extend(_setting_value(name, v.strip()) for v in values.split(","))
    return grid


def _dataset(arguments: argparse.Namespace, trained_on: Mapping[str, Any]) -> Dataset:
    origin = dict(trained_on) if arguments.format in (None, trained_on.get("format")) else {}
    if arguments.source:
        origin.pop("train_split", None)
    for name in ("format", "source", *OPTIONS):
        if getattr(arguments, name) is not None:
            origin[name] = getattr(arguments, name)
    if not {"format", "source"} <= origin.keys():
        raise InputError("Say what to evaluate on, with both --format and --source.")
    if not arguments.source and not Path(origin["source"]).exists():
        raise InputError(f"{origin['source']}: the model's data has gone. Give it with --source.")
    entities = line_files.read_entities(arguments.entities) if arguments.entities else []
    if origin["format"] == "rasa":
        quiet_rasa()
    return seq2seq.read_dataset(**origin).with_entities(entities)


def _train(arguments: argparse.Namespace) -> int:
    given = {name: getattr(arguments, name) for name in _KINDS}
    changes = {name: _setting_value(name, text) for name, text in given.items() if text is not None}
    settings, grid = Settings.preset(arguments.preset, **changes), _grid(arguments.grid)
    if not grid and (arguments.workers is not None or arguments.scheduler):
        raise InputError("--workers and --scheduler are for a grid search: add --grid.")
    dataset, out, minutes = _dataset(arguments, {}), arguments.out, arguments.minutes
    if not grid:
        _print_figures(seq2seq.train(dataset, out, settings, minutes).record, arguments.json)
        return 0

    runs = seq2seq.grid_search(
        dataset, out, grid, settings, minutes, arguments.scheduler, arguments.workers
    )
    if arguments.json:
        print_json(runs)
    else:
        shown = ("dev_loss", "seconds_to_best", "stopped_by")
        rows = [[*run["settings"].values(), *(_cell(k, run[k]) for k in shown)] for run in runs]
        print(text_table([*grid, *(_LABELS[key] for key in shown)], rows))
    return 0


def _evaluate(arguments: argparse.Namespace) -> int:
    check_scoring(arguments.scoring)
    generator = seq2seq.Generator.load(arguments.folder)
    arguments.conditioned = True if generator.repertoire else arguments.conditioned
    dataset = _dataset(arguments, generator.record.get("data", {}))
    questions = Questions.of(dataset.with_entities(generator.entity_values), arguments.split)
    replies = questions.ask(generator, arguments.beam_size)
    if arguments.out:
        write_file(arguments.out, "".join(" ".join(reply.words) + "\n" for reply in replies))
    figures = asdict(questions.score_replies(replies, generator, arguments.scoring))
    figures.update(split=arguments.split, beam_size=arguments.beam_size)
    figures.update({key: value for key, value in generator.record.items() if key in _LABELS})
    _print_figures(figures, arguments.json)
    return 0


def _score(arguments: argparse.Namespace) -> int:
    paths = [arguments.hypotheses, arguments.references, *filter(None, [arguments.dialogue_ids])]
    hypotheses, references, *ids = line_files.read_aligned(paths)
    entities = line_files.read_entities(arguments.entities) if arguments.entities else []
    scores = seq2seq.score(
        hypotheses, references, ids[0] if ids else None, entities, arguments.scoring
    )
    _print_figures(asdict(scores), arguments.json)
    return 0


def _chat(arguments: argparse.Namespace) -> int:
    generator = seq2seq.Generator.load(arguments.folder)
    generator.warm_up(arguments.beam_size)
    if generator.repertoire and sys.stdin.isatty():
        print(_HOW_TO_TELL)
    if hasattr(sys.stdin, "reconfigure"):
        sys.stdin.reconfigure(errors="replace")
    turns: list[str] = []
    while True:
        try:
            message = input("you> " if sys.stdin.isatty() else "").lstrip("\ufeff").strip()
        except EOFError:
            return 0
        if message == "/stop":
            return 0
        if message == "/restart":
            turns = []
            continue
        told: list[Plan] = []
        if generator.repertoire:
            message, _, written = message.rpartition("=>")
            try:
                told = [_plan(written, generator.repertoire.wordings)]
            except ValueError as error:
                print(f"{error}. {_HOW_TO_TELL}", file=sys.stderr, flush=True)
                continue
        reply = generator.respond([*turns, message, *told], arguments.beam_size)
        turns += [message, reply.text]
        notes = [f"{reply.score:.2f}"] * arguments.scores + list(reply.faults)
        print(reply.text + "".join(f"  [{note}]" for note in notes), flush=True)


def _plan(written: str, known: Collection[str]) -> Plan:
    """Parse `ACT ... name=value ...`. Only double quotes group words, as names hold apostrophes."""
    parts = shlex.shlex(written, posix=True)
    parts.whitespace_split, parts.quotes, parts.commenters = True, '"', ""
    acts, values = [], {}
    for part in parts:
        name, equals, value = part.partition("=")
        if part in known:
            acts.append(part)
        elif equals and "[" not in name:  # utter_x[slot=value] is an act with a condition
            values[name] = value
        else:
            raise ValueError(f"There is no act '{part}'. The nearest is '{nearest(part, known)}'")
    if not acts:
        raise ValueError("No act is named")
    return Plan(acts, values)


def _print_figures(figures: Mapping[str, Any], as_json: bool) -> None:
    if as_json:
        print_json(figures)
    else:
        rows = [[_LABELS[key], _cell(key, figures[key])] for key in _LABELS if key in figures]
        print(text_table(["figure", "value"], rows))


def _cell(key: str, value: Any) -> str:
    if isinstance(value, float):
        digits = {"dev_loss": 4, "seconds_to_best": 0, "epochs": 1}.get(key, 2)
        return f"{value:.{digits}f}"
    return "-" if value is None else str(value)
