import time

import pytest

from ted_policy.conversations.conversation import Conversation
from ted_policy.review.gaps import GapCount
from tests.review.shop import BUY, LOGIN, logged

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
            "/buy utter_ask_pin" + " /deny utter_ask_pin" * 4 + " /close utter_stopped",
            ["loop"],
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
        gap.commonest_ways[0]
        for e in (lost, guessed, stopped)
        for gap in counted(shop, e).ranked(False)
    ]
    assert [(way.kind, way.reason) for way in ways] == [
        (kind, "because") for kind in ("fallback", "fallback", "cut_short")
    ]


def test_gaps_are_ranked_by_conversations_and_grouped_by_the_open_question(shop):
    at_pin = "/buy utter_ask_pin /deny FALLBACK"
    count = counted(
        shop,
        logged("/affirm FALLBACK " * 5) + logged("/affirm FALLBACK"),
        logged("/greet utter_hello /close utter_ask_pin /hours utter_hours /deny FALLBACK"),
        logged(at_pin),
        logged(f"/buy {LOGIN} utter_ask_item /nlu_fallback utter_pardon"),
    )
    found = [
        (*gap.place[:2], gap.conversations, gap.kinds["fallback"]) for gap in count.ranked(False)
    ]
    assert found == [("utter_ask_pin", "deny", 2, 2), ("", "affirm", 1, 6)]
    (nlu,) = count.ranked(True)
    assert (nlu.place.question, nlu.guesses) == ("utter_ask_item", {"buy": 1})
    assert count.affected == {"stories": 3, "nlu": 1}


def test_an_intent_that_no_story_has_is_one_gap_wherever_it_comes(shop):
    count = counted(shop, logged("/refund FALLBACK"), logged(f"{BUY} /refund FALLBACK"))
    assert [(gap.place.question, gap.conversations) for gap in count.ranked(False)] == [(None, 2)]
