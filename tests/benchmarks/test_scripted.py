"""The scripted bots must be learnable, and playing them must judge what a live agent does."""

import asyncio

import pytest

from benchmarks.harness import outcomes
from benchmarks.scripted.bots import BOTS
from benchmarks.scripted.playing import play, train_on
from benchmarks.scripted.program import Act, Message, Turn
from benchmarks.scripted.project import domain_of, draw, story_steps

MEMORY = [{"name": "RulePolicy"}, {"name": "MemoizationPolicy", "max_history": None}]


def visible(bot, slot, value):
    kind = bot.slot_types[slot]
    if not kind.get("influence_conversation", True):
        return None
    return value is not None if kind["type"] == "text" else value


@pytest.mark.parametrize("bot", BOTS.values())
def test_what_a_policy_sees_determines_each_action(bot):
    next_action = {}
    for turns in draw(bot, 1000, "test"):
        seen = ()
        for message, acts, _ in turns:
            seen += (
                message.intent,
                *((e, visible(bot, e, v)) for e, v in message.entities.items()),
            )
            for act in [*acts, Act(outcomes.LISTEN)]:
                assert next_action.setdefault(seen, act.name) == act.name, seen
                seen += (act.name, *((s, visible(bot, s, v)) for s, v in act.slots.items()))


@pytest.mark.parametrize("bot", BOTS.values())
def test_conversations_use_the_whole_domain_and_nothing_else(bot):
    domain = domain_of(bot)
    turns = [turn for turns in draw(bot, 500, "test") for turn in turns]
    assert {turn.message.intent for turn in turns} == set(domain["intents"])
    asked_by_forms = {f"utter_ask_{slot}" for slots in bot.forms.values() for slot in slots}
    by_rasa = {"utter_default", "action_deactivate_loop", *asked_by_forms}
    used = {act.name for turn in turns for act in turn.acts}
    assert used - by_rasa == {*domain["responses"], *domain["actions"], *bot.forms} - by_rasa


def test_a_draw_depends_on_its_seed_alone():
    assert draw(BOTS["bank"], 30, "a")[:10] == draw(BOTS["bank"], 10, "a")
    assert draw(BOTS["bank"], 10, "a") != draw(BOTS["bank"], 10, "b")


def test_a_story_leaves_out_faq_rules_and_the_happy_path_of_a_form():
    clinic = BOTS["clinic"](world=None)
    messages = [("appointment", {}), ("ask_hours", {}), ("inform", {"doctor": "Okafor"})]
    assert story_steps(BOTS["clinic"], [clinic.hear(Message(*m)) for m in messages]) == [
        {"intent": "appointment"},
        {"action": "appointment_form"},
        {"active_loop": "appointment_form"},
        {"slot_was_set": [{"doctor": "Okafor"}]},
    ]


@pytest.fixture(scope="module")
def memorised():
    bot = BOTS["clinic"]
    drawn = draw(bot, 25, "test")
    drawn = [c for c in drawn if not any(turn.message.intent in bot.faq_rules for turn in c)]
    return (*train_on(bot, drawn, MEMORY), drawn)


def test_a_policy_that_memorises_plays_its_own_stories_right(memorised):
    agent, judge, drawn = memorised
    assert any(turn.fills_form for turns in drawn for turn in turns)
    for number, turns in enumerate(drawn):
        assert asyncio.run(play(agent, judge, turns, str(number))) is None


@pytest.mark.parametrize(
    "intent, wanted, kind",
    [
        ("greet", ["utter_bye"], outcomes.WRONG_OTHER),
        ("greet", [], outcomes.WRONG_OTHER),
        ("greet", ["utter_greet", "utter_bye"], outcomes.SILENCE),
        ("affirm", ["utter_greet"], outcomes.NEEDLESS_FALLBACK),
        ("affirm", ["utter_in_no_story"], outcomes.OTHER_FALLBACK),
        ("in_no_story", ["utter_greet"], outcomes.OTHER_FALLBACK),
    ],
)
def test_a_bad_turn_is_named(memorised, intent, wanted, kind):
    agent, judge, _ = memorised
    turn = Turn(Message(intent, {}), [Act(name) for name in wanted], fills_form=False)
    assert asyncio.run(play(agent, judge, [turn], f"{intent} {wanted}"))["kind"] == kind


def test_a_custom_action_after_the_first_slip_counts(memorised):
    agent, judge, _ = memorised
    message = Message("appointment", {"doctor": "Okafor", "day": "Monday"})
    failed = asyncio.run(play(agent, judge, [Turn(message, [Act("utter_greet")], False)], "slip"))
    assert (failed["action"], failed["kind"]) == ("appointment_form", outcomes.WRONG_CUSTOM)
