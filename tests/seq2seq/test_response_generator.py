import asyncio
import threading

import pytest
from rasa.core.actions.action import RemoteAction
from rasa.core.agent import load_agent
from rasa.core.channels.channel import CollectingOutputChannel
from rasa.core.utils import AvailableEndpoints
from rasa.model_training import train
from rasa.shared.core.domain import Domain
from rasa.shared.core.events import BotUttered, Restarted, SessionStarted, SlotSet, UserUttered
from rasa.shared.core.trackers import DialogueStateTracker
from rasa.shared.exceptions import RasaException
from rasa.utils.endpoints import EndpointConfig

from ted_policy import ResponseGenerator
from ted_policy.seq2seq import Generator
from ted_policy.seq2seq.generator import Reply

DOMAIN = """
version: "3.1"
intents: [name, colour]
slots:
  facts: {type: any, mappings: [{type: custom}]}
responses:
  utter_ask: [{text: "Which colour, please?"}]
  utter_confirm:
  - text: "Noted."
    buttons: [{title: "Again", payload: "/name"}]
    custom: {card: 1}
"""
RULES = """
version: "3.1"
rules:
- {rule: ask, steps: [{intent: name}, {action: utter_ask}]}
- {rule: confirm, steps: [{intent: colour}, {action: utter_confirm}]}
nlu:
- {intent: name, examples: "- I am"}
- {intent: colour, examples: "- green please"}
"""
CONFIG = """
recipe: default.v1
assistant_id: toy
language: en
pipeline: [{name: KeywordIntentClassifier}]
policies: [{name: RulePolicy}]
"""
BUTTONS = [{"title": "Again", "payload": "/name"}]
SAID = [UserUttered("I am Bo"), BotUttered("Which colour?"), UserUttered("red please")]


@pytest.fixture
def make(model_folder, generator, monkeypatch):
    """Builds the `nlg` around the shared generator, or around a stand-in for its `respond`."""
    monkeypatch.setattr(Generator, "load", lambda folder: generator)

    def make(respond=None, **keys):
        keys = {"model": str(model_folder), "responses": ["utter_conf*"], "timeout": 60, **keys}
        if respond:
            monkeypatch.setattr(generator, "warm_up", lambda beam_size: None)
            monkeypatch.setattr(generator, "respond_all", lambda each, **_: [*map(respond, each)])
        return ResponseGenerator(EndpointConfig(**keys), Domain.from_yaml(DOMAIN))

    return make


def tracker(events=SAID):
    return DialogueStateTracker.from_events("user", events, Domain.from_yaml(DOMAIN).slots)


def text(nlg, events=SAID, name="utter_confirm", **arguments):
    return asyncio.run(nlg.generate(name, tracker(events), "rest", **arguments))["text"]


def test_through_a_real_agent(model_folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    nlg = f"type: ted_policy.ResponseGenerator, model: '{model_folder}', timeout: 60"
    files = {"domain.yml": DOMAIN, "config.yml": CONFIG, "rules.yml": RULES}
    files["endpoints.yml"] = f"nlg: {{{nlg}, responses: [utter_confirm]}}"
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    model = train("domain.yml", "config.yml", ["rules.yml"]).model

    async def chat():
        endpoints = AvailableEndpoints.read_endpoints("endpoints.yml")
        agent = await load_agent(model, endpoints=endpoints)
        return [await agent.handle_text(message) for message in ("I am Yusuf", "green please")]

    (asked,), (confirmed, card) = asyncio.run(chat())
    assert asked["text"] == "Which colour, please?"
    assert (confirmed["text"], confirmed["buttons"]) == ("It is green, Yusuf.", BUTTONS)
    assert card["custom"] == {"card": 1}


def test_a_custom_action_can_ask_for_a_generated_response(make):
    asked = [{"response": "utter_confirm", "buttons": [{"title": "More", "payload": "/colour"}]}]
    action = RemoteAction("action_confirm", None)
    (said,) = asyncio.run(
        action._utter_responses(asked, CollectingOutputChannel(), make(), tracker())
    )
    assert said.text == "It is red, Bo."
    assert [button["title"] for button in said.data["buttons"]] == ["Again", "More"]


def test_a_low_score_falls_back(make):
    assert text(make(min_score=0.5)) == "It is red, Bo."
    assert text(make(min_score=1)) == "Noted."


def test_a_value_needs_the_conversation_a_slot_or_an_argument(make):
    nlg = make(lambda *_: Reply("Bo has 2 in blue.", [], 1.0))
    facts = SlotSet("facts", {"count": 2.0, "colours": ["Blue"]})
    assert text(nlg) == "Noted."
    assert text(nlg, colour="blue") == "Noted."
    assert text(nlg, domain_responses={"utter_other": [{"text": "2 blue"}]}) == "Noted."
    assert text(nlg, colour="blue", count=2) == "Bo has 2 in blue."
    assert text(nlg, [*SAID, facts]) == "Bo has 2 in blue."
    for new_start in (Restarted(), SessionStarted()):
        assert text(nlg, [*SAID, new_start, facts, UserUttered("hi")]) == "Noted."


def test_a_slow_generator_leaves_the_loop_free_and_times_out(make):
    released = threading.Event()
    nlg = make(lambda *_: released.wait(60) and Reply("Late.", [], 1.0), timeout=0.05)
    try:
        assert [text(nlg) for _ in range(3)] == ["Noted."] * 3
    finally:
        released.set()


def test_requests_at_once_get_the_replies_that_they_get_alone(make):
    nlg = make(min_score=0)
    names, colours = ("Bo", "Yusuf", "Ann Marie"), ("red", "green")
    talks = [
        [UserUttered(f"I am {name}"), SAID[1], UserUttered(f"{colour} please")]
        for name in names
        for colour in colours
    ]

    async def at_once():
        asked = (nlg.generate("utter_confirm", tracker(talk), "rest") for talk in talks * 30)
        return [reply["text"] for reply in await asyncio.gather(*asked)]

    alone = [text(nlg, talk) for talk in talks]
    assert asyncio.run(at_once()) == alone * 30 and len(set(alone)) > 3


def test_a_failure_falls_back_and_a_misspelt_name_is_reported(make, caplog):
    nlg = make(lambda *_: 1 / 0, responses=["utter_confirm", "utter_aks"])
    assert text(nlg) == "Noted."
    assert "generating failed" in caplog.text and "Did you mean 'utter_ask'" in caplog.text


@pytest.mark.parametrize(
    "keys, message",
    [
        ({}, "'model' is '', but must be the folder"),
        ({"model": "nowhere"}, "nowhere: no such folder"),
        ({"model": "m", "respones": []}, "Did you mean 'responses'"),
        ({"model": "m", "responses": "utter_a"}, "must be a list"),
        ({"model": "m", "min_score": 70}, "from 0 to 1"),
        ({"model": "m", "timeout": "2s"}, "seconds above 0"),
        ({"model": "m", "beam_size": 0}, "'beam_size' is 0, but must be from 1 to 1000"),
    ],
)
def test_bad_endpoints_are_explained(keys, message):
    with pytest.raises(RasaException, match=message):
        ResponseGenerator(EndpointConfig(**keys), Domain.empty())
