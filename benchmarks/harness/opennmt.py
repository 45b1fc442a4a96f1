"""OpenNMT-py and CTranslate2 as peers of the generator, run from an environment of their own."""

from __future__ import annotations

import re
import subprocess
from datetime import datetime
from pathlib import Path
from typing import Any, Mapping, Sequence

from ted_policy.errors import TrainingError
from ted_policy.seq2seq.data.examples import context_example
from ted_policy.seq2seq.scoring.evaluation import Questions
from ted_policy.seq2seq.settings import Settings
from ted_policy.support.files import read_text, write_file, write_json

LONGEST_REPLY = 60
DECODED_TOKENS = 8192  # in a batch
# Chosen by dev BLEU after equal times of training.
TUNED = {"learning_rate": 0.25, "warmup_steps": 200, "batch_size": 1024}

_LOGGED = re.compile(r"\[(.+?) INFO\] (?:Start training loop|Saving checkpoint (\S+))")
_CTRANSLATE2 = """
import sys, time, ctranslate2
translator = ctranslate2.Translator("converted", intra_threads=1, inter_threads=2)
sources = [line.split() for line in open("dev.source", encoding="utf-8")]
started = time.perf_counter()
translator.translate_batch(
    sources, beam_size=int(sys.argv[1]), max_batch_size=int(sys.argv[2]), batch_type="tokens"
)
print(time.perf_counter() - started)
"""


class OpenNmt:
    """A Transformer of the size that `settings` give, with its files in `folder`."""

    def __init__(self, environment: Path, folder: Path, settings: Settings) -> None:
        self._programs, self._folder = environment.absolute() / "bin", folder
        self._settings = settings

    def write_split(self, name: str, questions: Questions) -> None:
        """Write the turns that our generator reads, newest first, which suits its positions."""
        lines = []
        for context in questions.contexts:
            turns = context_example(context, self._settings.max_context).turns[::-1]
            lines.append(" ".join(w for turn in turns for w in (f"<{turn.speaker}>", *turn.words)))
        for side, texts in (("source", lines), ("target", questions.references)):
            write_file(self._folder / f"{name}.{side}", "".join(f"{text}\n" for text in texts))

    def train(self, steps: int, checkpoints: int, keys: Mapping[str, Any]) -> dict[str, float]:
        """Return the seconds of training behind each checkpoint, by its file's name."""
        schedule = {"train_steps": steps, "save_checkpoint_steps": steps // checkpoints}
        write_json(self._folder / "config.yml", {**self._config(), **schedule, **TUNED, **keys})
        self._run("onmt_build_vocab", "-config", "config.yml", "-n_sample", "-1")
        (start, _), *saves = _LOGGED.findall(self._run("onmt_train", "-config", "config.yml"))
        return {name: (_time(saved) - _time(start)).total_seconds() for saved, name in saves}

    def decode(self, checkpoint: str, beam_size: int) -> tuple[Sequence[str], float]:
        """Return the replies on the dev split, and the seconds that they took after loading."""
        log = self._run(
            *("onmt_translate", "-model", checkpoint, "-src", "dev.source", "-output", "replies"),
            *("-beam_size", str(beam_size), "-max_length", str(LONGEST_REPLY), "-report_time"),
            *("-batch_type", "tokens", "-batch_size", str(DECODED_TOKENS)),
        )
        seconds = float(re.findall(r"Total translation time \(s\): ([\d.]+)", log)[0])
        return read_text(self._folder / "replies").splitlines(), seconds

    def ctranslate2_seconds(self, checkpoint: str, beam_size: int) -> float:
        """Return the seconds in which the same weights decode the dev split in C++."""
        converter = ("ct2-opennmt-py-converter", "--force", "--unsafe_deserialization")
        self._run(*converter, "--model_path", checkpoint, "--output_dir", "converted")
        log = self._run("python", "-c", _CTRANSLATE2, str(beam_size), str(DECODED_TOKENS))
        return float(log.split()[-1])

    def _config(self) -> dict[str, Any]:
        settings = self._settings
        return {
            "data": {"corpus_1": {"path_src": "train.source", "path_tgt": "train.target"}},
            **{"src_vocab": "words", "share_vocab": True, "share_embeddings": True},
            **{"save_data": "data", "save_model": "model", "overwrite": True},
            **{"encoder_type": "transformer", "decoder_type": "transformer"},
            **{"enc_layers": settings.encoder_depth, "dec_layers": settings.decoder_depth},
            **{"hidden_size": settings.width, "word_vec_size": settings.width},
            **{"heads": settings.heads, "transformer_ff": settings.feed_forward},
            **{"position_encoding": True, "self_attn_type": "scaled-dot"},
            **{"dropout": [settings.dropout], "attention_dropout": [0.0]},
            **{"param_init": 0, "param_init_glorot": True, "seed": 1},
            **{"optim": "adam", "adam_beta2": settings.beta2, "decay_method": "noam"},
            **{"batch_type": "tokens", "normalization": "tokens", "max_grad_norm": 1},
            **{"bucket_size": 16384, "num_workers": 0},
        }

    def _run(self, program: str, *arguments: str) -> str:
        done = subprocess.run(
            [str(self._programs / program), *arguments],
            cwd=self._folder,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )
        if done.returncode:
            raise TrainingError(f"{program} failed:\n{done.stdout[-2000:]}")
        return done.stdout


def _time(logged: str) -> datetime:
    return datetime.strptime(logged, "%Y-%m-%d %H:%M:%S,%f")
