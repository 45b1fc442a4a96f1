import re
from collections import Counter
from dataclasses import replace

import pytest
import yaml
from hypothesis import example, given, settings
from hypothesis import strategies as st
from rasa.shared.core.events import UserUttered
from rasa.shared.core.training_data.story_reader.yaml_story_reader import YAMLStoryReader

from ted_policy.corpora.project.escaping import Escaper
from ted_policy.guard import Reason, Verdict
from ted_policy.rasa_io.reading import read_bot
from ted_policy.rasa_io.sessions import SessionReader
from ted_policy.stories.states import LISTEN, State
from ted_policy.tools.results import StepResult
from ted_policy.tools.review import drafting
from ted_policy.tools.review.listing import analyse_gap
from ted_policy.tools.review.paths import live_path
from ted_policy.tools.review.story_yaml import OPEN_LINE, StoryWriter
from ted_policy.tools.stores.events import as_event
from tests.tools.evaluate.bots import write_yaml
from tests.tools.review.shop import BUY, LOGIN, as_texts, logged
from tests.tools.review.test_gaps import counted

DECLINED = f"{BUY} /deny utter_stopped"


@pytest.fixture(scope="module")
def drafted(shop):
    """The drafts for these conversations, as if the model had not changed since."""

    def draft(*conversations, with_text=False, shop=shop):
        with pytest.MonkeyPatch.context() as patch:
            same = lambda _, example: StepResult(*[example.session[-1]["name"]] * 2)  # noqa: E731
            patch.setattr("ted_policy.tools.review.listing.decide_again", same)
            gaps = counted(shop, *conversations).ranked(False)
            cases = [analyse_gap(shop, gap, with_text) for gap in gaps]
        return drafting.draft_all(shop, cases, with_text), [case.listed for case in cases]

    return draft


def reader_after(model, events):
    reader = SessionReader(model.domain, model.guard)
    reader.take(*map(as_event, events))
    return reader


def finished(text, reply="utter_done"):
    """Return the drafts as a builder leaves them, with the reply written and the marks removed."""
    return re.sub(r"(?m)^  # (?=[- ])", "  ", text).replace(OPEN_LINE, reply)


def outline(text):
    (story,) = yaml.safe_load(finished(text, "OPEN"))["stories"]
    steps = [step for step in story["steps"] if "slot_was_set" not in step]
    return " ".join(step.get("action") or f"/{step['intent']}" for step in steps)


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        # Finished tasks and side turns are left out.
        (
            f"{DECLINED} /close utter_ask_pin /hours utter_hours /deny FALLBACK",
            "/close utter_ask_pin /deny OPEN",
        ),
        (f"{DECLINED} /refund FALLBACK", "/refund OPEN"),
        ("/greet utter_hello /affirm FALLBACK", "/greet utter_hello /affirm OPEN"),
        # The bot's own guess, a confirmation without a login, is where the draft ends.
        ("/refund utter_confirm_close /affirm FALLBACK", "/refund OPEN"),
    ],
)
def test_a_draft_is_the_shortest_way_to_the_first_doubt_and_teaches_nothing_yet(
    drafted, script, expected
):
    drafts, gaps = drafted(logged(script))
    text = drafting.stories_text(drafts)
    assert outline(text) == expected
    assert gaps[0].is_open and not gaps[0].suggestion
    assert YAMLStoryReader().read_from_string(text) == []


def test_only_what_needs_no_confirmation_and_no_login_is_suggested(shop, monkeypatch):
    def suggested(action, probability):
        edge = next(edge for edge in shop.graph.edges if edge.step.action == action)
        verdict = Verdict(action, Reason.RANKED, edge=edge, probability=probability)
        monkeypatch.setattr(shop.guard, "decide", lambda at: verdict)
        return shop.suggestion([State()]) is not None

    assert suggested("utter_hello", 0.9) and not suggested("utter_hello", 0.89)
    assert not any(suggested(a, 1.0) for a in ("action_close", "utter_done", "utter_ask_item"))


def test_a_repair_key_is_named_in_the_place_of_a_draft(drafted):
    drafts, (gap,) = drafted(logged(f"{BUY} /refund FALLBACK", text="Never mind!"))
    assert not drafts and "cancel: {intents: [refund]" in gap.no_draft


def test_the_test_story_is_the_whole_conversation(drafted):
    drafts, _ = drafted(logged("/greet utter_hello /refund FALLBACK"))
    assert outline(drafting.tests_text(drafts)) == "/greet utter_hello /refund OPEN"


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        (BUY, "cannot make people answer"),
        ("/gone FALLBACK", "'gone' is not in the domain"),
        ("/greet utter_hello@0.5", "a story has this very conversation"),
        ("/greet utter_ask_name /affirm FALLBACK", "had stopped following it"),
    ],
)
def test_a_gap_without_a_draft_says_why(drafted, script, reason):
    drafts, (gap,) = drafted(logged(script))
    assert not drafts and reason in gap.no_draft


def test_a_draft_that_would_conflict_is_dropped(drafted, shop_folder):
    drafts, gaps = drafted(logged("/refund FALLBACK"), logged("/deny FALLBACK"))
    name = finished(drafts[1].story[0])
    drafts[1].story = [name, "    steps:", "      - intent: greet", "      - action: utter_done"]

    def read_with(file):
        return read_bot(shop_folder / "domain.yml", [shop_folder / "data", file])

    assert drafting.sound_drafts(drafts, read_with) == drafts[:1]
    assert "story-conflict" in gaps[1].no_draft


@settings(max_examples=8)
@given(st.text(min_size=1))
@example("${HOME} C:\\users\n- action: x\u2028\ud800 [a](b)")
@example("no")
@example("1e3")
def test_users_text_is_left_out_unless_asked_for_and_then_stays_text(drafted, shop, text):
    def written(text, with_text):
        events = logged(f"{BUY} /refund:item FALLBACK", text=text, value=text)
        drafts, _ = drafted(events, with_text=with_text)
        return finished(drafting.tests_text(drafts))

    assert written(text, False) == written("other", False)
    (story,) = YAMLStoryReader(shop.domain).read_from_string(written(text, True))
    messages = [event for event in story.events if isinstance(event, UserUttered)]
    assert [message.intent_name for message in messages] == ["buy", "inform", "inform", "refund"]
    assert messages[-1].entities[0]["value"] == Escaper(Counter()).characters(text)


def test_written_steps_give_the_same_states_again(shop, shop_folder, tmp_path):
    events = logged(
        "login=yes /inform:item action_login login=unheard price=20 stocked=false basket=a "
        "/inform:town name_form loop=name_form /deny utter_stopped name_form loop= !reset_slots"
    )
    town = [event for event in events if event["event"] == "user"][1]
    town["parse_data"]["entities"][0].update(role="to", group="one")
    path = live_path(reader_after(shop, events))[:-1]
    lines = StoryWriter(shop.domain, Escaper(Counter()), False).story("all kinds", path)
    (tmp_path / "a.yml").write_text("\n".join(["stories:", *lines]), encoding="utf-8")
    (story,) = read_bot(shop_folder / "domain.yml", tmp_path).stories
    assert story.states[1:] == tuple(delta.state for delta in path[1:])
    assert story.labels[-1] == LISTEN


def test_a_message_that_counts_as_text_gets_a_draft_only_if_text_is_allowed(drafted):
    events = as_texts(logged("/greet FALLBACK"), "/a [b](c)")
    drafts, (gap,) = drafted(events)
    assert not drafts and "--with-text" in gap.no_draft
    drafts, _ = drafted(events, with_text=True)
    (story,) = YAMLStoryReader().read_from_string(finished(drafting.stories_text(drafts)))
    message = story.events[0]
    assert (message.text, message.intent_name, message.entities) == ("／a ［b］(c)", None, [])


def test_no_turn_before_a_text_is_cut(drafted):
    events = logged(f"{DECLINED} /greet FALLBACK")
    events.insert(-3, {"event": "user_featurization", "use_text_for_featurization": True})
    drafts, _ = drafted(events, with_text=True)
    assert "utter_stopped" in drafting.stories_text(drafts)


def with_stories(shop, shop_folder, *data):
    bot = read_bot(shop_folder / "domain.yml", data)
    return replace(shop, guard=bot.guard)


def test_one_story_closes_an_intent_at_every_question(drafted, shop, shop_folder, tmp_path):
    asked = ["/buy utter_ask_pin", f"/buy {LOGIN} utter_ask_item"]
    drafts, (gap,) = drafted(*(logged(f"{script} /deny FALLBACK") for script in asked))
    assert (gap.title, gap.conversations) == ("/deny at 2 questions", 2)
    text = drafting.stories_text(drafts)
    assert outline(text) == "/deny OPEN"
    text = finished(text, "utter_stopped")
    (tmp_path / "drafts.yml").write_text(text, encoding="utf-8")
    mended = with_stories(shop, shop_folder, shop_folder / "data", tmp_path)
    for script in asked:
        events = logged(f"{script} /deny")[:-1]
        here = reader_after(mended, events).situation
        assert mended.verdict(here).action == "utter_stopped"


def test_a_drop_offs_draft_keeps_the_slot_that_no_story_has_there(drafted):
    staying = [logged("/greet utter_hello /hours utter_hours")] * 10
    drafts, (gap,) = drafted(*[logged(f"{DECLINED} /greet utter_hello")] * 4, *staying)
    assert gap.title == "/greet with no question open, with item at a value that no story has"
    assert outline(drafting.stories_text(drafts)).endswith("utter_stopped /greet OPEN")


def test_a_reply_to_a_text_is_never_suggested(drafted, shop, shop_folder, tmp_path):
    scripts = {
        "mute": ["Hello"],
        "closing": ["Close my account", "action_login", "utter_confirm_close"],
        "buying": ["Sell me a lamp", "action_login", "utter_ask_item"],
    }
    stories = [
        {"story": name, "steps": [{"user": text}, *({"action": action} for action in actions)]}
        for name, (text, *actions) in scripts.items()
    ]
    write_yaml(tmp_path / "texts.yml", {"stories": stories})
    _, (unsure, silent) = drafted(
        *[as_texts(logged("/buy action_login@0.4 say"), "A lamp, please")] * 2,
        as_texts(logged("/greet"), "Hello"),
        with_text=True,
        shop=with_stories(shop, shop_folder, tmp_path),
    )
    assert unsure.is_open and not unsure.suggestion
    assert (silent.kinds, silent.nearest_story["name"]) == ({"silence": 1}, "mute")
