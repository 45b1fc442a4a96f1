import shutil
from dataclasses import fields

import numpy as np
import pytest

import ted_policy
from ted_policy.cli.main import main
from ted_policy.corpora import convert
from ted_policy.corpora.project.writing import TEST_FILE
from ted_policy.experiments.next_action import corpora, multiwoz, subdialogues
from ted_policy.experiments.next_action.baselines import BASELINES, fit_baseline
from ted_policy.experiments.next_action.datasets import read_split, scored_positions, scored_steps
from ted_policy.experiments.next_action.jobs import spread
from ted_policy.experiments.next_action.pinned import OURS, POLICIES, settings_of
from ted_policy.experiments.next_action.runs import thin
from ted_policy.next_action.settings import parse_settings
from ted_policy.stories.states import LISTEN, State, Story
from tests.experiments.next_action.running import DATA, reproduce

pytestmark = pytest.mark.slow

# These act only on Rasa's side or in the guard, and the experiments use neither.
UNPINNED = {
    "priority",
    "anywhere_intents",
    "strict_actions",
    "repair",
    "requires",
    "ranking_length",
    "featurizers",
    "renormalize_confidences",
    "e2e_confidence_threshold",
    "split_entities_by_comma",
}


def test_subdialogues_draws_both_figures_and_resumes(tmp_path, ran):
    report = reproduce("subdialogues", DATA / "redp", tmp_path)
    assert [row[0] for row in report["tables"][0]["rows"]] == list(POLICIES)
    for plot in report["plots"]:
        assert (tmp_path / plot).read_bytes().startswith(b"\x89PNG")
    shown = report["results"]["TED/hotel and restaurant/78/seed 1"]
    assert len(shown["curve"]) == shown["epochs"]
    assert shown["curve"][-1] == shown["scores"]["test"]["accuracy"]
    weights = np.array(shown["attention"]["weights"])
    np.testing.assert_allclose(weights.sum(1), 1, atol=1e-4)
    assert not np.triu(weights, 2).any()

    assert report["settings"]["REDP as published/hotel and restaurant/78/seed 1"]["settings"][
        "as_published"
    ]

    ran.clear()
    some = reproduce("subdialogues", DATA / "redp", tmp_path, "--only", "TED as published/*")
    assert len(some["results"]) == 1 and not ran
    next((tmp_path / "runs").glob("LSTM-hotel*")).unlink()
    again = reproduce("subdialogues", DATA / "redp", tmp_path)
    assert len(ran) == 1 and again["tables"][0] == report["tables"][0]


def test_multiwoz_takes_a_release_or_its_conversion(tmp_path, ran):
    report = reproduce("multiwoz", DATA / "multiwoz", tmp_path / "out")
    paper, beyond, example, published = report["tables"]
    assert {row[1] for row in published["rows"]} == {"TED", "LSTM"}
    assert {row[1] for row in paper["rows"]} == {"TED", "LSTM"}.union(*multiwoz.BASELINES.values())
    assert len(beyond["rows"]) == 2 and all(example["rows"][0])

    ran.clear()
    for mode in ("modular", "e2e"):
        convert("multiwoz", DATA / "multiwoz", tmp_path / "converted" / mode, mode)
    assert reproduce("multiwoz", tmp_path / "converted", tmp_path / "out") == report and not ran


def test_corpora_scores_each_test_set(tmp_path, ran, monkeypatch):
    monkeypatch.setattr(corpora, "POLICIES", ["LSTM"])
    shutil.copytree(DATA / "babi", tmp_path / "dialog-babi")
    report = reproduce("corpora", tmp_path, tmp_path / "out", "--only", "babi5")
    assert [row[2] for row in report["tables"][0]["rows"]] == ["test", "test OOV"]


@pytest.mark.parametrize("name", ["subdialogues", "multiwoz", "corpora", "star", "default"])
def test_a_wrong_corpus_is_named_before_anything_runs(name, tmp_path, ran, capsys):
    corpus = DATA / "m2m"
    assert main(["reproduce", name, "--corpus", str(corpus), "--out", str(tmp_path)]) == 2
    assert str(corpus) in capsys.readouterr().err and not ran


@pytest.mark.parametrize("policy", POLICIES)
def test_every_setting_is_pinned_and_the_papers_rows_have_no_additions(policy):
    kind = getattr(ted_policy, POLICIES[policy][0]).settings_class
    config = settings_of(policy, "stories", 10, seed=1, method=OURS, quick=False)
    assert {field.name for field in fields(kind)} - config.keys() <= UNPINNED
    settings = parse_settings(kind, config)
    assert not (settings.recap or settings.variations or settings.abstain)


def test_smaller_shares_lie_within_larger_ones():
    shares = [thin(range(78), size / 78, seed=3) for size in subdialogues.SIZES]
    assert tuple(map(len, shares)) == subdialogues.SIZES
    assert all(set(small) <= set(large) for small, large in zip(shares, shares[1:]))
    assert thin(range(78), 0.5, seed=3) != thin(range(78), 0.5, seed=4)


def test_the_weight_on_digressions_is_taken_where_the_task_resumes():
    states = ["(start)", "user: book", "ask", "user: chitchat", "chat", "ask", "user: inform", "go"]
    weights = np.tril(np.ones((8, 8))) / np.arange(1, 9)[:, None]
    attention = {"states": states, "weights": weights[1:]}
    assert subdialogues.weight_on_digressions(attention) == pytest.approx(3 / 7)
    assert subdialogues.weight_on_digressions({**attention, "states": states[:3]}) is None


def test_summaries_of_seeds():
    assert spread([1, 2, 3], 1) == "2.0 ± 1.0"
    assert subdialogues.epochs_to(0.9, [[0.1, 0.9, 1.0], [0.5]]) == "2.0 (1 of 2 runs)"
    assert subdialogues.epochs_to(0.9, [[0.5]]) == "never"


@pytest.mark.parametrize("name", list(BASELINES)[:4])  # the others read texts
def test_baselines_predict_labels(name):
    def story(intent, reply):
        return Story((State(), State(LISTEN, intent), State(reply)), (LISTEN, reply, LISTEN))

    hello, bye = story("greet", "Hello!"), story("leave", "Bye!")
    choose = fit_baseline(name, [hello] * 30 + [bye] * 20, {"Hello!": "greeting"})
    second = "greeting" if name == "commonest reply" else "Bye!"
    chosen = [choice.action for choice in choose(scored_steps([hello, bye], ()))]
    assert chosen == ["greeting", LISTEN, second, LISTEN]


@pytest.mark.parametrize(("mode", "steps"), [("modular", 3655), ("e2e", 2716)])
def test_the_scored_steps_are_the_authors(shared, tmp_path, mode, steps):
    convert("markdown", shared / "corpora/multiwoz/ted-paper-split" / mode, tmp_path / mode, mode)
    stories = read_split(tmp_path / mode, TEST_FILE, "", None).stories
    assert (len(stories), sum(len(scored_positions(story)) for story in stories)) == (185, steps)
