"""`ted-policy reproduce`: the papers' experiments."""

from __future__ import annotations

import argparse
from importlib import import_module
from pathlib import Path
from typing import Any

from ted_policy.cli.output import add_json_flag, print_json
from ted_policy.errors import InputError
from ted_policy.experiments.next_action.contests import DRAWS
from ted_policy.experiments.reports import Options
from ted_policy.support.sweeps import Cluster

MODULES = {
    "subdialogues": "next_action.subdialogues",
    "multiwoz": "next_action.multiwoz",
    "corpora": "next_action.corpora",
    "star": "next_action.star",
    "default": "next_action.default",
    "generation": "generation.experiment",
}


def add_parser(commands: Any) -> None:
    parser = commands.add_parser(
        "reproduce",
        help="run the papers' experiments",
        description="Redraw the papers' tables and figures. Finished runs are kept in the output "
        "folder, so the same command resumes an interrupted experiment.",
    )
    experiments = parser.add_subparsers(title="experiments", metavar="EXPERIMENT", required=True)
    subdialogues = _add_experiment(
        experiments,
        "subdialogues",
        "learning curves and attention on dialogues with digressions",
        corpus="the folder of the REDP stories",
        own_flags=("only",),
    )
    _add_pattern_flag(subdialogues, "TED as published/*")
    multiwoz = _add_experiment(
        experiments,
        "multiwoz",
        "next-action accuracy on MultiWOZ, modular and end-to-end",
        corpus="a folder with the stories of each mode in modular/ and e2e/, or a MultiWOZ release",
        own_flags=("only",),
    )
    _add_pattern_flag(multiwoz, "modular/*")
    corpora = _add_experiment(
        experiments,
        "corpora",
        "next-action accuracy of the three policies on DSTC2, M2M and dialog bAbI",
        corpus="the folder that holds dstc2/simplified, m2m/sim-R, m2m/sim-M and dialog-babi",
        own_flags=("only",),
    )
    corpora.add_argument(
        "--only",
        action="append",
        default=[],
        metavar="NAME",
        help="use only this corpus: dstc2, sim-R, sim-M, babi5 or babi6; may be repeated",
    )
    star = _add_experiment(
        experiments,
        "star",
        "the default policy beside a linear baseline on STAR",
        corpus="the folder that holds STAR, the Schema Attention Model's schemas, and perhaps "
        "sam_happy_ids.json",
        own_flags=("only", "draws", "model", "task", "encoder"),
    )
    _add_contest_flags(star, "happy-10, happy-25, happy-all, unhappy or schemas")
    star.add_argument(
        "--task", action="append", default=[], help="use only this task; may be repeated"
    )
    star.add_argument(
        "--encoder",
        metavar="WEIGHTS",
        help="give the policy the sentence vectors of this BERT model, such as "
        "sentence-transformers/LaBSE",
    )
    default = _add_experiment(
        experiments,
        "default",
        "the default policy beside a linear baseline on M2M, MultiWOZ and dialog bAbI",
        corpus="the folder that holds m2m/sim-R, m2m/sim-M, multiwoz/ted-paper-split and "
        "dialog-babi",
        own_flags=("only", "draws", "model"),
    )
    _add_contest_flags(
        default, "sim-R-25, sim-R, sim-M-25, sim-M, multiwoz-modular, multiwoz-e2e, babi5 or babi6"
    )
    generation = _add_experiment(
        experiments,
        "generation",
        "the seven response generators on DSTC2, sim-R and sim-M",
        corpus="the folder that holds dstc2/simplified, m2m/sim-R and m2m/sim-M",
        own_flags=("only",),
    )
    _add_pattern_flag(generation, "sim-M/*")


def _add_pattern_flag(parser: argparse.ArgumentParser, example: str) -> None:
    parser.add_argument(
        "--only",
        action="append",
        default=[],
        metavar="PATTERN",
        help=f"train only the runs whose name matches, such as '{example}'; may be repeated",
    )


def _add_contest_flags(parser: argparse.ArgumentParser, rows: str) -> None:
    parser.add_argument(
        "--only",
        action="append",
        default=[],
        metavar="ROW",
        help=f"run only this row: {rows}; may be repeated",
    )
    parser.add_argument(
        "--draws",
        type=int,
        default=DRAWS,
        metavar="N",
        help="runs that a row averages, by other dialogues or seeds (default: %(default)s)",
    )
    parser.add_argument(
        "--model", choices=("policy", "baseline"), help="run only this one (default: both)"
    )


def _add_experiment(
    experiments: Any, name: str, summary: str, corpus: str, own_flags: tuple[str, ...] = ()
) -> argparse.ArgumentParser:
    """Add an experiment's parser. The values of `own_flags` reach its `run` as keywords."""
    parser = experiments.add_parser(name, help=summary, description=f"Reproduce {summary}.")
    parser.add_argument("--corpus", type=Path, required=True, metavar="PATH", help=corpus)
    parser.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help="the folder for runs and results"
    )
    where = parser.add_mutually_exclusive_group()
    where.add_argument(
        "--scheduler",
        metavar="ADDRESS",
        help="a dask scheduler, whose workers see the same paths (default: a local cluster)",
    )
    where.add_argument(
        "--workers", type=int, metavar="N", help="local workers (default: one for every two cores)"
    )
    parser.add_argument("--quick", action="store_true", help="a tiny version, to check the setup")
    add_json_flag(parser)
    parser.set_defaults(run=run, experiment=name, own_flags=own_flags)
    return parser


def run(arguments: argparse.Namespace) -> int:
    if not arguments.corpus.exists():
        raise InputError(f"{arguments.corpus}: no such file or folder.")
    # Absolute, because workers may have another working directory.
    options = Options(
        corpus=arguments.corpus.resolve(),
        out=arguments.out.resolve(),
        cluster=Cluster(arguments.scheduler, arguments.workers),
        quick=arguments.quick,
    )
    experiment = import_module(f"ted_policy.experiments.{MODULES[arguments.experiment]}")
    own = {flag: getattr(arguments, flag) for flag in arguments.own_flags}
    report = experiment.run(options, **own)
    report.write(options.out)
    if arguments.json:
        print_json(report.document())
    else:
        print(report.text())
    return 0
