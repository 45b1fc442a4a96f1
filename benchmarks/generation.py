"""The generators' two fast paths, and their memory: `python -m benchmarks.generation`.

Compares the once-a-dialogue encoder with the per-turn one, and cached decoding with uncached,
on DSTC2's dev split. Trained models are kept, so an interrupted call resumes.
"""

from __future__ import annotations

import logging
import sys
import time
from dataclasses import replace
from pathlib import Path
from typing import Any, Sequence

from benchmarks.harness.common import CORPORA, ROOT, new_parser, peak_megabytes, timed
from ted_policy import seq2seq
from ted_policy.errors import TedPolicyError
from ted_policy.experiments.reports import ExperimentReport, Table
from ted_policy.seq2seq.data.dataset import Conversation, Dataset
from ted_policy.seq2seq.scoring.evaluation import Questions
from ted_policy.seq2seq.settings import Settings

ENCODERS = ("dialogue", "turn")
TIMED_UPDATES = 100


def seconds_a_pass(dataset: Dataset, settings: Settings) -> float:
    """From the first batches of a shuffled pass. Tracing and the dev loss are left out."""
    from ted_policy.seq2seq.training.loop import prepare

    _, updater = prepare(dataset, settings)
    updater.update(0, 1e-4)
    start = time.perf_counter()
    for number in range(TIMED_UPDATES):
        updater.update(number, 1e-4)
    return (time.perf_counter() - start) / TIMED_UPDATES * updater.updates_an_epoch


def seconds_to_answer(generator: Any, contexts: Sequence[Conversation], cached: bool) -> float:
    """Time greedy search, with the tokenizing and encoding that both ways share."""
    generator.respond_all(contexts[:2], cached=cached)
    return timed(lambda: generator.respond_all(contexts, cached=cached))[1]


def measure(dataset: Dataset, out: Path, epochs: int, with_bleu: bool) -> ExperimentReport:
    settings = {encoder: Settings(encoder=encoder, epochs=epochs) for encoder in ENCODERS}
    passes = {encoder: seconds_a_pass(dataset, settings[encoder]) for encoder in ENCODERS}
    generators = {
        encoder: seq2seq.train(dataset, out / encoder, settings[encoder])
        for encoder in (ENCODERS if with_bleu else ENCODERS[:1])
    }
    memory = peak_megabytes() / 1024
    scores = {name: seq2seq.evaluate(model, dataset, "dev") for name, model in generators.items()}
    bleu = {name: found.bleu for name, found in scores.items()}
    signature = scores["dialogue"].bleu_signature
    contexts = Questions.of(dataset, "dev").contexts
    cached, uncached = (
        seconds_to_answer(generators["dialogue"], contexts, flag) for flag in (True, False)
    )

    def speed(name: str, fast: float, plain: float) -> list[str]:
        return [name, f"{fast:.1f}", f"{plain:.1f}", f"{plain / fast:.1f}x"]

    rows = [speed("seconds a pass, once a dialogue", passes["dialogue"], passes["turn"])]
    if with_bleu:
        gain = bleu["dialogue"] - bleu["turn"]
        figures = [f"{bleu[encoder]:.2f}" for encoder in ENCODERS]
        name = f"dev BLEU after {epochs} epochs"
        rows.append([name, *figures, f"{gain:+.2f}"])
    rows += [
        speed("seconds of decoding, cached", cached, uncached),
        ["peak memory in training, GB", f"{memory:.2f}", "", ""],
    ]
    results = {
        "seconds_a_pass": passes,
        "dev_bleu": bleu,
        "bleu_signature": signature,
        "seconds_to_answer": {"cached": cached, "uncached": uncached},
        "peak_gigabytes": memory,
    }
    header = ["Measure", "Fast path", "Plain", "Gain"]
    table = Table("Generation", header, rows, f"BLEU signature: {signature}" * with_bleu)
    used = {"epochs": epochs, "training_dialogues": len(dataset.split("train"))}
    return ExperimentReport("generation-benchmark", False, [Settings.seed], results, [table], used)


def main(argv: Sequence[str] | None = None) -> int:
    parser = new_parser("generation", __doc__)
    parser.add_argument("--corpus", type=Path, default=CORPORA / "dstc2" / "simplified")
    parser.add_argument("--out", type=Path, default=ROOT / "runs" / "bench-generation")
    parser.add_argument("--epochs", type=int, default=4, help="for each encoder (default: 4)")
    parser.add_argument(
        "--speed-only", action="store_true", help="do not train the per-turn model for its BLEU"
    )
    parser.add_argument("--dialogues", type=int, metavar="N", help="use only N of each split")
    arguments = parser.parse_args(argv)
    logging.getLogger("ted_policy").setLevel(logging.INFO)
    try:
        dataset = seq2seq.read_dataset("dstc2", arguments.corpus, user_text="asr")
        splits = {name: held[: arguments.dialogues] for name, held in dataset.splits.items()}
        dataset = replace(dataset, splits=splits)
        report = measure(dataset, arguments.out, arguments.epochs, not arguments.speed_only)
        report.write(arguments.out)
    except TedPolicyError as error:
        parser.exit(2, f"{parser.prog}: error: {error}\n")
    print(report.text())
    return 0


if __name__ == "__main__":
    sys.exit(main())
