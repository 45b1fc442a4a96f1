"""Live conversations through a Rasa agent, with only RulePolicy beside ours and no settings."""

import asyncio
import uuid

import pytest
from rasa.core.agent import Agent
from rasa.model_training import train_core
from rasa.shared.core.events import ActionExecuted

from tests.policies.bots import LISTEN, Bot

HOTEL = "/book_hotel utter_ask_city /inform+city utter_ask_nights /inform+nights utter_confirm"
TAXI = "/book_taxi utter_ask_place /inform+place utter_confirm"
FORM = "/complain complaint_form @complaint_form"
STORIES = [
    "/greet utter_greet",
    "/goodbye utter_goodbye",
    "/ask_hours utter_hours",
    "/hum",
    f"{HOTEL} /affirm utter_hotel_booked",
    f"{HOTEL} /affirm utter_hotel_booked /thank utter_welcome",
    f"{HOTEL} /deny utter_cancelled",
    f"{HOTEL} /chitchat utter_chitchat utter_confirm /affirm utter_hotel_booked",
    f"/greet utter_greet {TAXI} /affirm utter_taxi_booked",
    f"{TAXI} /affirm utter_taxi_booked",
    f"{TAXI} /deny utter_cancelled",
    "/book_hotel utter_ask_city /chitchat utter_chitchat utter_ask_city /inform+city "
    "utter_ask_nights /inform+nights utter_confirm /affirm utter_hotel_booked",
    "/book_taxi utter_ask_place /why utter_why_place utter_ask_place /inform+place utter_confirm "
    "/affirm utter_taxi_booked",
    "/weather utter_weather_here",
    "/weather+region utter_weather_there",
    "/set_member+member=true utter_noted",
    "/set_tier+tier=gold utter_noted",
    "$member=true /ask_price utter_member_price",
    "$member=false /ask_price utter_full_price",
    "/ask_price utter_member_unknown",
    "$tier=gold /ask_perks utter_gold_perks",
    "$tier=silver /ask_perks utter_silver_perks",
    "/survey utter_ask_liked /affirm utter_ask_again /affirm utter_loyal",
    "/survey utter_ask_liked /affirm utter_ask_again /deny utter_pity",
    "/survey utter_ask_liked /deny utter_ask_again /affirm utter_brave",
    "/survey utter_ask_liked /deny utter_ask_again /deny utter_sorry",
    f"{FORM} @ utter_complaint_filed",
    f"{FORM} /chitchat utter_chitchat complaint_form @ utter_complaint_filed",
    f"{FORM} /book_taxi action_deactivate_loop @ utter_ask_place /inform+place utter_confirm "
    "/affirm utter_taxi_booked",
]


def from_entity(kind, name, **details):
    return {"type": kind, "mappings": [{"type": "from_entity", "entity": name}], **details}


BOT = Bot(
    STORIES,
    intents=["sing"],
    actions=["utter_ask_reason"],
    entities=["city", "nights", "place", "region", "member", "tier", "reason", "colour"],
    slots={
        "city": from_entity("text", "city"),
        "nights": from_entity("text", "nights"),
        "place": from_entity("text", "place"),
        "member": from_entity("bool", "member"),
        "tier": from_entity("categorical", "tier", values=["gold", "silver", "bronze"]),
        "reason": from_entity("text", "reason", influence_conversation=False),
    },
    forms={"complaint_form": {"required_slots": ["reason"]}},
)

CITY, NIGHTS, PLACE = '/inform{"city":"Oslo"}', '/inform{"nights":2}', '/inform{"place":"Zoo"}'
A_HOTEL = ["/book_hotel", CITY, NIGHTS, "/affirm"]
A_TAXI = ["/book_taxi", PLACE, "/affirm"]
FALLBACK = ["action_default_fallback"]


@pytest.fixture(scope="module")
def agent(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bot")
    BOT.write(folder, [{"name": "RulePolicy"}, {"name": "ted_policy.TransformerPolicy"}])
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        archive = train_core(
            "domain.yml", "config.yml", "data", "models", None, {"augmentation_factor": 0}
        )
        return Agent.load(archive)


def reply_to_last(agent, messages):
    """The actions that answer the last message, without the listen."""

    async def talk():
        sender, seen = uuid.uuid4().hex, 0
        for message in messages:
            seen = len((await agent.tracker_store.get_or_create_tracker(sender)).events)
            await agent.handle_text(message, sender_id=sender)
        return list((await agent.tracker_store.retrieve(sender)).events)[seen:]

    actions = [e.action_name for e in asyncio.run(talk()) if isinstance(e, ActionExecuted)]
    return [action for action in actions if action not in (LISTEN, "action_session_start")]


CASES = {
    "a topic after finished ones": (
        ["/ask_hours", *A_HOTEL, "/weather", "/greet", *A_TAXI],
        ["utter_taxi_booked"],
    ),
    "the other order": ([*A_TAXI, *A_HOTEL], ["utter_hotel_booked"]),
    "a task begun twice": ([*A_HOTEL, "/book_hotel"], ["utter_ask_city"]),
    "a task done many times": ([*A_HOTEL, *A_TAXI] * 5 + A_HOTEL[:2], ["utter_ask_nights"]),
    "a stray entity": (['/greet{"colour":"red"}'], ["utter_greet"]),
    "a stray entity that fills a slot": (['/book_taxi{"city":"Oslo"}'], ["utter_ask_place"]),
    "an entity that stories branch on": (['/weather{"region":"north"}'], ["utter_weather_there"]),
    "the same without it": ([*A_HOTEL, "/weather"], ["utter_weather_here"]),
    "left-over slots": (['/set_tier{"tier":"gold"}', *A_HOTEL, *A_TAXI], ["utter_taxi_booked"]),
    "a true slot": (['/set_member{"member":true}', *A_TAXI, "/ask_price"], ["utter_member_price"]),
    "a false slot": (['/set_member{"member":false}', "/ask_price"], ["utter_full_price"]),
    "an unset slot": ([*A_TAXI, "/ask_price"], ["utter_member_unknown"]),
    "a listed value": (['/set_tier{"tier":"silver"}', "/ask_perks"], ["utter_silver_perks"]),
    "a value in no story": (['/set_tier{"tier":"bronze"}', "/ask_perks"], FALLBACK),
    "an unlisted value": (['/set_tier{"tier":"wood"}', "/ask_perks"], FALLBACK),
    "many digressions": (
        ["/book_hotel", *["/chitchat"] * 12],
        ["utter_chitchat", "utter_ask_city"],
    ),
    "resuming after them": (
        ["/book_taxi", "/why", "/why", PLACE, *["/chitchat"] * 12, "/affirm"],
        ["utter_taxi_booked"],
    ),
    "a digression at a new question": (
        ["/book_hotel", CITY, "/chitchat"],
        ["utter_chitchat", "utter_ask_nights"],
    ),
    "an answer after an aside": (["/book_hotel", "/ask_hours", CITY], ["utter_ask_nights"]),
    "an earlier answer decides": (["/survey", "/deny", "/chitchat", "/affirm"], ["utter_brave"]),
    "thanks after another task": ([*A_TAXI, "/thank"], ["utter_welcome"]),
    "an intent in no story": (["/sing"], FALLBACK),
    "an answer to no question": (["/affirm"], FALLBACK),
    "an answer to another question": (["/book_hotel", "/affirm"], [*FALLBACK, "utter_ask_city"]),
    "an entity for another question": (["/book_hotel", PLACE], ["utter_ask_city"]),
    "an answer after the task": ([*A_TAXI, "/affirm"], FALLBACK),
    "going on after a fallback": (["/book_hotel", "/sing", CITY], ["utter_ask_nights"]),
    "silence that a story shows": (["/hum"], []),
    "the same message again and again": (["/greet"] * 6, ["utter_greet"]),
    "entities in one order": (
        ["/book_hotel", '/inform{"city":"Oslo","colour":"red"}'],
        ["utter_ask_nights"],
    ),
    "entities in the other": (
        ["/book_hotel", '/inform{"colour":"red","city":"Oslo"}'],
        ["utter_ask_nights"],
    ),
    "interrupting a form": (
        ["/complain", *["/chitchat"] * 3],
        ["utter_chitchat", "complaint_form"],
    ),
    "resuming a form": (
        ["/complain", "/chitchat", "/chitchat", '/inform{"reason":"noise"}'],
        ["complaint_form", "utter_complaint_filed"],
    ),
    "switching from a form": (
        [*A_HOTEL, "/complain", "/chitchat", "/book_taxi"],
        ["action_deactivate_loop", "utter_ask_place"],
    ),
    "nonsense in a form": (["/complain", "/sing"], ["utter_ask_reason"]),
}


@pytest.mark.parametrize("case", CASES)
def test_the_bot_replies(agent, case):
    messages, reply = CASES[case]
    assert reply_to_last(agent, messages) == reply
