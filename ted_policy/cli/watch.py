"""`ted-policy watch`: on each save, say what it broke and where."""

from __future__ import annotations

import argparse
import logging
import multiprocessing.util
import os
import signal
import sys
import tempfile
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Iterator

from ted_policy.cli.flags import (
    add_bot_flags,
    add_command,
    add_ignore_flag,
    existing,
    find_bot_files,
)
from ted_policy.cli.output import add_all_flag
from ted_policy.errors import import_extra
from ted_policy.rasa_io.bot_files import BotFiles
from ted_policy.rasa_io.output import quiet_rasa

_ENDING_SIGNALS = [getattr(signal, n) for n in ("SIGTERM", "SIGHUP") if hasattr(signal, n)]

WORDS = {
    "/intent": 'sends a message, with entities as in /inform{"city": "Rome"}',
    "why": "explains the last reply",
    "again": "plays the conversation again, with the newest model",
    "new": "starts a new conversation",
    "sets": 'says what a custom action does, as in: sets action_look_up{"found": true}',
    "wrong": "explains every wrong step of the stories",
    "findings": "lists all that the checks have found",
    "help": "prints this",
    "quit": "ends, as Ctrl-D does",
}


def add_parser(commands: Any) -> None:
    summary = "on each save, check and retrain the bot, and say what became right or wrong"
    parser = add_command(commands, "watch", summary)
    add = parser.add_argument
    add("-s", "--stories", type=Path, help="the test stories (default: tests, if there are any)")
    add(
        "--augmentation",
        type=int,
        metavar="N",
        help="as in `ted-policy train` (default: none, unless another policy learns)",
    )
    add("--out", type=Path, metavar="DIR", help="keep a whole model here, as watch.tar.gz")
    add_ignore_flag(parser)
    add_bot_flags(parser)
    add_all_flag(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    tests = existing(arguments.stories, "-s") if arguments.stories else Path("tests")
    files = find_bot_files(arguments, needs_config=True)._replace(tests=tests)
    import_extra("watchdog", "watch")
    print(f"Watching {', '.join(map(str, files.paths))}. Starting Rasa...", flush=True)
    bots_cache = Path(os.environ.get("RASA_CACHE_DIRECTORY", ".rasa/cache")).resolve()
    for name in _ENDING_SIGNALS:
        signal.signal(name, _interrupt_once)
    with tempfile.TemporaryDirectory(prefix="ted-policy-") as cache, _temporary_files_in(cache):
        # Nothing is written into the bot, and Rasa draws no progress bars.
        os.environ.update(RASA_CACHE_DIRECTORY=cache, LOG_LEVEL="ERROR")
        sys.path.append(os.getcwd())  # for custom components, as in Rasa's commands

        from ted_policy.rasa_io.processes import prepare_forks

        prepare_forks("ted_policy.tools.watch.preload")
        quiet_rasa()
        _converse(files, arguments, bots_cache if arguments.out else None)
    return 0


def _converse(files: BotFiles, arguments: argparse.Namespace, cache: Path | None) -> None:
    from ted_policy.cli.watch_output import Prompt, WatchPrinter
    from ted_policy.tools.watch.loop import WatchLoop
    from ted_policy.tools.watch.session import WatchOptions

    sys.dont_write_bytecode = True
    prompt = Prompt()
    with prompt.below_output(), ThreadPoolExecutor(1) as pool:
        show = WatchPrinter(sys.stdout, arguments.all)
        logging.getLogger().handlers = [logging.StreamHandler(sys.stderr)]
        options = WatchOptions(arguments.augmentation, arguments.ignore, arguments.out, cache)
        loop = WatchLoop(files, show, options)
        show("Type /intent to talk to the bot, or 'help'.")
        running = pool.submit(loop.run)
        running.add_done_callback(_interrupt_on_failure)
        try:
            for line in prompt.lines(lambda: [*list(WORDS)[1:], *loop.names()]):
                if line == "quit":
                    loop.stop(at_once=prompt.is_terminal)
                    break
                if line == "help":
                    show("\n".join(f"  {word:<10}{what}" for word, what in WORDS.items()))
                else:
                    loop.type(line)
            if not prompt.is_terminal:  # without input it still watches
                running.result()
        except KeyboardInterrupt:
            pass
        finally:
            loop.stop()
    running.result()


def _interrupt_on_failure(running: Future) -> None:
    """Interrupt the main thread, which is waiting for a line, if the watch loop has failed."""
    if running.exception():
        os.kill(os.getpid(), signal.SIGTERM)


def _interrupt_once(number: int, frame: object) -> None:
    """End as on Ctrl-C. A closed terminal signals twice, which must not stop the clearing up."""
    for name in _ENDING_SIGNALS:
        signal.signal(name, signal.SIG_IGN)
    raise KeyboardInterrupt


@contextmanager
def _temporary_files_in(folder: str) -> Iterator[None]:
    """Keep all temporary files in one folder, so that removing it leaves none behind."""
    multiprocessing.util.get_temp_dir()  # it removes its own at exit, and its path must stay short
    usual, tempfile.tempdir = tempfile.tempdir, folder
    try:
        yield
    finally:
        tempfile.tempdir = usual
