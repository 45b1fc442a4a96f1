"""The generator beside OpenNMT-py and CTranslate2 on DSTC2, in training and in decoding.

Both train a Transformer of one size, without copying, on the same turns. Ours trains anew for more
and more epochs, until it has the best dev BLEU of the peer's checkpoints.
"""

from __future__ import annotations

import argparse
import json
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import median
from typing import Iterator, Sequence

from benchmarks.harness.common import CORPORA, new_parser, timed
from benchmarks.harness.opennmt import OpenNmt
from ted_policy import seq2seq
from ted_policy.errors import TedPolicyError
from ted_policy.seq2seq.data.dataset import Dataset
from ted_policy.seq2seq.scoring.evaluation import Questions
from ted_policy.support.wording import markdown_table

EPOCHS = (1, 2, 3, 4, 6, 8)
BEAM_SIZES = (1, 4)
CHECKPOINTS = 4
ROUNDS = 3  # of decoding, in which the three take turns


def rows(dataset: Dataset, arguments: argparse.Namespace, folder: Path) -> Iterator[list[str]]:
    """Yield the measures, each with the peer's figure, ours, their ratio and CTranslate2's."""
    settings = seq2seq.Settings(copy=False, max_context=arguments.max_context)
    peer, dev = OpenNmt(arguments.environment, folder, settings), Questions.of(dataset, "dev")
    peer.write_split("train", Questions.of(dataset, "train"))
    peer.write_split("dev", dev)
    seconds = peer.train(arguments.steps, CHECKPOINTS, arguments.keys)
    bleu = {name: dev.score(peer.decode(name, 1)[0]).bleu for name in seconds}
    best = max(bleu, key=bleu.__getitem__)

    for epochs in EPOCHS:
        generator = seq2seq.train(dataset, folder / "ours", replace(settings, epochs=epochs))
        reached = seq2seq.evaluate(generator, dataset, "dev").bleu
        if reached >= bleu[best]:
            break
    title = f"Training, to a dev BLEU of {bleu[best]:.1f} and {reached:.1f}"
    yield [title, *_compared(seconds[best], generator.record["seconds"]), ""]

    for size in BEAM_SIZES:
        rounds = [
            (
                peer.decode(best, size)[1],
                _decoding_seconds(folder / "ours", dev, size),
                peer.ctranslate2_seconds(best, size),
            )
            for _ in range(ROUNDS)
        ]
        theirs, ours, limit = map(median, zip(*rounds))
        title = f"Decoding {len(dev.contexts):,} replies, beam {size}"
        yield [title, *_compared(theirs, ours), f"{limit:.1f} s"]


def _decoding_seconds(folder: Path, questions: Questions, beam_size: int) -> float:
    """Time a generator that has just been loaded and traced, as a server's is at its start."""
    generator = seq2seq.Generator.load(folder)
    generator.warm_up(beam_size)
    return timed(partial(questions.ask, generator, beam_size))[1]


def _compared(theirs: float, ours: float) -> list[str]:
    return [f"{theirs:.1f} s", f"{ours:.1f} s", f"{theirs / ours:.1f}x"]


def main(argv: Sequence[str] | None = None) -> None:
    parser = new_parser("generation_peers", __doc__)
    add = parser.add_argument
    add("environment", type=Path, help="a virtual environment that has OpenNMT-py")
    add("--corpus", type=Path, default=CORPORA / "dstc2" / "simplified")
    add("--steps", type=int, default=4000, help="of the peer's training (default: %(default)s)")
    add("--max-context", type=int, default=50, help="in words, for both (default: %(default)s)")
    add("--keys", type=json.loads, default={}, metavar="JSON", help="for the peer's config")
    arguments = parser.parse_args(argv)
    if not (arguments.environment / "bin" / "onmt_train").exists():
        parser.error(f"{arguments.environment} lacks OpenNMT-py")
    try:
        dataset = seq2seq.read_dataset("dstc2", arguments.corpus, user_text="asr")
        with tempfile.TemporaryDirectory() as folder:
            found = list(rows(dataset, arguments, Path(folder)))
    except TedPolicyError as error:
        parser.exit(2, f"{parser.prog}: error: {error}\n")
    print(markdown_table(["", "OpenNMT-py", "Ours", "Ratio", "CTranslate2"], found))


if __name__ == "__main__":
    main()
