"""Entry point. Command modules import TensorFlow and Rasa only once they run."""

from __future__ import annotations

import argparse
import atexit
import errno
import gc
import io
import logging
import os
import sys
from importlib import import_module
from typing import Sequence

from ted_policy import __version__
from ted_policy.errors import TedPolicyError
from ted_policy.support.garbage import seldom_collecting

# Each is a module here with `add_parser(commands)`, which sets `run(arguments) -> exit status`.
COMMANDS = (
    "train",
    "check",
    "test",
    "watch",
    "evaluate",
    "compare",
    "explain",
    "diff",
    "review",
    "convert",
    "seq2seq",
    "reproduce",
)

BAD_INPUT = 2
INTERRUPTED = 130
_REFUSALS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.ENAMETOOLONG, errno.ENOMEM)


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="ted-policy",
        description="Train, test and understand a Rasa bot, convert corpora, generate replies.",
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name in COMMANDS:
        import_module(f"ted_policy.cli.{name}").add_parser(commands)
    return parser


@seldom_collecting()
def main(argv: Sequence[str] | None = None) -> int:
    """Run the command that the arguments name, and return its exit status."""
    atexit.register(gc.freeze)  # or Python's last collection takes a second
    arguments = build_parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a story's name may not fit the locale
        sys.stdout.reconfigure(errors="backslashreplace")
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    os.environ.setdefault("RASA_TELEMETRY_ENABLED", "false")
    logging.basicConfig(stream=sys.stderr, format="%(message)s", level=logging.WARNING)
    logging.getLogger("ted_policy").setLevel(logging.INFO)
    try:
        status = arguments.run(arguments)
        sys.stdout.flush()  # where the output goes to a full disk, it may fail only now
        return status
    except TedPolicyError as error:
        print(f"ted-policy: error: {error}", file=sys.stderr)
        return BAD_INPUT
    except KeyboardInterrupt:
        print("ted-policy: interrupted", file=sys.stderr)
        return INTERRUPTED
    except BrokenPipeError:  # the reader (`| head`) has seen enough
        _finish_output()
        return 0
    except Exception as error:
        refusal = _refusal(error)
        if refusal is None:
            raise
        _finish_output()
        print(f"ted-policy: error: {refusal}", file=sys.stderr)
        return BAD_INPUT


def _refusal(error: BaseException) -> str | None:
    """Return a message if a limit of the machine, such as a full disk, caused the error.

    The whole chain of causes is searched, because Rasa wraps what a component raises.
    """
    causes = [error]
    while (earlier := causes[-1].__cause__) and earlier not in causes:
        causes.append(earlier)
    for cause in causes:
        # TensorFlow raises this one for a full disk too, and is too slow to import for its name.
        if isinstance(cause, MemoryError) or type(cause).__name__ == "ResourceExhaustedError":
            is_disk = os.strerror(errno.ENOSPC) in str(cause)
            return f"{os.strerror(errno.ENOSPC)}." if is_disk else "Out of memory."
        if isinstance(cause, OSError) and cause.errno in _REFUSALS:
            place = f"{cause.filename}: " if cause.filename else ""
            return f"{place}{os.strerror(cause.errno)}."
    return None


def _finish_output() -> None:
    """Flush the output, or discard it if that fails, so that Python does not complain at exit."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
