"""The guards between the network's scores and Rasa, on scores chosen to go wrong."""

import numpy as np
import pytest

from ted_policy.next_action.decision import Decider, TurnContext
from ted_policy.next_action.settings import PolicySettings
from ted_policy.policies.rasa_input import asks, read_turn_context
from ted_policy.policies.trackers import read_history
from ted_policy.stories.robustness.branches import Branches
from ted_policy.stories.robustness.coverage import Coverage
from ted_policy.stories.robustness.roles import Roles
from tests.policies.bots import LISTEN, Bot, slot

BOT = Bot(
    [
        "/greet utter_hello utter_menu",
        "/knock utter_knock utter_knock",
        "/knock utter_knock utter_knock /knock utter_hello",
        "/hum",
        "/perks action_look_up $tier=gold utter_gold",
        "/perks action_look_up $tier=silver utter_silver",
        "/rate utter_wait action_look_up $tier=gold utter_gold",
        "/rate utter_wait action_look_up $tier=silver utter_silver",
        "/tea utter_ask_milk /affirm utter_enjoy",
        "/cake utter_ask_cream /affirm utter_enjoy",
        *(f"/{thing} utter_ask_{thing} /inform+{thing} utter_sent" for thing in "abc"),
        *(f"/{thing} utter_ask_{thing} /stop utter_stopped" for thing in "ab"),
    ],
    slots={"tier": slot("categorical", values=["gold", "silver"])},
)


def decide(line, favourite, margin=9.0, **settings):
    stories = BOT.stories()
    roles = Roles(stories)
    labels = sorted({label for story in stories for label in story.labels})
    decider = Decider(labels, Coverage.of(roles, Branches(roles)), (), PolicySettings(**settings))
    scores = np.linspace(0, 0.1, len(labels)) + margin * (np.array(labels) == favourite)
    tracker = BOT.conversation(line)
    history = read_history(tracker, BOT.domain, 256)
    return decider(history, scores, np.zeros(0), read_turn_context(tracker, BOT.domain))


@pytest.mark.parametrize("line", ["/unheard_of", "/greet"])
def test_abstaining_is_never_silence(line):
    decision = decide(line, LISTEN)
    assert decision.abstained and decision.action != LISTEN and 0 < decision.confidence < 0.1


def test_an_answer_with_one_reply_is_accepted_only_at_a_question_of_the_same_kind():
    assert decide("/c utter_ask_c /affirm", "utter_enjoy").abstained
    assert decide("/tea utter_ask_milk /stop", "utter_stopped").abstained
    assert not decide("/c utter_ask_c /stop", "utter_stopped").abstained


def test_at_a_new_place_an_intent_gets_only_a_reply_that_stories_give_it():
    decision = decide("/c utter_ask_c /stop", "utter_gold")
    assert (decision.action, decision.abstained) == ("utter_stopped", None)
    assert "utter_gold" in decide("/c utter_ask_c /knock", "utter_gold").abstained
    assert decide("/c utter_ask_c /stop", "utter_gold", abstain=False).action == "utter_gold"


def test_silence_that_a_story_shows_is_kept():
    assert decide("/hum", LISTEN).action == LISTEN


@pytest.mark.parametrize(
    ("line", "favourite"),
    [
        ("/greet utter_hello utter_menu", "utter_hello"),
        ("/knock utter_knock utter_knock", "utter_knock"),
        ("/unheard_of utter_hello", "utter_menu"),
        ("/greet action_of_a_rule", "utter_menu"),
        ("/rate utter_wait action_look_up $tier=wood", "utter_gold"),
    ],
)
def test_looping_or_lost_after_acting_it_listens(line, favourite):
    decision = decide(line, favourite)
    assert decision.abstained and decision.action == LISTEN and 0.9 < decision.confidence < 1


def test_a_repeat_that_a_story_shows_is_kept():
    assert decide("/knock utter_knock", "utter_knock").action == "utter_knock"


def test_an_unlisted_value_falls_back_while_the_bot_has_said_nothing():
    decision = decide("/perks action_look_up $tier=wood", "utter_gold")
    assert "'tier'" in decision.abstained and decision.confidence < 0.1


def test_many_good_actions_are_no_reason_to_fall_back():
    decision = decide("/greet", "utter_hello", margin=0.3)
    assert decision.confidence == pytest.approx(0.31)
    assert decision.probabilities.sum() == pytest.approx(1)


def test_each_guard_can_be_turned_off():
    assert decide("/unheard_of", "utter_menu", abstain=False).confidence > 0.9
    assert decide("/greet utter_hello", "utter_hello", prevent_loops=False).action == "utter_hello"
    assert decide("/greet", "utter_hello", margin=0.3, min_confidence=0).confidence < 0.3


@pytest.mark.parametrize("renormalize", [False, True])
def test_ranking_length_keeps_the_best(renormalize):
    kept = decide("/greet", "utter_hello", 2, ranking_length=2, renormalize_confidences=renormalize)
    assert np.count_nonzero(kept.probabilities) == 2
    assert (kept.probabilities.sum() == pytest.approx(1)) == renormalize


def test_questions_are_told_from_statements_by_their_wording():
    responses = {"utter_sure": [{"text": "Sure?"}], "utter_done": [{"text": "Done."}]}
    domain = Bot(["/go utter_sure action_x"], responses=responses).domain
    assert [asks(a, domain) for a in ("utter_sure", "utter_done", "action_x")] == [
        True,
        False,
        None,
    ]
    assert asks("utter_hello", BOT.domain) is None  # placeholder texts
    assert TurnContext().asks("utter_sure") is None
