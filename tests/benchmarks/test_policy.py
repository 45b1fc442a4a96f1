import shutil

import pytest

from benchmarks import policy_rows
from benchmarks.harness import trained
from benchmarks.harness.trained import MEMOIZATION, OURS, STOCK, Run, TrainedRuns
from benchmarks.policy import select
from benchmarks.policy_report import report
from benchmarks.policy_rows import all_rows
from ted_policy import TransformerPolicy
from ted_policy.errors import InputError
from ted_policy.rasa_io.training import TrainingCost
from tests.tools.evaluate.bots import TESTS, write_bot

COSTS = {STOCK: (600.0, 1400.0), OURS: (25.0, 900.0), MEMOIZATION: (1.0, 800.0)}


@pytest.fixture
def store(tmp_path, monkeypatch):
    """A store whose trainings are only noted, in `trained`."""

    def train_bot(job, archive, title):
        name = job.config["policies"][-1]["name"]
        store.trained.append(name)
        seconds, megabytes = COSTS[name]
        return TrainingCost(seconds + 20, {name.rpartition(".")[2]: seconds}, megabytes)

    monkeypatch.setattr(trained, "train_bot", train_bot)
    write_bot(tmp_path / "redp", [])
    store = TrainedRuns(tmp_path / "runs", tmp_path)
    store.trained = []
    return store


def measure(store, words):
    rows = select(all_rows(), words.split())
    for row in rows:
        row.measure(store)
    return report(rows, store)


def test_rows_are_chosen_by_bot_and_kind():
    chosen = select(all_rows(), ["sara", "multiwoz", "untimed"])
    assert [(row.bot, row.kind) for row in chosen] == [
        ("multiwoz", "memory"),
        ("multiwoz", "accuracy"),
        ("sara", "accuracy"),
    ]
    with pytest.raises(InputError, match="Did you mean 'multiwoz'"):
        select(all_rows(), ["multiwos"])


def test_one_training_serves_every_row(store):
    tables = measure(store, "redp training memory")
    assert store.trained == [STOCK, OURS, OURS, MEMOIZATION]  # ours once by each command
    assert "| redp | policy | 600.00 s | 25.00 s | 24.0x |" in tables
    assert "| 600 MB | 100 MB | 6.0x |" in tables


def test_a_change_of_our_source_retrains_ours_only(store, monkeypatch):
    measure(store, "redp training")
    monkeypatch.setattr(TransformerPolicy, "fingerprint_addon", lambda config: "edited")
    assert "| 600.00 s | not run |" in report(select(all_rows(), ["redp", "training"]), store)
    measure(store, "redp training")
    assert store.trained == [STOCK, *[OURS] * 4]


def test_the_time_of_an_untimed_run_is_never_reported(store):
    measure(store, "redp memory")
    assert "600.00 s" not in report(select(all_rows(), ["redp"]), store)
    assert "600.00 s" in measure(store, "redp training")
    assert store.trained.count(STOCK) == 2


def test_a_measurement_lasts_as_long_as_its_model_and_its_code(store, monkeypatch):
    run, counts = Run("redp", STOCK, 1), iter(range(9))

    def measured(timed):
        store.train(run, timed)
        return store.measure(run, "count", lambda *_: next(counts))

    assert [measured(timed) for timed in (False, False, True, False)] == [0, 0, 1, 1]
    monkeypatch.setattr(trained, "_measuring_code", lambda: "edited")
    assert measured(True) == 2 and store.trained == [STOCK, STOCK]


def test_stock_time_per_pass_comes_from_its_progress_bar(tmp_path):
    bar = "Epochs: {0}%|██| {0}/100 [{1}<00:00,  5.00s/it, t_loss=1]\r"
    clocks = {0: "00:00", 1: "00:46", 99: "59:58", 100: "1:00:10"}
    (tmp_path / "training.log").write_text("".join(bar.format(*pair) for pair in clocks.items()))
    run = Run("redp", STOCK, 100)
    assert policy_rows.seconds_per_pass(run, tmp_path / "model.tar.gz", tmp_path) == 36


def test_a_bots_own_keys_are_kept(tmp_path):
    write_bot(tmp_path / "sara", [{"name": "RulePolicy"}, {"name": STOCK, "epochs": 20}])
    assert Run("sara", OURS, seed=0).job(tmp_path).config["policies"] == [
        {"name": "RulePolicy"},
        {"name": OURS, "epochs": 20, "random_seed": 0},
    ]


def test_accuracy_rows_score_one_archive_in_both_ensembles(our_archive, tmp_path, monkeypatch):
    def train_bot(job, archive, title):
        shutil.copy(our_archive, archive)
        return TrainingCost(1.0, {}, 1.0)

    monkeypatch.setattr(trained, "train_bot", train_bot)
    write_bot(
        tmp_path / "sara",
        [{"name": STOCK}],
        tests={"a": "/hours utter_hours", "b": TESTS["endless"]},
    )
    tables = measure(TrainedRuns(tmp_path / "runs", tmp_path), "sara accuracy")
    assert tables.count("| 1/2 stories") == 8
    assert "rules only, ours at augmentation 0" in tables


def test_ours_is_the_mean_of_seeds(store, monkeypatch):
    def scores(run, archive, bot):
        right = 22 if run.policy == STOCK else [28, 30, 29, 30, 30][run.seed]
        return {"ensemble": {"stories_right": right}}

    monkeypatch.setitem(policy_rows._MEASUREMENTS, "accuracy", ("scores", scores))
    tables = measure(store, "redp accuracy")
    assert "| 22 | 29.4 (mean of 28, 30, 29, 30, 30) |" in tables
    assert "stock at 10 epochs" in tables
