from benchmarks.reviewing.builder import corrected, finished
from benchmarks.scripted.bots import BOTS

WRONG_PIN = [
    {"intent": "balance"},
    {"action": "utter_ask_pin"},
    {"intent": "inform", "entities": [{"pin": "something"}]},
    {"action": "action_check_pin"},
    {"slot_was_set": [{"login": "failed"}]},
]


def test_the_builder_keeps_a_drafts_way_and_puts_its_suggestion_right():
    right = [{"action": "utter_wrong_pin"}, {"action": "utter_ask_pin"}]
    for suggestion in ([{"action": "utter_logged_in"}], right):
        turns, was_right = corrected(BOTS["bank"], WRONG_PIN + suggestion, len(suggestion))
        assert [act.name for act in turns[-1].acts[1:]] == ["utter_wrong_pin", "utter_ask_pin"]
        assert was_right == (suggestion is right)


def test_the_builder_writes_an_open_reply_and_judges_only_what_was_suggested():
    for first, is_right in (("utter_wrong_pin", True), ("utter_logged_in", False)):
        draft = [*WRONG_PIN, {"action": first}, {"action": "WRITE_THE_REPLY_HERE"}]
        turns, was_right = corrected(BOTS["bank"], draft, 1)
        assert (turns[-1].acts[-1].name, was_right) == ("utter_ask_pin", is_right)


def test_the_builder_refuses_a_conversation_that_the_bot_could_not_have():
    assert corrected(BOTS["bank"], [{"intent": "affirm"}, {"action": "utter_sent"}], 1) is None


def test_the_builder_goes_on_to_the_end_of_the_task():
    bot = BOTS["restaurant"]
    turns, _ = corrected(bot, [{"intent": "book"}, {"action": "utter_ask_day"}], 1)
    intents = [turn.message.intent for turn in finished(bot, turns)]
    assert intents == ["book", "inform", "inform", "inform", "affirm"]
