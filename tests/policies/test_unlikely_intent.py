import json
import re
from dataclasses import replace

import pytest

from ted_policy import UnlikelyIntentPolicy
from ted_policy.next_action.intent_model import novelty
from tests.policies.bots import Bot, train

BOT = Bot(
    [
        "/greet utter_greet",
        "/order utter_ask_size /inform utter_ask_sure /affirm utter_ordered",
        "/order utter_ask_size /inform utter_ask_sure /deny utter_cancelled",
        "/order utter_ask_size /why utter_why utter_ask_size /inform utter_ask_sure",
    ],
    rules=["/help utter_help"],
)
ASKED = "/order utter_ask_size /inform utter_ask_sure"
UNLIKELY = "action_unlikely_intent"


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    return train(UnlikelyIntentPolicy, BOT, tmp_path_factory.mktemp("unlikely"))


@pytest.mark.parametrize(
    "line",
    [
        "/greet",
        f"{ASKED} /deny",
        "/order utter_ask_size /why",
        f"/greet utter_greet {ASKED} /affirm utter_ordered /order",
        "/order utter_ask_size /greet",  # a request, which may come anywhere
        "/order utter_ask_size /greet utter_greet /help utter_help /inform",  # still open
        "/help",  # only in a rule
        "/martian",
        "/affirm utter_greet",  # already answered
        f"/affirm {UNLIKELY}",  # already flagged
        "",
    ],
)
def test_it_stays_quiet(trained, line):
    assert not trained.scores(line).any()


@pytest.mark.parametrize("line", ["/affirm", "/order utter_ask_size /deny", f"{ASKED} /inform"])
def test_it_flags_an_intent_out_of_place(trained, line):
    assert trained.next_action(line) == UNLIKELY


def test_the_metadata_is_what_rasa_test_reads(trained):
    metadata = json.loads(json.dumps(trained.predict(f"{ASKED} /inform").action_metadata))
    query = metadata["query_intent"]
    assert query["name"] == "inform"
    assert query["severity"] == pytest.approx(query["threshold"] - query["score"])
    assert query["severity"] > 0
    assert {candidate["name"] for candidate in metadata["ranking"][:2]} == {"affirm", "deny"}


def test_requests_are_flagged_only_where_new_stories_seldom_bring_new_places(trained):
    session, model = BOT.session("/order utter_ask_size /greet"), trained.load().model
    assert not model.judge(session, 0).is_unlikely
    model.expectations.novelty = 0.01
    assert model.judge(session, 0).is_unlikely


def test_novelty_is_the_share_of_messages_that_one_story_alone_has_there():
    stories = Bot(["/a utter_a", "/a utter_a /b utter_b", "/b utter_b /c utter_c"]).stories()
    # /a twice at the start, /b once in each of two places, /c unknown without its story.
    assert novelty(stories) == (2 + 1) / (4 + 1)
    assert novelty([replace(s, name=f"shared > {s.name}") for s in stories]) == 1


def test_the_summary_counts_what_it_flags(trained, tmp_path):
    own, others = re.findall(r"(\d+) of (\d+)", trained.policy.summary.describe("It"))
    assert own == ("0", "10") and 0 < int(others[0]) < int(others[1]) == 10
    deaf = train(
        UnlikelyIntentPolicy, BOT, tmp_path, ignore_intents_list=BOT.domain.intents, max_epochs=1
    )
    assert "and 0 of 10 intents" in deaf.policy.summary.describe("It")


def test_ignored_intents_are_never_flagged(trained):
    assert not trained.scores("/affirm", policy=trained.load(ignore_intents_list=["affirm"])).any()


def test_tolerance_only_ever_lowers_the_thresholds(trained):
    strict, middle, lenient = map(trained.policy.model.thresholds_at, (0, 0.5, 1))
    assert (strict >= middle).all() and (middle >= lenient).all() and (strict > lenient).any()


def test_without_stories_it_loads_and_abstains(tmp_path):
    assert not train(UnlikelyIntentPolicy, Bot([], ["/a utter_a"]), tmp_path).scores("/a").any()
