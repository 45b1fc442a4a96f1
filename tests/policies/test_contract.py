"""What Rasa and its users expect of each of the three policies."""

import copy
import gc
import json
import logging
import shutil
import weakref
from dataclasses import replace
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rasa.shared.core.events import (
    ActionExecuted,
    ActionExecutionRejected,
    ActionReverted,
    Restarted,
    SessionStarted,
    UserUtteranceReverted,
    UserUttered,
)
from rasa.shared.exceptions import RasaException

import ted_policy
from tests.policies.bots import LISTEN, Bot, create, slot, train

STORIES = [
    "/greet utter_greet",
    "/order utter_ask_size /inform+size utter_ask_sure /affirm utter_ordered",
    "/order utter_ask_size /inform+size utter_ask_sure /deny utter_cancelled",
    "/order utter_ask_size /joke utter_joke utter_ask_size /inform+size utter_ask_sure",
    "/pay action_look_up $member=true utter_discount",
    "/pay action_look_up $member=false utter_full_price",
    "/fly+city#from utter_ask_to",
    "/fly+city#to utter_ask_from",
    "/sign_up sign_up_form @sign_up_form @ utter_welcome",
    "/sign_up sign_up_form @sign_up_form /joke utter_joke sign_up_form @ utter_welcome",
]
BOT = Bot(
    STORIES,
    rules=["/help utter_help"],
    actions=["utter_unused"],
    entities=["size", {"city": {"roles": ["from", "to"]}}],
    slots={"member": slot("bool")},
    forms={"sign_up_form": {"required_slots": []}},
)
TURNS = st.sampled_from(
    [
        "/greet utter_greet",
        "/order utter_ask_size",
        "/inform+size utter_ask_sure",
        "/affirm utter_ordered",
        "/joke utter_joke utter_ask_size",
        "/fly+city#to utter_ask_from",
    ]
)


# The policies differ only in their encoders, so most of the contract is run with one.
each_encoder = pytest.mark.parametrize(
    "kind", ["TransformerPolicy", "LSTMPolicy", "REDPPolicy"], indirect=True, scope="module"
)


@pytest.fixture(scope="module")
def kind(request):
    return getattr(ted_policy, getattr(request, "param", "TransformerPolicy"))


@pytest.fixture(scope="module")
def trained(kind, tmp_path_factory):
    return train(kind, BOT, tmp_path_factory.mktemp("policy"))


@pytest.fixture(scope="module")
def short_sighted(kind, tmp_path_factory):
    """Without the guards, so that every change in the network's input shows."""
    off = {"abstain": False, "prevent_loops": False, "min_confidence": 0}
    return train(kind, BOT, tmp_path_factory.mktemp("short"), max_history=4, max_epochs=1, **off)


@each_encoder
def test_it_stops_by_itself_with_every_step_right(trained):
    assert trained.policy.summary.wrong_steps == 0
    assert "max_epochs" not in trained.policy.summary.stop_reason


@pytest.mark.parametrize(
    ("line", "action"),
    [
        ("/order utter_ask_size /inform+size", "utter_ask_sure"),
        ("/order utter_ask_size /joke utter_joke", "utter_ask_size"),
        ("/greet utter_greet", LISTEN),
        ("/pay action_look_up $member=true", "utter_discount"),
        ("/pay action_look_up $member=false", "utter_full_price"),
        ("/fly+city#from", "utter_ask_to"),
        ("/fly+city#to", "utter_ask_from"),
        ("/sign_up sign_up_form @sign_up_form @", "utter_welcome"),
    ],
)
def test_it_follows_the_stories(trained, line, action):
    assert trained.next_action(line) == action


@each_encoder
def test_a_prediction_has_the_form_that_rasa_needs(trained, kind):
    first, second = trained.predict("/greet"), trained.predict("/greet")
    assert type(first.probabilities) is list and first.probabilities is not second.probabilities
    assert len(first.probabilities) == BOT.domain.num_actions
    assert all(type(p) is float and 0 <= p <= 1 for p in first.probabilities)
    assert (first.policy_name, first.policy_priority) == (kind.__name__, 1)
    assert not (first.is_end_to_end_prediction or first.is_no_user_prediction)


def test_actions_outside_the_stories_get_no_score(trained):
    scores = trained.scores("/help")
    for action in ("utter_unused", "utter_help", "action_restart"):
        assert scores[BOT.domain.index_for_action(action)] == 0


@each_encoder
@given(turns=st.lists(TURNS, max_size=6))
def test_saving_and_loading_are_exact(trained, turns):
    line = " ".join([*turns, "/order"])
    assert (trained.scores(line) == trained.scores(line, policy=trained.fresh)).all()


def test_a_later_load_frees_a_replaced_model(trained, monkeypatch):
    monkeypatch.setattr("ted_policy.policies.base.LOADS_A_COLLECTION", 1)
    gc.disable()
    try:
        graph = weakref.ref(trained.load().model.predictor.scorer._score._traced.graph)
        trained.load()
        assert graph() is None
    finally:
        gc.enable()


@each_encoder
@given(old=st.lists(TURNS, min_size=1, max_size=4), other=st.lists(TURNS, min_size=1, max_size=4))
def test_the_network_reads_nothing_older_than_max_history(short_sighted, old, other):
    recent = "/joke utter_joke utter_ask_size /inform+size"  # four states
    one, two = (short_sighted.scores(" ".join([*turns, recent])) for turns in (old, other))
    assert (one == two).all()


def test_the_guard_reads_the_whole_session_whatever_max_history_says(trained):
    detour = "/greet utter_greet " * 130  # more than the 256 states that the network reads
    asked = f"/order utter_ask_size /inform+size utter_ask_sure {detour}/affirm"
    assert trained.next_action(asked) == "utter_ordered"
    assert trained.next_action(f"{detour}/affirm") is None


def test_the_oldest_state_within_max_history_matters(short_sighted):
    one, two = (
        short_sighted.scores(f"{oldest} utter_joke utter_ask_size /inform+size")
        for oldest in ("/joke", "/greet")
    )
    assert not np.allclose(one, two, atol=1e-6)


@each_encoder
@pytest.mark.parametrize("model", ["trained", "short_sighted"])
def test_stories_in_a_batch_are_scored_as_live_conversations(request, kind, model):
    """So the future cannot leak, padding changes nothing, and both see the same states."""
    trained = request.getfixturevalue(model)
    trackers = [tracker for tracker in BOT.trackers() if not tracker.is_rule_tracker]
    batch = trained.policy.decide_stories(trackers, BOT.domain)
    backwards = trained.policy.decide_stories(trackers[::-1], BOT.domain)[::-1]
    columns = [
        BOT.domain.index_for_action(label) for label in trained.policy.model.predictor.labels
    ]
    for tracker, decisions, again in zip(trackers, batch, backwards):
        events = list(tracker.events)
        ends = [end for end, event in enumerate(events) if isinstance(event, ActionExecuted)]
        assert len(ends) == len(decisions)
        for end, decision, reordered in zip(ends, decisions, again):
            live = trained.scores("", *events[:end])[columns]
            assert decision.probabilities == pytest.approx(live, abs=1e-4)
            assert reordered.probabilities == pytest.approx(live, abs=1e-4)


def test_the_same_data_gives_the_same_model_in_any_order(kind, short_sighted, tmp_path):
    again = create(kind, tmp_path, BOT, **short_sighted.config)
    again.fresh.train(BOT.trackers()[::-1], BOT.domain)
    weights = short_sighted.policy.model.predictor.network.get_weights()
    for name, array in again.fresh.model.predictor.network.get_weights().items():
        assert (array == weights[name]).all(), name


def test_a_warning_leaves_no_trace(trained):
    warned = trained.scores("/order", ActionExecuted("action_unlikely_intent"))
    assert (warned == trained.scores("/order")).all()


def test_an_undone_action_is_not_run_again(trained):
    assert trained.next_action("/greet", ActionExecuted("utter_greet"), ActionReverted()) == LISTEN


def test_the_network_does_not_read_a_reverted_turn(short_sighted):
    reverted = [*BOT.conversation("/greet utter_greet").events, UserUtteranceReverted()]
    answer = BOT.conversation("/inform+size").events
    after_detour = short_sighted.scores("/order utter_ask_size", *reverted, *answer)
    assert (after_detour == short_sighted.scores("/order utter_ask_size /inform+size")).all()


@each_encoder
def test_the_network_alone_has_learned_the_stories(trained):
    alone = trained.load(abstain=False)
    for story in BOT.stories():
        steps = [position for position, label in enumerate(story.labels) if label]
        decisions = alone.model.decide_all([(story.states, steps)])
        assert [decision.action for decision in decisions] == [story.labels[at] for at in steps]


def test_the_network_takes_part_wherever_no_story_is_followed_word_for_word(trained, monkeypatch):
    line, predictor = "/greet utter_greet /order", trained.policy.model.predictor
    before = trained.scores(line).max()
    monkeypatch.setattr(predictor, "temperature", -predictor.temperature)
    assert trained.scores(line).max() < before
    assert trained.scores("/order").max() == 1


@pytest.mark.parametrize("event", [Restarted(), SessionStarted()])
def test_a_new_session_forgets_the_old_one(trained, event):
    again = trained.scores("/order utter_ask_size", event, *BOT.conversation("/greet").events)
    assert (again == trained.scores("/greet")).all()


def test_the_network_does_not_read_turns_that_only_a_rule_handles(short_sighted):
    by_rule = [
        ActionExecuted(LISTEN),
        UserUttered("/help", {"name": "help"}),
        ActionExecuted("utter_help", hide_rule_turn=True),
        ActionExecuted(LISTEN, hide_rule_turn=True),
        UserUttered("/affirm", {"name": "affirm"}),
    ]
    asked = "/order utter_ask_size /inform+size utter_ask_sure"
    assert (short_sighted.scores(asked, *by_rule) == short_sighted.scores(f"{asked} /affirm")).all()


def test_a_fallback_that_keeps_its_turn_leaves_the_question_open(trained):
    line = "/order utter_ask_size /martian utter_default /inform+size"
    assert trained.next_action(line) == "utter_ask_sure"
    assert len(trained.predict(line).diagnostic_data["attention_weights"]) == 6


def test_the_network_runs_for_a_story_word_for_word_only_if_its_attention_is_read(
    trained, monkeypatch
):
    predictor = trained.policy.model.predictor
    monkeypatch.setattr(predictor, "scorer", mock.Mock(wraps=predictor.scorer))
    prediction = trained.predict("/order utter_ask_size /inform+size")
    assert prediction.max_confidence == 1 and not predictor.scorer.called
    copied = copy.deepcopy(prediction).diagnostic_data
    assert type(copied) is dict and len(copied["attention_weights"]) == 4
    assert predictor.scorer.call_count == 1


def test_a_rejected_form_gives_its_share_to_the_other_actions(short_sighted):
    line = "/sign_up sign_up_form @sign_up_form /joke"
    form = BOT.domain.index_for_action("sign_up_form")
    scores = short_sighted.scores(line, ActionExecutionRejected("sign_up_form"))
    assert short_sighted.scores(line)[form] > 0
    assert scores[form] == 0 and scores.sum() == pytest.approx(1, abs=1e-5)


@pytest.mark.parametrize(
    "line",
    ["", "/martian+wand", "/greet action_of_another_bot", "/pay action_look_up $member=maybe"],
)
def test_input_outside_the_domain_gets_a_prediction(trained, line):
    scores = trained.scores(line)
    assert np.isfinite(scores).all() and scores.max() > 0


@pytest.mark.parametrize("text", ["", "x" * 1_000_000], ids=["empty", "huge"])
def test_a_message_without_an_intent_falls_back(trained, text):
    assert trained.next_action("", ActionExecuted(LISTEN), UserUttered(text)) is None


def test_a_conversation_past_the_cap_is_cut_to_it(trained):
    long, longer = ("/greet utter_greet " * turns + "/order" for turns in (130, 200))
    assert (trained.scores(long) == trained.scores(longer)).all()
    assert len(trained.predict(long).diagnostic_data["attention_weights"]) == 256


@pytest.mark.parametrize("rules", [[], ["/help utter_help"]])
def test_without_stories_it_loads_and_abstains(kind, tmp_path, rules):
    trained = train(kind, Bot([], rules, intents=["help"]), tmp_path)
    assert not trained.scores("/help").any()


def test_a_model_without_its_folder_is_damaged(kind, tmp_path):
    with pytest.raises(RasaException, match="damaged: it lacks the folder"):
        create(kind, tmp_path).load()


def _newer(content):
    return json.dumps({**json.loads(content), "format_version": 99}).encode()


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        *((name, None, "cannot be read") for name in ("manifest.json", "model.json", "arrays.npz")),
        *(
            (name, lambda c: b"", "damaged")
            for name in ("manifest.json", "model.json", "arrays.npz")
        ),
        ("manifest.json", lambda content: content[:40], "damaged"),
        ("arrays.npz", lambda content: content[:-100], "damaged"),
        ("model.json", lambda content: content.replace(b"utter_greet", b"utter_grunt"), "damaged"),
        ("manifest.json", _newer, "format version 99"),
    ],
)
def test_a_damaged_or_newer_model_fails_loudly(trained, kind, tmp_path, name, damage, message):
    copy = create(kind, tmp_path, BOT)
    shutil.copytree(trained.folder, copy.folder)
    path = copy.folder / name
    path.write_bytes(damage(path.read_bytes())) if damage else path.unlink()
    with pytest.raises(RasaException, match=f"{name}.*{message}"):
        copy.load()


@each_encoder
def test_fine_tuning_goes_on_from_the_old_weights(trained, kind, tmp_path, caplog):
    copy = create(kind, tmp_path, BOT, step_size=1e-6, max_epochs=1)
    shutil.copytree(trained.folder, copy.folder)
    with caplog.at_level(logging.WARNING):
        copy.load(finetuning=True).train(BOT.trackers(), BOT.domain)
    assert "max_epochs (1) stopped" in caplog.text
    tuned = replace(copy, policy=copy.load())
    assert tuned.scores("/order") == pytest.approx(trained.scores("/order"), abs=1e-2)
