import time

import pytest

from ted_policy.tools.review.gaps import GapCount
from ted_policy.tools.stores.conversation import Conversation
from tests.tools.review.shop import BUY, LOGIN, as_texts, logged

TRACK = "/track utter_ask_pin /inform:pin action_login"


def counted(bot, *conversations):
    count = GapCount(bot, time.time())
    for sender, events in enumerate(conversations):
        count.add(Conversation(str(sender), "test", events))
    return count


def kinds(bot, events):
    count = counted(bot, events)
    return [kind for nlu in (False, True) for gap in count.ranked(nlu) for kind in gap.kinds]


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        (f"{BUY} /affirm action_buy utter_done", []),
        (f"{BUY} /hours utter_hours /deny utter_stopped", []),
        (f"/close {LOGIN} utter_confirm_close /affirm action_close", []),  # silent, as in a story
        ("/restart action_restart !restart", []),
        ("/affirm FALLBACK", ["fallback"]),
        ("/refund", ["silence"]),
        ("/refund action_track", ["silence"]),
        ("/refund action_track say", []),
        ("/greet utter_hello@0.5", ["unsure"]),
        ("/greet utter_hello@0.5 utter_hello utter_hello", ["loop"]),
        (
            "/buy utter_ask_pin" + " /deny utter_ask_pin" * 4,
            ["loop", "abandoned"],
        ),
        (BUY, ["abandoned"]),
        (f"{BUY} /hours utter_hours", ["abandoned"]),
        (f"{BUY} /refund FALLBACK", ["fallback"]),
        ("/buy utter_ask_pin /inform:pin action_login login=bad utter_done", ["guess"]),
        (f"{TRACK} login=ok utter_ask_item", ["guess"]),
        ("/nlu_fallback utter_pardon", ["not_understood"]),
        ("/nlu_fallback FALLBACK", ["not_understood"]),
        ("/affirm@0.41 FALLBACK", ["doubtful_intent"]),
        ("/greet@0.41 utter_hello", []),
        ("/greet name_form say loop=name_form /nlu_fallback name_form loop= utter_done", []),
    ],
)
def test_each_sign_is_found_and_a_good_turn_has_none(shop, script, expected):
    assert sorted(kinds(shop, logged(script))) == sorted(expected)


@pytest.mark.parametrize(
    ("between", "is_reported"),
    [
        ("", False),
        ("/hours utter_hours utter_confirm", False),
        ("/hours utter_hours", True),
        ("/deny utter_stopped", True),
        ("/refund FALLBACK", True),
    ],
)
def test_a_custom_action_after_an_interruption_is_reported(shop, between, is_reported):
    count = counted(shop, logged(f"{BUY} {between} /affirm action_buy utter_done"))
    assert [gap.key.choice for gap in count.interrupted()] == ["action_buy"] * is_reported


def test_a_mute_custom_action_is_silence_where_the_log_has_messages(shop):
    assert kinds(shop, logged(f"/close {LOGIN} utter_confirm_close say /affirm action_close")) == [
        "silence"
    ]


def test_a_user_who_may_still_answer_has_not_left(shop):
    assert kinds(shop, logged(BUY, start=time.time() - 600)) == []


def test_a_form_loops_only_if_it_asks_for_the_same_slot(shop):
    def form(*slots):
        turns = " ".join(f"/inform name_form say requested_slot={slot}" for slot in slots)
        return logged(f"/greet name_form say loop=name_form {turns}", start=time.time())

    assert kinds(shop, form("a", "b", "c", "d")) == []
    assert kinds(shop, form("a", "a", "a")) == ["loop"]


def test_an_abstention_is_read_wherever_the_policy_logs_it(shop):
    lost, guessed, stopped = logged("/deny FALLBACK"), *map(logged, ["/greet utter_hello"] * 2)
    lost.insert(-3, {"event": "entities", "entities": [], "metadata": {"abstained": "because"}})
    guessed[-2]["metadata"] = stopped[-1]["metadata"] = {"abstained": "because"}
    ways = [
        gap.commonest_examples[0]
        for e in (lost, guessed, stopped)
        for gap in counted(shop, e).ranked(False)
    ]
    assert [(way.kind, way.reason) for way in ways] == [
        (kind, "because") for kind in ("fallback", "fallback", "cut_short")
    ]


def test_gaps_are_ranked_by_conversations_and_grouped_by_the_open_question(shop):
    at_pin = "/buy utter_ask_pin /affirm FALLBACK"
    count = counted(
        shop,
        logged("/affirm FALLBACK " * 5) + logged("/affirm FALLBACK"),
        logged("/greet utter_hello /close utter_ask_pin /hours utter_hours /affirm FALLBACK"),
        logged(at_pin),
        logged(f"/buy {LOGIN} utter_ask_item /nlu_fallback utter_pardon"),
    )
    found = [
        (*gap.key[:2], gap.conversations, gap.kinds["fallback"]) for gap in count.ranked(False)
    ]
    assert found == [("utter_ask_pin", "affirm", 2, 2), ("", "affirm", 1, 6)]
    (nlu,) = count.ranked(True)
    assert (nlu.key.question, nlu.guesses) == ("utter_ask_item", {"buy": 1})
    assert count.affected == {"stories": 3, "nlu": 1}


def test_an_intent_that_no_story_has_is_one_gap_wherever_it_comes(shop):
    count = counted(shop, logged("/refund FALLBACK"), logged(f"{BUY} /refund FALLBACK"))
    assert [(gap.key.question, gap.conversations) for gap in count.ranked(False)] == [(None, 2)]


def test_a_yes_depends_on_its_question(shop):
    assert shop.has_one_reply("hours")
    assert not shop.has_one_reply("affirm")


def test_a_value_that_no_story_shows_is_one_gap_in_every_task(shop):
    wrong = "utter_ask_pin /inform:pin action_login login=bad utter_done"
    (gap,) = counted(shop, logged(f"/buy {wrong}"), logged(f"/close {wrong}")).ranked(False)
    assert (gap.key.reply, gap.conversations) == (("action_login",), 2)


def drop_offs(shop, leaving, staying, leaving_elsewhere=0):
    """No story greets someone who has logged in."""
    again = f"{BUY} /deny utter_stopped /greet utter_hello"
    count = counted(
        shop,
        *[logged(again)] * leaving,
        *[logged(f"{again} /hours utter_hours")] * staying,
        *[logged("/greet utter_hello")] * leaving_elsewhere,
        *[logged("/greet utter_hello /hours utter_hours")] * 10,
    )
    return count.ranked(False), count.affected["stories"]


def test_a_turn_that_no_story_shows_is_a_gap_if_unusually_many_leave_after_it(shop):
    (gap,), affected = drop_offs(shop, 4, 1)
    assert (gap.key.intent, gap.kinds, affected) == ("greet", {"drop_off": 4}, 4)
    assert "after 4 of 5, against 8%" in gap.reason


@pytest.mark.parametrize(
    "counts",
    [(1, 0), (9, 31), (4, 1, 30)],
    ids=["chance", "a small loss", "as many leave where stories show it"],
)
def test_ordinary_leaving_is_no_gap(shop, counts):
    assert drop_offs(shop, *counts) == ([], 0)


def test_texts_are_grouped_by_the_last_action_and_the_doubtful_choice(shop):
    def second(choice, text):
        return as_texts(logged(f"/greet utter_hello /greet {choice}"), "Hi", text)

    count = counted(
        shop,
        *(second("utter_hours@0.4", text) for text in ("Open?", "When?", "Till when?")),
        second("utter_done@0.4", "Thanks"),
        second("utter_done@0.6", "Bye"),  # sure enough, among all responses
    )
    gaps = count.ranked(False)
    found = [(gap.key.question, gap.key.choice, gap.conversations) for gap in gaps]
    assert found == [("utter_hello", "utter_hours", 3), ("utter_hello", "utter_done", 1)]
    assert len(gaps[0].examples) > 1  # so that learning one text does not close the gap
