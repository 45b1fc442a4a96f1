"""Entry point. Command modules import TensorFlow and Rasa only once they run."""

from __future__ import annotations

import argparse
import io
import logging
import os
import sys
from importlib import import_module
from typing import Sequence

from ted_policy import __version__
from ted_policy.errors import TedPolicyError

# Each is a module here with `add_parser(commands)`, which sets `run(arguments) -> exit status`.
COMMANDS = ("evaluate", "compare", "explain", "diff", "convert", "seq2seq", "reproduce")

BAD_INPUT = 2
INTERRUPTED = 130


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="ted-policy",
        description="Judge and understand a Rasa bot's policy, convert corpora, generate replies.",
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name in COMMANDS:
        import_module(f"ted_policy.cli.{name}").add_parser(commands)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    arguments = build_parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a story's name may not fit the locale
        sys.stdout.reconfigure(errors="backslashreplace")
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    os.environ.setdefault("RASA_TELEMETRY_ENABLED", "false")
    logging.basicConfig(stream=sys.stderr, format="%(message)s", level=logging.WARNING)
    logging.getLogger("ted_policy").setLevel(logging.INFO)
    try:
        return arguments.run(arguments)
    except TedPolicyError as error:
        print(f"ted-policy: error: {error}", file=sys.stderr)
        return BAD_INPUT
    except KeyboardInterrupt:
        print("ted-policy: interrupted", file=sys.stderr)
        return INTERRUPTED
    except BrokenPipeError:
        # The reader (`| head`) has seen enough. Python would complain again when it flushes.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
