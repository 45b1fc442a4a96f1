"""Times what a builder waits for between two edits: watch, check and explain."""

from __future__ import annotations

import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from textwrap import indent
from typing import Callable, Iterator, NamedTuple, Sequence

import yaml

from benchmarks.harness.common import (
    EXAMPLE_BOT,
    ROOT,
    add_folders,
    new_parser,
    parse_with_names,
    timed,
)
from benchmarks.scripted.bots import BOTS
from benchmarks.scripted.project import domain_of, draw, training_data
from ted_policy.cli.flags import at_least
from ted_policy.support.files import read_text, write_file
from ted_policy.support.wording import markdown_table

TRAIN = ["-m", "rasa", "train", "core", "--augmentation", "0"]
TURNS = (40, 160)
LARGE, LARGE_STORIES = "shop", 2_000  # a scripted bot
MESSAGES = (
    *("/greet", "/rent_bike", '/inform{"bike": "electric"}', "/ask_hours", "/affirm"),
    *('/inform{"duration": "a day"}', "/affirm", "/ask_hours"),
)
# A request and its reply that each bot's stories already have, so that no edit is a conflict.
TURN = {
    EXAMPLE_BOT: ("ask_location", ["utter_location"]),
    "sara": ("thank", ["utter_noworries", "utter_anything_else"]),
    LARGE: ("ask_contact", ["utter_contact"]),
}
CHECK_ALONE = (
    "import sys; from ted_policy.cli.main import main; main(['check']); "
    "sys.exit('tensorflow' in sys.modules and 'check imported TensorFlow')"
)

Rows = Iterator[Sequence[str]]


class Bench(NamedTuple):
    bots: Path
    repeats: int
    saves: int

    @contextmanager
    def bot(self, name: str) -> Iterator[Path]:
        """A copy, with our policy in the place of Rasa's."""
        source = ROOT / name if name == EXAMPLE_BOT else self.bots / name
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch, name)
            for file in source.rglob("*.yml"):
                write_file(folder / file.relative_to(source), file.read_bytes())
            if name == LARGE:
                write_large_bot(folder)
            config = read_text(folder / "config.yml")
            ours = config.replace("name: TEDPolicy", "name: ted_policy.TransformerPolicy")
            write_file(folder / "config.yml", ours)
            yield folder

    def seconds(self, folder: Path, *arguments: str) -> float:
        return median(run(folder, *arguments) for _ in range(self.repeats))


def environment() -> dict[str, str]:
    return {**os.environ, "PYTHONPATH": str(ROOT), "RASA_MAX_CACHE_SIZE": "0"}


def run(folder: Path, *arguments: str, statuses: Sequence[int] = (0,)) -> float:
    return timed(lambda: logged(folder, *arguments, statuses=statuses))[1]


def logged(folder: Path, *arguments: str, statuses: Sequence[int] = (0,)) -> str:
    command = [sys.executable, *arguments]
    done = subprocess.run(command, cwd=folder, env=environment(), capture_output=True)
    if done.returncode not in statuses:
        sys.exit(f"{' '.join(command)} failed:\n{done.stderr.decode()[-2000:]}")
    return done.stderr.decode()


def write_large_bot(folder: Path) -> None:
    bot = BOTS[LARGE]
    documents = {
        "domain.yml": domain_of(bot),
        "data/stories.yml": training_data(bot, draw(bot, LARGE_STORIES, "editing")),
        "config.yml": {
            "assistant_id": LARGE,
            "policies": [{"name": "RulePolicy"}, {"name": "TEDPolicy"}],
        },
    }
    for name, document in documents.items():
        write_file(folder / name, yaml.safe_dump(document, sort_keys=False))


def save_story(folder: Path, number: int) -> None:
    """Add a story at the top of the largest story file, so that all the others move."""
    intent, actions = TURN[folder.name]
    turn = f"  - intent: {intent}\n" + "".join(f"  - action: {action}\n" for action in actions)
    story = f"- story: edit {number}\n  steps:\n{turn * (2 + number % 5)}"
    texts = {file: read_text(file) for file in (folder / "data").rglob("*.yml")}
    file = max(texts, key=lambda file: texts[file].count("- story:"))
    # The story takes the place of the last save's, and the indent of the file's own.
    text = re.sub(r"(?m)^( *)- story: edit \d+\n(?:\1 .*\n)*", "", texts[file])
    first = re.compile(r"(?m)^( *)- story:")
    write_file(file, first.sub(lambda found: indent(story, found[1]) + found[0], text, 1))


@contextmanager
def watching(folder: Path) -> Iterator[tuple[int, Callable[[str], None]]]:
    """Its process id, and a function that waits for a line with a given start."""
    command = [sys.executable, "-m", "ted_policy", "watch", "--augmentation", "0"]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen(command, cwd=folder, env=environment(), **pipes) as process:

        def wait_for(start: str) -> None:
            for line in process.stdout:
                if line.startswith(start):
                    return
                if line.startswith("Error"):
                    sys.exit(f"watch: {line}")
            sys.exit("watch has ended.")

        try:
            wait_for("Trained")
            yield process.pid, wait_for
        finally:
            process.terminate()


def watch_rows(bench: Bench) -> Rows:
    for name in TURN:
        by_hand, replayed, trained = [], [], []
        with bench.bot(name) as folder:
            for number in range(bench.repeats):
                save_story(folder, number)
                training = run(folder, *TRAIN)
                by_hand.append(training + run(folder, "-m", "rasa", "test", "core", "--no-plot"))
            with watching(folder) as (_, wait_for):
                for number in range(bench.repeats):
                    started = time.perf_counter()
                    save_story(folder, bench.repeats + number)
                    for start, seconds in (("Replayed", replayed), ("Trained", trained)):
                        wait_for(start)
                        seconds.append(time.perf_counter() - started)
        peer = f"{median(by_hand):.1f} s, for `rasa train core` and `rasa test core`"
        yield f"`watch`, from a save to its report: {name}", peer, f"{median(replayed):.1f} s"
        yield f"`watch`, to the trained network: {name}", peer, f"{median(trained):.1f} s"


def memory_rows(bench: Bench) -> Rows:
    """Of the resident process, on Linux. Each save is trained, for one epoch."""
    with bench.bot(EXAMPLE_BOT) as folder:
        write_file(folder / "config.yml", read_text(folder / "config.yml") + "    max_epochs: 1\n")
        sizes = []
        with watching(folder) as (pid, wait_for):
            for number in range(bench.saves):
                save_story(folder, number)
                wait_for("Trained")
                status = read_text(Path(f"/proc/{pid}/status"))
                sizes.append(int(re.findall(r"VmRSS:\s+(\d+)", status)[0]) / 1024)
    counts = sorted({max(1, bench.saves * tenths // 10) for tenths in (1, 5, 10)})
    title = f"`watch`, memory after {', '.join(map(str, counts))} saves"
    yield title, "-", ", ".join(f"{sizes[count - 1]:.0f} MB" for count in counts)


def check_rows(bench: Bench) -> Rows:
    with bench.bot("sara") as folder:
        ours = bench.seconds(folder, "-c", CHECK_ALONE)
        validate = ["-m", "rasa", "data", "validate", "stories"]
        rasas = median(run(folder, *validate, statuses=(0, 1)) for _ in range(bench.repeats))
    title = "`check` without a model or TensorFlow: sara"
    yield title, f"{rasas:.1f} s, for `rasa data validate stories`", f"{ours:.1f} s"


def explain_rows(bench: Bench) -> Rows:
    """Beyond the time of a conversation of one turn, which is nearly all loading."""
    with bench.bot(EXAMPLE_BOT) as folder:
        run(folder, *TRAIN)
        command = ["-m", "ted_policy", "explain", "--messages"]
        seconds = {
            n: bench.seconds(folder, *command, *islice(cycle(MESSAGES), n)) for n in (1, *TURNS)
        }
    for turns in TURNS:
        yield (
            f"`explain` on {turns} turns, beyond loading",
            "-",
            f"{seconds[turns] - seconds[1]:.1f} s",
        )


ROWS = {
    "watch": watch_rows,
    "memory": memory_rows,
    "check": check_rows,
    "explain": explain_rows,
}


def main(argv: Sequence[str] | None = None) -> None:
    parser = new_parser("editing", __doc__)
    add_folders(parser)
    parser.add_argument("--repeats", type=at_least(1), default=3, help="runs behind each median")
    parser.add_argument("--saves", type=at_least(1), default=100, help="for the row on memory")
    arguments = parse_with_names(parser, ROWS, argv)
    bench = Bench(arguments.bots, arguments.repeats, arguments.saves)
    rows = [row for name in arguments.names for row in ROWS[name](bench)]
    print(markdown_table(["", "Rasa", "Ours"], rows))


if __name__ == "__main__":
    main()
