import shutil
from types import SimpleNamespace

import numpy as np
import pytest

from ted_policy.cli.main import main
from ted_policy.corpora import convert
from ted_policy.corpora.project.writing import TEST_FILE, TRAIN_FILE
from ted_policy.experiments.next_action import contests, default_policy, star
from ted_policy.experiments.next_action.datasets import read_split
from ted_policy.experiments.next_action.default_policy import pipeline_features
from ted_policy.next_action.decision import Decision
from ted_policy.next_action.features.text import USER_TEXT
from ted_policy.next_action.settings import PolicySettings
from ted_policy.stories.states import FALLBACK, LISTEN, State, Story
from ted_policy.tools.results import Choice
from tests.experiments.next_action.running import DATA, reproduce

pytestmark = pytest.mark.slow

pytestmark = pytest.mark.filterwarnings("ignore")


def test_star_scores_both_on_the_same_steps_and_resumes(tmp_path, ran, monkeypatch):
    flags = ["--task", "kayak_hire", "--only", "happy-25", "--only", "unhappy"]
    rows = reproduce("star", DATA / "star", tmp_path, *flags)["tables"][0]["rows"]
    assert [(row[0], row[2]) for row in rows] == [("happy-25", "4")] * 2 + [("unhappy", "2")] * 2
    assert sum(contests.POLICY in name for name in ran) == 1

    ran.clear()
    assert reproduce("star", DATA / "star", tmp_path, *flags)["tables"][0]["rows"] == rows
    assert not ran

    # Other code makes other runs of the policy, and keeps those of the baselines.
    monkeypatch.setattr(contests, "code_fingerprint", lambda: "changed")
    reproduce("star", DATA / "star", tmp_path, *flags)
    assert ran == [f"star/kayak_hire/{contests.POLICY}/25 dialogues/draw 1"]


def test_the_nearest_edge_follows_a_schema(tmp_path, ran):
    report = reproduce("star", DATA / "star", tmp_path, "--only", "schemas", "--model", "baseline")
    scores = report["results"]["star/tide_times schema/nearest edge/all/draw 1"]["scores"]["happy"]
    assert (scores["steps_right"], scores["steps"]) == (2, 3)  # the schema has no goodbye


def test_default_runs_the_rows_that_are_named(tmp_path, ran):
    shutil.copytree(DATA / "m2m", tmp_path / "m2m/sim-M")
    report = reproduce("default", tmp_path, tmp_path / "out", "--only", "sim-M-25")
    policy, baseline = (run["scores"]["test"] for run in report["results"].values())
    assert policy["steps"] == baseline["steps"] > 0
    assert [row[2] for row in report["tables"][0]["rows"]] == [
        contests.POLICY,
        "logistic regression",
    ]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--only schema", "Did you mean 'schemas'?"),
        ("--task kayak", "Did you mean 'kayak_hire'?"),
        ("--draws 0", "at least 1"),
        ("--task tide_times --only happy-10", "both to train and to test"),
    ],
)
def test_flags_that_cannot_be_met(flags, message, tmp_path, ran, capsys):
    paths = ["--corpus", str(DATA / "star"), "--out", str(tmp_path)]
    assert main(["reproduce", "star", *paths, *flags.split()]) == 2
    assert message in capsys.readouterr().err and not ran


def test_the_pipeline_learns_its_words_from_training_alone(tmp_path):
    out = tmp_path / "out"
    convert("star", DATA / "star", out)
    training, tested = (read_split(out, file, "", None).stories for file in (TRAIN_FILE, TEST_FILE))
    nlu = pipeline_features(out / "config.yml", training, tested, ())
    known, new = (nlu.of_text(USER_TEXT, t) for t in ("I want to hire a kayak", "Is it stable?"))
    assert (len(known), len(new)) == (6, 1)  # of the new words, training has only "is"


def test_a_fallback_is_wrong_and_confidence_is_taken_before_the_floor(monkeypatch):
    def decision(odds, guard=None):
        return Decision("abc"[np.argmax(odds)], max(odds), np.array(odds), None, guard)

    def decide(model, nlu, places):
        floored = [0.31, 0.2, 0.2] if model.settings.min_confidence else [0.25, 0.2, 0.2]
        known = [decision([0.3, 0.2, 0.1]), decision(floored, "floor"), decision([0.1, 0.7, 0.2])]
        return [known[position] for _, position in places]

    monkeypatch.setattr(default_policy, "_decide", decide)
    predictor = SimpleNamespace(labels=list("abc"))
    model = default_policy.DialogueModel(PolicySettings(), None, predictor, *[None] * 3)
    story = Story((State(LISTEN),) * 3, ("a",) * 3)
    places = [(story, position) for position in range(3)]
    assert default_policy.choose_as_served(model, None, places, ()) == [
        Choice(FALLBACK, 0.3),
        Choice("a", 0.25),
        Choice("b", 0.7),
    ]
    (other,) = default_policy.choose_as_served(model, None, places[2:], ["b"])
    assert other == Choice("c", pytest.approx(2 / 3))


def test_measures_of_confidence_and_the_mean_of_domains():
    steps = [["1", True, 0.95], ["1", True, 0.55], ["1", False, 0.65], ["2", False, 0.15]]
    assert contests.confidence_cells(contests.POLICY, [steps]) == ["0.750", "0.325"]
    assert star._cells("nearest edge", [steps], None) == ["4", "0.500", "0.750", "-"]
    assert star._cells("nearest edge", [steps], {"1": "x", "2": "y"})[:2] == ["4", "0.333"]
    assert star._cells("nearest edge", [steps], {"1": "x", "2": ""})[:2] == ["3", "0.667"]
