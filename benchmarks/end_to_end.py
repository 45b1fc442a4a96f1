"""A pass over end-to-end stories, beside stock TED: `python -m benchmarks.end_to_end`.

Stock's first pass takes so long that it is given a time limit, and the ratio is a lower bound.
"""

from __future__ import annotations

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, Sequence

from benchmarks.harness.common import CORPORA, new_parser
from benchmarks.harness.trained import OURS, STOCK, Run
from benchmarks.policy_rows import seconds_per_pass
from ted_policy.corpora import convert
from ted_policy.rasa_io.config import read_config
from ted_policy.rasa_io.output import quiet_rasa
from ted_policy.rasa_io.training import TrainingJob, train_bot
from ted_policy.support.wording import markdown_table


def config_with(bot: Path, **policy: Any) -> dict[str, Any]:
    return {**read_config(bot / "config.yml").settings, "policies": [{**policy, "max_history": 10}]}


def our_pass(bot: Path) -> float:
    config, archive = config_with(bot, name=OURS), bot / "model.tar.gz"
    job = TrainingJob(bot, bot / "domain.yml", bot / "data", config, augmentation=0, with_nlu=True)
    train_bot(job, archive)
    return seconds_per_pass(Run("e2e", OURS), archive, bot)


def stock_pass(bot: Path, limit: float) -> tuple[float, bool]:
    """The seconds from the start of its first pass, and whether the pass had ended by then."""
    config = config_with(bot, name=STOCK, epochs=1, constrain_similarities=True)
    (bot / "stock.yml").write_text(json.dumps(config), "utf-8")
    command = [sys.executable, "-m", "rasa", "train", "-c", "stock.yml"]
    command += ["--augmentation", "0", "--skip-validation"]
    log = bot / "stock.log"
    with log.open("wb") as output:
        process = subprocess.Popen(command, cwd=bot, stdout=output, stderr=output)

    def wait_for(sign: str, seconds: float) -> bool:
        deadline = time.perf_counter() + seconds
        while sign not in (said := log.read_text("utf-8", "replace")):
            if process.poll() is not None:
                sys.exit(f"Stock TED stopped before its pass ended:\n{said[-2000:]}")
            if time.perf_counter() > deadline:
                return False
            time.sleep(0.5)
        return True

    try:
        wait_for("Epochs:   0%", float("inf"))
        started = time.perf_counter()
        has_ended = wait_for("Epochs: 100%", limit)
        return time.perf_counter() - started, has_ended
    finally:
        process.kill()
        process.wait()


def main(argv: Sequence[str] | None = None) -> int:
    parser = new_parser("end_to_end", __doc__)
    stories = CORPORA / "multiwoz" / "ted-paper-split" / "e2e"
    parser.add_argument("--stories", type=Path, default=stories, help="in Rasa 1's Markdown")
    parser.add_argument("--minutes", type=float, default=3, help="stock's limit (default: 3)")
    arguments = parser.parse_args(argv)
    quiet_rasa()
    with tempfile.TemporaryDirectory() as scratch:
        bot = Path(scratch, "bot")
        convert("markdown", arguments.stories, bot, "e2e")
        stock, has_ended = stock_pass(bot, 60 * arguments.minutes)
        ours = our_pass(bot)
    over = "" if has_ended else "over "
    row = [f"{over}{stock:.0f} s", f"{ours:.2f} s", f"{over}{stock / ours:.0f}x"]
    print(markdown_table(["One pass: stock", "Ours", "Ratio"], [row]))
    return 0


if __name__ == "__main__":
    sys.exit(main())
