"""From the stories' support and scores chosen to go wrong to what Rasa is told."""

from dataclasses import replace

import numpy as np
import pytest
from rasa.shared.core.events import BotUttered

from ted_policy.guard import Guard, StoryGraph, TurnContext
from ted_policy.next_action.decision import Decider
from ted_policy.next_action.settings import PolicySettings
from ted_policy.rasa_io.domains import read_action_kinds
from ted_policy.stories.states import APOLOGY
from tests.policies.bots import LISTEN, Bot, slot

BOT = Bot(
    [
        "/greet utter_hello utter_menu",
        "/knock utter_knock utter_knock",
        "/hum",
        "/perks action_look_up $tier=gold utter_gold",
        "/perks action_look_up $tier=silver utter_silver",
        "/rate utter_wait action_look_up $tier=gold utter_gold",
        "/rate utter_wait action_look_up $tier=silver utter_silver",
        "/tea utter_ask_milk /affirm utter_enjoy",
        *(f"/joke utter_joke_{number}" for number in range(4)),
    ],
    slots={"tier": slot("categorical", values=["gold", "silver"])},
)
GRAPH = BOT.graph()
LABELS = sorted({label for story in GRAPH.stories for label in story.labels})


def decide(line, favourite, margin=9.0, threshold=0.3, events=(), kinds=GRAPH.kinds, **keys):
    settings = PolicySettings(**keys)
    is_corpus = settings.data_kind == "corpus"
    guard = Guard(StoryGraph(GRAPH.stories, (), kinds, settings.for_guard(), is_corpus))
    scores = np.linspace(0, 0.1, len(LABELS)) + margin * (np.array(LABELS) == favourite)
    at, now = guard.read(BOT.session(line, *events)), TurnContext(threshold=threshold)
    return Decider(LABELS, guard, settings)(at, now, lambda: scores)


@pytest.mark.parametrize("favourite", [LISTEN, "action_look_up"])
@pytest.mark.parametrize("threshold", [0.3, 0.04])
def test_the_guess_of_a_lost_policy_is_a_response_below_the_threshold(favourite, threshold):
    decision = decide("/affirm", favourite, threshold=threshold)
    assert decision.abstained and decision.action.startswith("utter_")
    assert 0 < decision.confidence == decision.probabilities.max() < threshold


def test_a_story_word_for_word_is_certain_whatever_the_network_says():
    decision = decide("/greet", "utter_gold")
    assert (decision.action, decision.confidence, decision.abstained) == ("utter_hello", 1, None)
    assert "'story 0'" in decision.guard


def test_off_the_stories_the_confidence_is_a_probability_in_which_the_network_has_a_part():
    liked, disliked = (decide("/hum /greet", best) for best in ("utter_hello", "utter_gold"))
    assert (liked.action, liked.guard, liked.verdict.edge.step.story.name) == (
        "utter_hello",
        None,
        "story 0",
    )
    assert disliked.confidence < liked.confidence < 1


@pytest.mark.parametrize("favourite", ["utter_joke_1", "utter_joke_2"])
def test_the_network_decides_where_the_stories_are_alike(favourite):
    assert decide("/greet utter_hello utter_menu /joke", favourite).action == favourite


def test_where_they_leave_a_choice_the_confidence_is_the_networks_probability():
    decision = decide("/joke", "utter_joke_2", margin=4)
    assert (decision.action, decision.guard) == ("utter_joke_2", None)
    assert decision.confidence == pytest.approx(np.exp(4) / (np.exp(4) + 3), abs=0.01)
    assert np.count_nonzero(decision.probabilities) == 4


@pytest.mark.parametrize("threshold", [0.3, 0.4, 0.7])
def test_many_good_actions_are_no_reason_to_fall_back(threshold):
    decision = decide("/joke", "utter_joke_2", margin=0.1, threshold=threshold)
    assert decision.confidence == pytest.approx(threshold + 0.01) and "0.27" in decision.guard
    assert decision.probabilities.sum() == pytest.approx(1)


def test_silence_that_a_story_shows_is_kept():
    assert decide("/greet utter_hello utter_menu /hum", "utter_gold").action == LISTEN


@pytest.mark.parametrize(
    ("line", "favourite", "keys"),
    [
        ("/greet utter_hello utter_menu", "utter_hello", {"abstain": False}),
        ("/knock utter_knock utter_knock", "utter_knock", {"abstain": False}),
        ("/rate utter_wait action_look_up $tier=wood", "utter_gold", {}),
    ],
)
def test_looping_or_lost_after_speaking_it_listens(line, favourite, keys):
    decision = decide(line, favourite, **keys)
    assert decision.abstained and decision.action == LISTEN and 0.9 < decision.confidence < 1


def test_after_an_action_that_no_story_has_it_listens():
    assert decide("/greet action_of_a_rule", "utter_menu").action == LISTEN


def test_a_repeat_that_a_story_shows_is_kept():
    assert decide("/hum /knock utter_knock", "utter_knock").action == "utter_knock"


def test_an_unlisted_value_undoes_no_action_that_has_run():
    kinds = replace(GRAPH.kinds, asks={**GRAPH.kinds.asks, APOLOGY: False})
    decision = decide("/perks action_look_up $tier=wood", "utter_gold", kinds=kinds)
    assert "'tier'" in decision.abstained and decision.action == APOLOGY


def test_each_guard_can_be_turned_off():
    assert decide("/unheard_of", "utter_menu", abstain=False).confidence > 0.9
    off = {"abstain": False, "prevent_loops": False}
    assert decide("/greet utter_hello", "utter_hello", **off).action == "utter_hello"
    assert decide("/joke", "utter_joke_2", margin=0.1, min_confidence=0).confidence < 0.3


@pytest.mark.parametrize("renormalize", [False, True])
def test_ranking_length_keeps_the_best(renormalize):
    kept = decide("/joke", "utter_joke_1", 2, ranking_length=2, renormalize_confidences=renormalize)
    assert np.count_nonzero(kept.probabilities) == 2
    assert (kept.probabilities.sum() == pytest.approx(1)) == renormalize


def test_questions_are_told_from_statements_by_their_wording():
    texts = {
        "utter_sure": "本当？",
        "utter_done": "See example.org/?page=2.",
        "utter_pick": "Pick.",
    }
    responses = {name: [{"text": text}] for name, text in texts.items()}
    responses["utter_pick"][0]["buttons"] = [{"title": "A", "payload": "/a"}]
    kinds = read_action_kinds(Bot(["/go utter_sure action_x"], responses=responses).domain)
    assert [kinds.asks.get(name) for name in (*texts, "action_x")] == [True, False, True, None]
    assert kinds.is_custom("action_x") and not kinds.is_custom("action_deactivate_loop")
    assert GRAPH.kinds.asks["utter_hello"] is None  # placeholder texts


TOLD = "/rate utter_wait action_look_up"  # which has set no tier


@pytest.mark.parametrize(
    ("line", "events", "responses", "action"),
    [
        (TOLD, [], [APOLOGY], APOLOGY),
        (f"{TOLD} {APOLOGY}", [BotUttered("Sorry.")], [APOLOGY], LISTEN),
        (TOLD, [BotUttered("The server is down.")], [APOLOGY], LISTEN),
        (TOLD, [], [], LISTEN),
    ],
    ids=["breaks off", "only once", "the action has said why", "no such response"],
)
def test_a_reply_that_breaks_off_ends_in_the_fallbacks_words(line, events, responses, action):
    kinds = replace(GRAPH.kinds, asks={**GRAPH.kinds.asks, **dict.fromkeys(responses, False)})
    decision = decide(line, "utter_gold", events=events, kinds=kinds)
    assert decision.action == action and decision.abstained and decision.confidence > 0.9


@pytest.mark.parametrize(("odds", "confidence"), [(0.6, 0.6), (0.1, 0.31)])
def test_a_recorded_conversation_is_followed_with_the_learned_odds(odds, confidence):
    margin = np.log(odds / (1 - odds) * (len(LABELS) - 1))
    decision = decide("/greet", "utter_hello", margin, data_kind="corpus")
    assert (decision.action, decision.confidence) == (
        "utter_hello",
        pytest.approx(confidence, abs=0.02),
    )
