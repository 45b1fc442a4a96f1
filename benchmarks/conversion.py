"""Speed and memory of `ted-policy convert multiwoz`, and how it compares with the TED paper's.

python -m benchmarks.conversion speed MULTIWOZ [--dialogues 1044 10438]
python -m benchmarks.conversion agreement MULTIWOZ AUTHORS_STORIES
"""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from itertools import cycle, islice
from pathlib import Path
from typing import Any

from benchmarks.harness.common import new_parser, peak_megabytes
from ted_policy.corpora import read_multiwoz
from ted_policy.corpora.fields import object_entries
from ted_policy.corpora.markdown.bot import read_markdown_bot
from ted_policy.corpora.project.contents import Step
from ted_policy.corpora.project.from_corpus import corpus_project
from ted_policy.corpora.source import Source
from ted_policy.support.wording import text_table
from ted_policy.tools.results import StepResult


def write_release(source: Path, folder: Path, size: int) -> None:
    """A data.json of `size` dialogues, indented like the release, by repeating the source's."""
    with Source(source) as tree:
        records = [
            json.dumps(record, indent=4)
            for file in tree.find(r"(data|train|val|test)\.json")
            for _, record in islice(object_entries(file.text(), file.name, "MultiWOZ"), 2000)
        ]
    folder.mkdir()
    with (folder / "data.json").open("w", encoding="utf-8") as stream:
        for number, record in enumerate(islice(cycle(records), size)):
            stream.write(f'{"," if number else "{"}\n"D{number}.json": {record}')
        stream.write("\n}")
    for offset, name in enumerate(("valListFile.txt", "testListFile.txt")):
        (folder / name).write_text(
            "".join(f"D{n}.json\n" for n in range(offset, size, 10)), "utf-8"
        )


def time_command(arguments: list[str], report: Path) -> tuple[float, float]:
    """Seconds and peak megabytes of one whole command."""
    start = time.perf_counter()
    with report.open("w", encoding="utf-8") as stream:
        process = subprocess.Popen([sys.executable, "-m", "ted_policy", *arguments], stdout=stream)
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("The conversion failed.")
    return time.perf_counter() - start, peak_megabytes(usage)


def speed(arguments: argparse.Namespace) -> None:
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        for size in arguments.dialogues:
            release, report = Path(scratch, f"release-{size}"), Path(scratch, "summary.json")
            write_release(arguments.source, release, size)
            for mode in ("modular", "e2e"):
                command = ["convert", "multiwoz", str(release), "--db", str(arguments.source)]
                command += ["--mode", mode, "--out", f"{scratch}/out", "--force", "--json"]
                seconds, peak = time_command(command, report)
                splits = json.loads(report.read_text("utf-8"))["splits"].values()
                turns = sum(split["turns"]["read"] for split in splits)
                stored = (release / "data.json").stat().st_size >> 20
                speeds = [f"{seconds:.1f}", round(turns / seconds), round(peak)]
                rows.append([mode, size, turns, stored, *speeds])
    header = ["mode", "dialogues", "turns", "source MB", "seconds", "turns/s", "peak MB"]
    print(text_table(header, rows))


def exchanges(steps: list[Step]) -> list[dict[str, Any]]:
    """Each user turn with its answer, in terms that both conversions share."""
    found: list[dict[str, Any]] = []
    statuses: dict[str, str] = {}
    for step in steps:
        if "intent" in step:
            found.append({"intent": step["intent"], "entities": {}, "actions": [], "booked": []})
        items = [*step.get("entities", ()), *step.get("slot_was_set", ())]
        for name, value in (pair for item in items for pair in item.items()):
            if name.endswith("_status"):
                statuses[name] = value
            elif "intent" in step:
                found[-1]["entities"][name] = value == "dontcare"
        if "action" in step:
            name = step["action"].split("_", 1)[1] if _is_prefixed(step) else step["action"]
            is_call = name.startswith("book_") and not name.startswith("book_booking")
            found[-1]["booked" if is_call else "actions"].append(name)
            found[-1].setdefault("statuses", dict(statuses))
    return found


def _is_prefixed(step: StepResult) -> bool:
    return step["action"].startswith(("utter_", "action_"))


def agreement(arguments: argparse.Namespace) -> None:
    corpus = read_multiwoz(arguments.source)
    ours = {f"story_{story.name}": story for story in corpus_project(corpus, "modular").stories}
    theirs = read_markdown_bot(arguments.stories, "modular").stories
    shared = [story for story in theirs if story.name in ours]
    same: Counter[str] = Counter()
    turns = 0
    for story in shared:
        seen: tuple[dict[str, bool], dict[str, bool]] = ({}, {})
        for a, b in zip(exchanges(ours[story.name].steps), exchanges(story.steps)):
            turns += 1
            # The authors record no counts, and no time after its first mention.
            seen[0].update(a["entities"])
            seen[1].update(b["entities"])
            checks = {
                "intent": a["intent"] == b["intent"],
                "system actions, in any order": sorted(a["actions"]) == sorted(b["actions"]),
                "system actions, in order": a["actions"] == b["actions"],
                "bookings": sorted(a["booked"]) == sorted(b["booked"]),
                "entities": a["entities"] == b["entities"],
                "the authors' entities are among ours": seen[1].items() <= seen[0].items(),
                "status slots before the first action": a["statuses"] == b["statuses"],
            }
            same.update({name: int(agrees) for name, agrees in checks.items()})
    print(f"{len(shared)} of the authors' {len(theirs)} dialogues, {turns} exchanges")
    rows = [[name, count, f"{100 * count / turns:.1f}"] for name, count in same.items()]
    print(text_table(["the same", "exchanges", "%"], rows))


def main() -> None:
    parser = new_parser("conversion", __doc__.splitlines()[0])
    commands = parser.add_subparsers(required=True, dest="command")
    timed, compared = commands.add_parser("speed"), commands.add_parser("agreement")
    for command, run in ((timed, speed), (compared, agreement)):
        command.add_argument("source", type=Path, help="MultiWOZ, with its databases")
        command.set_defaults(run=run)
    timed.add_argument("--dialogues", type=int, nargs="+", default=[1044, 10438])
    compared.add_argument("stories", type=Path, help="the authors' modular Markdown stories")
    arguments = parser.parse_args()
    arguments.run(arguments)


if __name__ == "__main__":
    main()
