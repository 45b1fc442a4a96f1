"""`ted-policy train`: `rasa train`, without the work that the config does not need."""

from __future__ import annotations

import argparse
import logging
import os
import sys
from concurrent.futures import Future, ProcessPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

from ted_policy.cli.flags import add_bot_flags, add_command, at_least, find_archive, find_bot_files
from ted_policy.cli.output import printable
from ted_policy.errors import InputError, TedPolicyError, TrainingError
from ted_policy.rasa_io.bot_files import BotFiles
from ted_policy.rasa_io.config import read_config
from ted_policy.rasa_io.findings import ERROR, WARNING
from ted_policy.rasa_io.output import quiet_rasa, show_rasa_at
from ted_policy.support.wording import counted

logger = logging.getLogger(__name__)

NEEDS_TRAINING, IS_FORCED = 1, 8  # the exit statuses of Rasa's dry run


class Validation(NamedTuple):
    """What `check` makes of the bot before it is trained."""

    remarks: list[tuple[int, str]]  # each with its level of logging
    may_go_on: bool


def add_parser(commands: Any) -> None:
    summary = "train a model as `rasa train` does, in less time"
    parser = add_command(commands, "train", summary)
    add = parser.add_argument
    add("part", nargs="?", choices=["core"], help="train the dialogue policies alone")
    add_bot_flags(parser)
    add("-s", "--stories", dest="data", type=Path, nargs="+", help="the same as --data")
    add("--out", type=Path, default=Path("models"), help="the archive's folder (default: models)")
    add("--fixed-model-name", metavar="NAME", help="the archive's name")
    add(
        "--augmentation",
        type=at_least(0),
        metavar="N",
        help="Rasa's augmentation of stories (default: none, unless another policy learns)",
    )
    add("--force", action="store_true", help="train even what Rasa's cache holds")
    add("--dry-run", action="store_true", help="only say whether anything needs training")
    add(
        "--finetune",
        type=Path,
        nargs="?",
        const=True,
        metavar="MODEL",
        help="start from this model (default: the newest in --out)",
    )
    add("--epoch-fraction", type=float, default=1.0, help="of Rasa's epochs, in fine-tuning")
    add("--persist-nlu-data", action="store_true", help="keep the NLU data in the archive")
    add("--num-threads", type=at_least(1), metavar="N", help="for NLU components that take it")
    add("--debug-plots", action="store_true", help="let Rasa draw the stories' checkpoints")
    add("--skip-validation", action="store_true", help="do not run `ted-policy check` first")
    add(
        "--fail-on-validation-warnings",
        action="store_true",
        help="stop if `ted-policy check` has an error or a warning",
    )
    add("--validation-max-history", type=int, help="has no effect: the config's own is checked")
    for names, level in (
        (["-v", "--verbose"], logging.INFO),
        (["-vv", "--debug"], logging.DEBUG),
        (["--quiet"], logging.WARNING),
    ):
        add(*names, dest="level", action="store_const", const=level, help="as in Rasa")
    parser.set_defaults(run=run, level=logging.INFO)


def run(arguments: argparse.Namespace) -> int:
    files = find_bot_files(arguments, needs_config=True)
    earlier = arguments.out if arguments.finetune is True else arguments.finetune
    earlier = earlier and find_archive(earlier)
    sys.path.insert(1, os.getcwd())  # for custom components, as in Rasa's commands
    quiet_rasa()
    validation = None if arguments.skip_validation else _start_validation(files, arguments)

    from rasa.cli.utils import validate_assistant_id_in_config
    from rasa.engine.exceptions import GraphComponentException
    from rasa.shared.exceptions import RasaException
    from rasa.utils.tensorflow.environment import setup_tf_environment

    from ted_policy.rasa_io.graph_training import GraphTraining, TrainingOptions, new_importer

    remarks, may_go_on = validation.result() if validation else ([], True)
    for level, remark in remarks:
        logger.log(level, "%s", remark)
    if not may_go_on:
        return 1
    show_rasa_at(arguments.level)
    setup_tf_environment()
    for_recipe = {
        "augmentation_factor": arguments.augmentation,
        "debug_plots": arguments.debug_plots,
        "num_threads": arguments.num_threads,
        "persist_nlu_training_data": arguments.persist_nlu_data,
        "finetuning_epoch_fraction": arguments.epoch_fraction,
    }
    given = {key: value for key, value in for_recipe.items() if value is not None}
    options = TrainingOptions(arguments.part == "core", arguments.force, earlier, given)
    try:
        validate_assistant_id_in_config(str(files.config))
        training = GraphTraining(new_importer(files), options)
        if arguments.dry_run:
            is_needed = arguments.force or training.is_needed()
            print("The model needs training." if is_needed else "Nothing needs training.")
            return IS_FORCED if arguments.force else NEEDS_TRAINING * is_needed
        name = arguments.fixed_model_name or training.new_name()
        archive = arguments.out / (name if name.endswith(".tar.gz") else f"{name}.tar.gz")
        training.run(archive)
    except RasaException as error:
        if isinstance(error, TedPolicyError):
            raise
        raise TrainingError(f"Rasa cannot train the bot: {str(error).strip()}") from None
    except GraphComponentException as error:  # a fault of any component, the bot's own included
        logging.getLogger("rasa").debug("The component's traceback:", exc_info=True)
        raise TrainingError(f"{error} {error.__cause__!r}. --debug shows where.") from None
    print(f"The model is saved in {archive}.")
    return 0


def _start_validation(files: BotFiles, arguments: argparse.Namespace) -> Future[Validation]:
    """Check the bot in another process, while this one imports TensorFlow."""
    pool = ProcessPoolExecutor(1)
    validation = pool.submit(_validate, files, arguments.fail_on_validation_warnings)
    validation.add_done_callback(lambda _: pool.shutdown(wait=False))
    return validation


def _validate(files: BotFiles, is_strict: bool) -> Validation:
    """Run `check`. As in Rasa, stories that conflict still train, unless it `is_strict`."""
    from ted_policy.rasa_io.expansion import ENDLESS_PATHS
    from ted_policy.rasa_io.reading import read_bot
    from ted_policy.tools.check.linter import find_all

    assert files.config
    quiet_rasa()
    if read_config(files.config).has_own_importer:
        remark = "The bot is not checked, because it has an importer of its own."
        return Validation([(logging.INFO, remark)], True)
    bot = read_bot(files.domain, files.data, files.config)
    if bot.is_endless:
        worst = bot.story_with_most_paths
        raise InputError(
            f"{worst.place}: `or` and checkpoints make over {ENDLESS_PATHS:,} paths, so Rasa's "
            "training would not end. Write the stories without checkpoints that loop."
        )
    findings = find_all(bot)
    faults = [f for f in findings if f.severity == ERROR or (is_strict and f.severity == WARNING)]
    remarks = [
        (logging.WARNING, f"{printable(fault.describe())}\n    Fix: {printable(fault.fix)}")
        for fault in faults
    ]
    warnings = sum(finding.severity == WARNING for finding in findings)
    if warnings and not is_strict:
        remark = f"`ted-policy check` has {counted(warnings, 'warning')} for this bot."
        remarks.append((logging.INFO, remark))
    return Validation(remarks, not (is_strict and faults))
