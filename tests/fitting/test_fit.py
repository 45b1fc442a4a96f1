"""The fit's own parts, and the weights that ship."""

import numpy as np
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier

from benchmarks.harness import outcomes
from fitting import measure, workshop
from fitting.boosting import fit_trees
from fitting.catalogue import HERE, UNSEEN, Source, sources
from fitting.conversations import judge, read_conversations
from ted_policy.guard.trees import SHIPPED, load_weights
from tests.guard.chats import reckless


def test_the_plain_arrays_predict_as_scikit_learn_does():
    random = np.random.default_rng(0)
    rows = random.integers(5, size=(600, 6)).astype(np.float32)
    labels = rows[:, 0] * rows[:, 1] + random.normal(size=600) > rows[:, 2]
    keys = {"max_depth": 4, "max_iter": 15, "min_samples_leaf": 40}
    theirs = HistGradientBoostingClassifier(early_stopping=False, **keys).fit(rows, labels)
    ours = fit_trees(rows, labels, np.ones(600), **keys)
    assert ours.probabilities(rows) == pytest.approx(theirs.predict_proba(rows)[:, 1], abs=1e-5)


def test_the_weights_are_small_plain_numbers_and_survive_saving(tmp_path):
    assert SHIPPED.stat().st_size <= 200_000
    load_weights().save(tmp_path / "again.npz")
    with np.load(SHIPPED) as shipped, np.load(tmp_path / "again.npz") as again:
        assert all(shipped[name].dtype.kind in "if" for name in shipped)
        assert all(np.array_equal(shipped[name], again[name]) for name in shipped)


def test_no_fit_sees_the_unseen_bots(shared):
    assert {source.name for source in sources(shared) if source.fold is None} == set(UNSEEN)


def test_each_file_of_conversations_has_judged_replies():
    files = list(HERE.rglob("*.txt"))
    assert files
    for file in files:
        assert any(line.replies for each in read_conversations(file) for line in each.lines), file


@pytest.mark.parametrize(
    ("ran", "replies", "outcome"),
    [
        ("utter_a", "utter_b|utter_a", "right"),
        ("utter_a utter_b", "utter_a *", "right"),
        ("utter_default utter_asked", "FALLBACK", "right"),
        ("utter_asked", "FALLBACK", "right"),
        ("utter_a", "FALLBACK", "wrong other"),
        ("utter_a action_pay", "utter_a", "wrong custom"),
        ("action_default_fallback", "utter_a", "needless fallback"),
        ("", "utter_a", "silence"),
    ],
)
def test_the_verdict_on_a_reply(ran, replies, outcome):
    wanted = [reply.split() for reply in replies.split("|")]
    assert judge(ran.split(), wanted, ["utter_asked"], ["action_pay"]) == outcome


def test_a_small_bot_gives_lessons_and_is_played_with_other_weights(tmp_path):
    folder = HERE / "bots" / "skip-hire-en"
    source = Source(folder.name, "small", folder, (folder / "conversations.txt",))
    lessons = workshop._lessons(source, tmp_path)
    assert all(lesson.examples for lesson in lessons.values()) and len(lessons) == 2
    assert all(rows.is_right.any() for rows in workshop._rows(lessons, load_weights()))

    def right(weights):
        played = measure._play(tmp_path, source, weights, False)
        return sum(conversation.outcome == outcomes.RIGHT for conversation in played)

    assert right(load_weights()) > right(reckless(0))
