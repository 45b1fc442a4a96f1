import itertools
import shutil
from dataclasses import replace

import numpy as np
import pytest

from ted_policy import seq2seq
from ted_policy.errors import InputError, TrainingError
from ted_policy.seq2seq import Generator, Settings
from ted_policy.seq2seq.settings import MODELS
from ted_policy.seq2seq.training import loop as training
from ted_policy.seq2seq.training.update import GeneratorUpdater, scheduled_learning_rate
from tests.seq2seq import toy

SMALL = {"model": "lstm", "width": 8, "copy": False}


@pytest.fixture
def clock(monkeypatch):
    """Each update takes ten seconds."""
    monkeypatch.setattr(training, "monotonic", itertools.count(step=10).__next__)


@pytest.mark.parametrize("model", MODELS)
def test_each_model_learns_the_toy_task(model, tmp_path):
    # Without copying, so that the encoder and the decoder have to do the work.
    dataset, changes = toy.dataset(), {"layers": 2 if model.endswith("act") else 1}
    if MODELS[model].recurrent:  # slower to pick up a name from so far back
        dataset = toy.dataset(toy.NAMES[:3])
        changes.update(learning_rate=0.01, epochs=120 if MODELS[model].attends else 320)
    generator = seq2seq.train(dataset, tmp_path, toy.settings(model=model, copy=False, **changes))
    scores = seq2seq.evaluate(generator, dataset)
    assert (scores.per_dialogue, scores.entity_f1) == (100, 100)


@pytest.mark.parametrize("attention, heads", [("luong", 2), ("bahdanau", 1)])
def test_published_attention_learns_and_is_stored(attention, heads, tmp_path):
    dataset, changes = toy.dataset(toy.NAMES[:3]), {"attention": attention, "heads": heads}
    settings = toy.settings(model="lstm-attention", copy=False, learning_rate=0.01, **changes)
    seq2seq.train(dataset, tmp_path, settings)
    stored = Generator.load(tmp_path)
    assert stored.settings == settings
    assert seq2seq.evaluate(stored, dataset, beam_size=2).per_dialogue == 100


def test_a_killed_training_resumes_to_the_same_weights(tmp_path, monkeypatch, clock, eagerly):
    settings = toy.settings(model="lstm", width=8, epochs=3, batch_tokens=70, dropout=0.2)
    whole = seq2seq.train(toy.dataset(), tmp_path / "whole", settings)
    update, numbers = GeneratorUpdater.update, []

    def update_and_die_once(self, number, learning_rate):
        numbers.append(number)
        if len(numbers) == 6:
            raise KeyboardInterrupt
        return update(self, number, learning_rate)

    monkeypatch.setattr(GeneratorUpdater, "update", update_and_die_once)
    with pytest.raises(KeyboardInterrupt):
        seq2seq.train(toy.dataset(), tmp_path / "cut", settings)
    for _ in range(2):  # the second time, there is nothing left to do
        resumed = seq2seq.train(toy.dataset(), tmp_path / "cut", settings)
    assert numbers == [*range(6), *range(3, 9)]
    np.testing.assert_equal(resumed.network.get_weights(), whole.network.get_weights())
    assert not (tmp_path / "cut" / "checkpoints").exists()


def test_the_budget_stops_training_and_a_larger_one_goes_on(tmp_path, clock, eagerly):
    def trained(minutes, **changes):
        settings = toy.settings(**SMALL, **changes)
        record = seq2seq.train(toy.dataset(), tmp_path, settings, minutes).record
        return record["stopped_by"], [check["steps"] for check in record["checks"]]

    assert trained(0.5) == trained(0.5) == ("budget", [3])
    assert trained(0.1, seed=1) == ("budget", [1])
    assert trained(1) == ("budget", [3, 6])
    for arrays in tmp_path.glob("checkpoints/*/arrays.npz"):
        arrays.write_bytes(b"damaged")
    assert trained(0.3) == ("budget", [2])


def test_early_stopping_keeps_the_best_weights(tmp_path, monkeypatch, eagerly):
    dev_losses, weights = iter([3.0, 1.0, 2.0, 1.5]), []

    def loss(self, examples):
        weights.append(self._network.get_weights())
        return next(dev_losses)

    monkeypatch.setattr(GeneratorUpdater, "loss", loss)
    monkeypatch.setattr(training, "LEAST_UPDATES_A_CHECK", 1)
    seq2seq.train(toy.dataset(), tmp_path, toy.settings(**SMALL, patience=2))
    stored = Generator.load(tmp_path)
    assert [stored.record[key] for key in ("stopped_by", "dev_loss", "epochs")] == [
        "converged",
        1,
        4,
    ]
    np.testing.assert_equal(stored.network.get_weights(), weights[1])


@pytest.mark.parametrize(
    ("keep", "loss_of_mean", "checks", "dev_loss"),
    [("last", None, [3], 1.5), ("mean", 0.5, [1, 2, 3], 0.5), ("mean", 1.2, [1], 1.0)],
)
def test_keep_chooses_the_weights(
    keep, loss_of_mean, checks, dev_loss, tmp_path, monkeypatch, eagerly
):
    dev_losses, weights = iter([3.0, 1.0, 2.0, 1.5, loss_of_mean]), []

    def loss(self, examples):
        weights.append(self._network.get_weights())
        return next(dev_losses)

    monkeypatch.setattr(GeneratorUpdater, "loss", loss)
    monkeypatch.setattr(training, "LEAST_UPDATES_A_CHECK", 1)
    seq2seq.train(toy.dataset(), tmp_path, toy.settings(**SMALL, patience=2, keep=keep))
    stored = Generator.load(tmp_path)
    assert (stored.settings.keep, stored.record["dev_loss"]) == (keep, dev_loss)
    for name, kept in stored.network.get_weights().items():
        np.testing.assert_allclose(kept, np.mean([weights[n][name] for n in checks], 0), atol=1e-6)


def test_a_failed_training_leaves_the_old_model(model_folder, tmp_path, monkeypatch):
    shutil.copytree(model_folder, tmp_path / "model")
    monkeypatch.setattr(GeneratorUpdater, "update", lambda *_: float("nan"))
    with pytest.raises(TrainingError, match="learning_rate"):
        seq2seq.train(toy.dataset(), tmp_path / "model", toy.settings(**SMALL))
    assert Generator.load(tmp_path / "model").settings.model == "transformer"


def test_training_refuses_bad_arguments(tmp_path):
    (tmp_path / "manifest.json").write_text('{"name": "a web app"}')
    with pytest.raises(InputError, match="would be overwritten"):
        seq2seq.train(toy.dataset(), tmp_path)
    with pytest.raises(InputError, match="minutes"):
        seq2seq.train(toy.dataset(), tmp_path / "new", minutes=float("nan"))
    with pytest.raises(InputError, match="no 'train' dialogue"):
        seq2seq.train(replace(toy.dataset(), splits={}), tmp_path / "new")


def test_the_papers_preset_and_the_schedules():
    paper = Settings.preset("paper", model="lstm")
    assert (paper.width, paper.batch_tokens, paper.beta2, paper.epsilon) == (128, 4096, 0.997, 1e-9)
    peak = 0.2 / (128 * 200) ** 0.5
    rates = [scheduled_learning_rate(paper, number, 0.5) for number in (100, 200, 800)]
    assert rates == pytest.approx([peak / 2, peak, peak / 2])
    assert scheduled_learning_rate(Settings(learning_rate=1.0), 1000, 0.75) == 0.25
