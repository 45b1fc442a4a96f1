"""Training on awkward data. The trainer is shared, so one policy stands for the three."""

import random

import numpy as np
import pytest
from rasa.shared.core.events import ActionExecuted, UserUtteranceReverted
from rasa.shared.exceptions import RasaException

from ted_policy import TransformerPolicy
from ted_policy.next_action.training import update as updater
from ted_policy.rasa_io.stories import read_stories
from tests.policies.bots import LISTEN, Bot, slot, train

FILLER = " ".join(f"/next utter_step_{number}" for number in range(30))


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    bot = Bot(
        [
            "/pay action_sum $total=5 utter_cash",
            "/pay action_sum $total=10 utter_card",
            "/pay action_sum $total=9000 utter_transfer",
            "/cart action_list $items=[1] utter_items",
            "/cart action_list $items=[] utter_empty",
            "utter_opening /greet utter_hello",
            "/odd action_unlikely_intent utter_odd",
            f"/red utter_go {FILLER} /end utter_red",
            f"/blue utter_go {FILLER} /end utter_blue",
            "/toss utter_heads",
            "/toss utter_tails",
        ],
        slots={"total": slot("float", max_value=10_000), "items": slot("list"), "x": slot("any")},
    )
    return train(TransformerPolicy, bot, tmp_path_factory.mktemp("awkward"), augmentation=5)


@pytest.mark.parametrize(
    ("line", "action"),
    [
        ("/pay action_sum $total=4", "utter_cash"),
        ("/pay action_sum $total=11", "utter_card"),
        ("/pay action_sum $total=9500", "utter_transfer"),
        ("/cart action_list $items=[1,2] $x=1", "utter_items"),
        ("/cart action_list $items=[]", "utter_empty"),
        ("utter_opening", LISTEN),
        ("/odd", "utter_odd"),
        (f"/red utter_go {FILLER} /end", "utter_red"),
        (f"/blue utter_go {FILLER} /end", "utter_blue"),
    ],
    ids=lambda value: value[:30],
)
def test_it_learns(awkward, line, action):
    assert awkward.next_action(line) == action


def test_opening_actions_and_warnings_are_never_predicted(awkward):
    assert not {"utter_opening", "action_unlikely_intent"} & set(
        awkward.policy.model.predictor.labels
    )


def test_the_summary_names_the_stories_that_conflict(awkward):
    summary = awkward.policy.summary
    assert summary.wrong_steps == 1
    (conflict,) = summary.conflicts
    assert "'story 9'" in conflict and "'story 10'" in conflict
    assert conflict in summary.warning("TransformerPolicy")


def test_a_rewind_in_a_story_keeps_states_and_actions_paired():
    bot = Bot(["/greet utter_hello /oops utter_pardon"])
    (tracker,) = bot.trackers()
    for event in (UserUtteranceReverted(), ActionExecuted("utter_hello"), ActionExecuted(LISTEN)):
        tracker.update(event)
    (story,) = read_stories([tracker], bot.domain)
    assert [state.action for state in story.states[1:]] == list(story.labels[:-1])


@pytest.fixture(scope="module")
def corpus():
    """After `ask_n` the bot says `utter_n` three times in four, and otherwise shrugs."""
    chance = random.Random(0)

    def turn():
        number = chance.randrange(6)
        return f"/ask_{number} " + (f"utter_{number}" if chance.random() < 0.75 else "utter_shrug")

    return Bot([" ".join(turn() for _ in range(5)) for _ in range(400)])


@pytest.mark.parametrize("sampled", [False, True])
def test_a_corpus_is_not_memorised_and_is_calibrated(corpus, tmp_path, monkeypatch, sampled):
    if sampled:
        monkeypatch.setattr(updater, "MAX_FULL_SOFTMAX", 0)
        monkeypatch.setattr(updater, "SAMPLED_NEGATIVES", 4)
    trained = train(TransformerPolicy, corpus, tmp_path)
    assert trained.policy.summary.is_corpus and "held-out" in trained.policy.summary.stop_reason
    lines = {n: f"/ask_{(n + 1) % 6} utter_shrug /ask_{n}" for n in range(6)}
    assert all(trained.next_action(line) == f"utter_{n}" for n, line in lines.items())
    mean_confidence = np.mean([trained.scores(line).max() for line in lines.values()])
    assert mean_confidence == pytest.approx(0.75, abs=0.08)


def test_a_large_corpus_is_balanced_only_on_request(tmp_path, monkeypatch):
    bot = Bot([*(f"/ask_{n} utter_usual" for n in range(9)), "/odd utter_rare"])

    def scores(limit, **keys):
        monkeypatch.setattr("ted_policy.next_action.training.train.MAX_STEPS", limit)
        keys.update(data_kind="corpus", max_epochs=4, linear_model=False, abstain=False)
        return train(TransformerPolicy, bot, tmp_path, **keys).scores("/odd").tolist()

    large, small = scores(10), scores(1000)
    assert large != small and scores(10, balance_actions=True) == small


def test_a_loss_that_is_not_finite_stops_training(tmp_path, monkeypatch):
    monkeypatch.setattr(updater, "softmax_loss", lambda scores, right: scores[:, 0] / 0.0)
    with pytest.raises(RasaException, match=r"loss is not finite.*step_size"):
        train(TransformerPolicy, Bot(["/greet utter_hello"]), tmp_path)


def test_text_without_a_featurizer_is_refused_plainly(tmp_path):
    with pytest.raises(RasaException, match=r"user: good morning.*CountVectorsFeaturizer"):
        train(TransformerPolicy, Bot(['"good morning" utter_hello']), tmp_path)
