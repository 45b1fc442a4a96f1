"""The runs behind the generation tables, and what each does on a worker."""

from __future__ import annotations

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from statistics import fmean
from time import process_time
from typing import TYPE_CHECKING, Any, Iterator, Mapping, Sequence

from ted_policy.corpora.dialogue import DEV, TEST, TRAIN
from ted_policy.errors import InputError
from ted_policy.seq2seq.data.dataset import Dataset
from ted_policy.seq2seq.data.reading import read_dataset
from ted_policy.seq2seq.scoring.evaluation import Questions
from ted_policy.seq2seq.scoring.metrics import AUTHORS, SCORINGS
from ted_policy.seq2seq.settings import MODELS, Settings

if TYPE_CHECKING:
    from ted_policy.seq2seq.generator import Generator

SEED = 0
SEEDS = (0, 1, 2)  # for sim-M, whose few dialogues make one run a matter of luck
BEAM_SIZES = (1, 2, 4)
DROPOUTS = (0.1, 0.3)  # the ends of the paper's range
# Budgets are CPU time, so that a busy machine trains as far as an idle one.
MINUTES = 20
PAPER_MINUTES = 45
FLOOR = "nearest-neighbour"  # the baseline that any model should beat

CORPORA: dict[str, dict[str, str]] = {
    "DSTC2": {"format": "dstc2", "source": "dstc2/simplified", "user_text": "asr"},
    "sim-R": {"format": "m2m", "source": "m2m/sim-R"},
    "sim-M": {"format": "m2m", "source": "m2m/sim-M"},
}

# Every setting is spelled out, so that a change of the defaults or presets moves no table.
PAPER: dict[str, Any] = {
    "width": 128,
    "feed_forward": 512,
    "decoder_layers": None,
    "copy": False,
    "encoder": "turn",
    "recency": False,
    "max_context": 400,
    "dropout": 0.1,
    "hide_rate": 0.0,
    "ponder_cost": 0.01,
    "schedule": "noam",
    "learning_rate": 0.2,
    "warmup_steps": 200,
    "beta1": 0.9,
    "beta2": 0.997,
    "epsilon": 1e-9,
    "batch_tokens": 4096,
    "epochs": 200,
    "patience": 3,
    "seed": SEED,
    "keep": "best",
    "attention": None,
}
# The paper's networks, which do not copy, with our faster encoder and optimiser.
PLAIN: dict[str, Any] = {
    **PAPER,
    "feed_forward": 256,
    "encoder": "dialogue",
    "recency": True,
    "schedule": "linear",
    "learning_rate": 0.003,
    "warmup_steps": 60,
    "beta2": 0.98,
    "epsilon": 1e-8,
    "batch_tokens": 1024,
    "patience": 6,
}
OURS: dict[str, Any] = {**PLAIN, "copy": True, "hide_rate": 0.15}
# The noam schedule needs no last epoch to aim at, so the dev loss alone ends these runs.
CONVERGING: dict[str, Any] = {**PLAIN, "schedule": "noam", "learning_rate": 0.2, "patience": 3}
# On sim-M the dev loss turns upward while dev BLEU and entity F1 still rise.
TO_THE_END: dict[str, Any] = {**PLAIN, "dropout": 0.3, "epochs": 30, "patience": 30, "keep": "last"}
_DROPOUT = {"DSTC2": 0.1, "sim-R": 0.2, "sim-M": 0.25}  # the smaller the corpus, the more
_EPOCHS = {"DSTC2": 8, "sim-R": 10, "sim-M": 14}
_PLAIN_EPOCHS = 5
_CONDITIONED_EPOCHS = {"sim-M": 14, "sim-R": 8}
_LAYERS = {"transformer": 2, "universal-transformer": 3, "universal-transformer-act": 4}
_ATTENTION_LSTMS = ("lstm-attention", "bilstm-attention")
_SWEPT_HEADS = {
    "bilstm-attention": (8, 32),
    "transformer": (1, 8),
    "universal-transformer": (1, 8),
    "universal-transformer-act": (1, 8),
}
_QUICK = {"width": 16, "feed_forward": 16, "layers": 1, "epochs": 1}
_QUICK_DIALOGUES = 8


@dataclass(frozen=True)
class Run:
    """One row of the tables: a corpus, and the generator or baseline tried on it."""

    corpus: str
    group: str  # "floor", "plain", "heads", "luong", "paper", "ours" or "conditioned"
    label: str
    settings: Mapping[str, Any] | None = None
    minutes: float = MINUTES
    dropouts: Sequence[float] = ()  # each is trained, and the lowest dev loss is scored
    seeds: Sequence[int] = (SEED,)  # the first chooses the dropout, and scores are their mean

    @property
    def conditioned(self) -> bool:
        return self.group == "conditioned"

    @property
    def name(self) -> str:
        return f"{self.corpus}/{self.group}/{self.label}"


def all_runs() -> Iterator[Run]:
    """Yield every run, the most telling first, since the whole takes long."""

    def brief(group: str, label: str, model: str, **changes: Any) -> Run:
        return Run("DSTC2", group, label, _settings(PLAIN, model, epochs=_PLAIN_EPOCHS, **changes))

    for corpus, epochs in _CONDITIONED_EPOCHS.items():
        settings = _settings(OURS, "transformer", epochs=epochs)
        yield Run(corpus, "conditioned", "transformer", settings)
    for corpus, epochs in _EPOCHS.items():
        yield Run(corpus, "floor", FLOOR)
        settings = _settings(OURS, "transformer", epochs=epochs, dropout=_DROPOUT[corpus])
        yield Run(corpus, "ours", "transformer", settings)
    models = sorted(MODELS, key=lambda model: model != "transformer")
    for model in models:
        yield Run("sim-M", "plain", model, _as_published(TO_THE_END, model), seeds=SEEDS)
        yield Run("sim-R", "plain", model, _as_published(CONVERGING, model), dropouts=DROPOUTS)
    for model in ("transformer", "bilstm-attention"):
        yield Run("DSTC2", "paper", model, _as_published(PAPER, model), PAPER_MINUTES)
    for model in models:
        yield brief("plain", model, model)
    for model in _ATTENTION_LSTMS:
        yield brief("luong", model, model, attention="luong")
    for model, counts in _SWEPT_HEADS.items():
        for heads in counts:
            yield brief("heads", f"{model}-{heads}", model, heads=heads)
            if model in _ATTENTION_LSTMS:
                yield brief("luong", f"{model}-{heads}", model, heads=heads, attention="luong")


def quick_runs() -> Iterator[Run]:
    """Yield a tiny run for each kind of row."""
    kinds = (
        "sim-M/conditioned/transformer",
        "sim-R/ours/transformer",
        "sim-M/plain/lstm",
        "sim-R/plain/lstm",
        "DSTC2/plain/bilstm-attention",
        "DSTC2/heads/transformer-1",
    )
    for run in all_runs():
        if run.settings is None:
            yield run
        elif run.name in kinds:
            yield replace(run, settings={**run.settings, **_QUICK})


def _settings(recipe: Mapping[str, Any], model: str, **changes: Any) -> dict[str, Any]:
    heads = 4 if model in _LAYERS else 1  # those of the paper's main tables
    return {**recipe, "model": model, "layers": _LAYERS.get(model, 1), "heads": heads, **changes}


def _as_published(recipe: Mapping[str, Any], model: str) -> dict[str, Any]:
    return _settings(recipe, model, attention="luong" if model in _ATTENTION_LSTMS else None)


def read(root: Path, corpus: str, quick: bool, conditioned: bool) -> Dataset:
    options: dict[str, Any] = {**CORPORA[corpus], **({"conditioned": True} if conditioned else {})}
    source = root / options.pop("source")
    if not source.exists():
        places = ", ".join(known["source"] for known in CORPORA.values())
        raise InputError(f"{source}: no such folder. --corpus is the folder that holds {places}.")
    dataset = read_dataset(options.pop("format"), source, **options)
    size = _QUICK_DIALOGUES if quick else None
    return replace(
        dataset, splits={name: dataset.split(name)[:size] for name in (TRAIN, DEV, TEST)}
    )


def perform(
    settings: dict[str, Any] | None,
    minutes: float,
    dropouts: Sequence[float],
    seeds: Sequence[int],
    corpus: str,
    conditioned: bool,
    quick: bool,
    data: str,
    root: Path,
    folder: Path,
) -> dict[str, Any]:
    """Train in `folder`, choose the dropout and the beam size on dev, and score each seed."""
    dataset = read(root, corpus, quick, conditioned)
    if dataset.fingerprint() != data:
        raise InputError(f"{root}: this worker reads other {corpus} data than the command did.")
    dev, test = Questions.of(dataset, DEV), Questions.of(dataset, TEST)
    if settings is None:
        from ted_policy.seq2seq.scoring.evaluation import nearest_responses

        known = Questions.of(dataset, TRAIN)
        return {
            DEV: _scores(dev, nearest_responses(known, dev.contexts)),
            TEST: _scores(test, nearest_responses(known, test.contexts)),
        }

    from ted_policy.seq2seq.training.loop import train_by_clock

    def trained(dropout: float, seed: int) -> Generator:
        tried = Settings(**{**settings, "dropout": dropout, "seed": seed})
        out = folder / f"dropout-{dropout}-seed-{seed}"
        return train_by_clock(dataset, out, tried, minutes, process_time)

    firsts = {dropout: trained(dropout, seeds[0]) for dropout in dropouts or [settings["dropout"]]}
    dev_losses = {dropout: model.record["dev_loss"] for dropout, model in firsts.items()}
    dropout = min(dev_losses, key=dev_losses.__getitem__)
    generators = [firsts[dropout], *(trained(dropout, seed) for seed in seeds[1:])]
    on_dev = {
        size: _mean([_generated(dev, generator, size) for generator in generators])
        for size in BEAM_SIZES
    }
    bleu = {size: scores[AUTHORS]["bleu"] for size, scores in on_dev.items()}
    beam_size = max(BEAM_SIZES, key=bleu.__getitem__)
    on_test = [_generated(test, generator, beam_size) for generator in generators]
    return {
        DEV: on_dev[beam_size],
        TEST: _mean(on_test),
        "test_by_seed": dict(zip(seeds, on_test)),
        "dropout": dropout,
        "dev_loss_by_dropout": dev_losses,
        "beam_size": beam_size,
        "dev_bleu_by_beam_size": bleu,
        "training": {key: value for key, value in generators[0].record.items() if key != "data"},
    }


def _mean(scores: Sequence[Any]) -> Any:
    """Return the mean of several seeds' nested scores. Counts and texts are the first seed's."""
    first = scores[0]
    if isinstance(first, dict):
        return {key: _mean([found[key] for found in scores]) for key in first}
    return fmean(scores) if isinstance(first, float) else first


def _generated(questions: Questions, generator: Generator, beam_size: int) -> dict[str, Any]:
    replies = questions.ask(generator, beam_size)
    return {way: asdict(questions.score_replies(replies, generator, way)) for way in SCORINGS}


def _scores(questions: Questions, answers: Sequence[str]) -> dict[str, Any]:
    return {scoring: asdict(questions.score(answers, scoring)) for scoring in SCORINGS}
