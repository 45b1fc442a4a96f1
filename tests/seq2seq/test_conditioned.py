"""A generator that is told what to say, from a bot's files to its replies."""

import asyncio
import io
import sys
from pathlib import Path

import pytest
from rasa.shared.core.domain import Domain
from rasa.shared.core.events import SlotSet, UserUttered
from rasa.shared.core.trackers import DialogueStateTracker
from rasa.utils.endpoints import EndpointConfig

from ted_policy import ResponseGenerator, seq2seq
from ted_policy.corpora.dialogue import Corpus, Dialogue, Turn
from ted_policy.errors import InputError
from ted_policy.seq2seq import Generator, Plan
from ted_policy.seq2seq.data.repertoire import Repertoire
from ted_policy.seq2seq.training.loop import prepare
from tests.seq2seq import toy
from tests.seq2seq.data.test_reading import project

DOMAIN = """
version: "3.1"
intents: [book]
entities: [city, name]
slots:
  city: {type: text, mappings: [{type: from_entity, entity: city}]}
  name: {type: text, mappings: [{type: from_entity, entity: name}]}
  open: {type: bool, mappings: [{type: custom}]}
responses:
  utter_booked:
  - text: "Booked."
  - text: "Booked to {city}."
    buttons: [{title: "Leave {city}", payload: "/book"}]
  utter_refused: [{text: "There is no train to {city}."}]
  utter_price: [{text: "**Fare**:\\n\\n{price} EUR, 2nd class"}]
  utter_desk:
  - text: "The desk is closed."
  - {text: "The desk is open.", condition: [{type: slot, name: open, value: true}]}
  - {text: "Ask in the channel.", channel: slack}
  utter_map: [{custom: {map: 1}}]
"""
STORIES = """
version: "3.1"
stories:
- story: named
  steps:
  - user: "[Ada](name) wants to go to [Graz](city)"
  - bot: "utter_booked: Ada, you are off to Graz!"
  - user: "and the desk?"
  - action: utter_desk
  - bot: "This has no action, so it is only context."
"""


def bot(folder, stories=STORIES):
    files = {"domain.yml": DOMAIN, "data/stories.yml": stories}
    return seq2seq.read_dataset("rasa", project(folder, files), conditioned=True)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    out = tmp_path_factory.mktemp("told")
    seq2seq.train(bot(tmp_path_factory.mktemp("bot")), out, toy.settings(epochs=200))
    return out


@pytest.fixture(scope="module")
def told(folder):
    return Generator.load(folder)


@pytest.fixture
def say(told, monkeypatch):
    monkeypatch.setattr(Generator, "load", lambda _: told)

    def say(name, slots=(), channel="rest", domain=DOMAIN, **arguments):
        domain = Domain.from_yaml(domain)
        nlg = ResponseGenerator(EndpointConfig(model="m", responses=["*"], timeout=60), domain)
        events = [
            UserUttered("Ada wants to go to Graz"),
            *map(SlotSet, slots, dict(slots).values()),
        ]
        tracker = DialogueStateTracker.from_events("user", events, domain.slots)
        return asyncio.run(nlg.generate(name, tracker, channel, **arguments))

    return say


def test_it_states_the_slots_even_if_new_and_not_what_the_user_said(say):
    said = say("utter_booked", {"name": "d'Arcy {city}", "city": "São Paulo"})
    assert said["text"] == "d'Arcy {city}, you are off to São Paulo!"
    assert said["buttons"][0]["title"] == "Leave São Paulo"
    assert say("utter_booked")["text"] == "Booked."


def test_it_says_what_the_policy_chose_though_the_stories_went_on_otherwise(told):
    reply = told.respond(["Ada wants to go to Graz", Plan(["utter_refused"], {"city": "Graz"})])
    assert (reply.text, reply.faults) == ("There is no train to Graz.", [])


def test_an_argument_is_stated_and_the_layout_is_kept(say, caplog):
    caplog.set_level("DEBUG", "ted_policy")
    assert say("utter_price", price=9.5, unused=1)["text"] == "**Fare**:\n\n9.5 EUR, 2nd class"
    assert "uses its template" not in caplog.text


def test_conditions_channels_and_responses_without_text_hold(say, caplog):
    caplog.set_level("DEBUG", "ted_policy")
    assert say("utter_desk", {"open": False})["text"] == "The desk is closed."
    assert say("utter_desk", {"open": True})["text"] == "The desk is open."
    assert say("utter_desk", channel="slack")["text"] == "Ask in the channel."
    assert say("utter_map") == {"custom": {"map": 1}} and say("utter_nothing") is None
    assert "uses its template" not in caplog.text


def test_a_faulty_reply_falls_back_on_the_fullest_template(say, told, monkeypatch, caplog):
    caplog.set_level("DEBUG", "ted_policy")
    monkeypatch.setattr(told.vocabulary, "decode", lambda ids, _: ["booked", "."] if ids else [])
    assert say("utter_booked", {"name": "Bo", "city": "Ulm"})["text"] == "Booked to Ulm."
    assert "omits {name}" in caplog.text


def test_a_response_edited_since_training_uses_its_template(say, caplog):
    edited = DOMAIN.replace("is closed", "has moved")
    assert say("utter_desk", domain=edited)["text"] == "The desk has moved."
    assert "Train it on this bot again" in caplog.text


def test_a_second_search_finds_a_reply_without_faults(told, monkeypatch):
    plan = Plan(["utter_booked"])
    assert told.respond(plan).text == "Booked."
    monkeypatch.setattr(Repertoire, "faults", lambda _, text, *__: ["bad"] * (text == "Booked."))
    reply = told.respond(plan)
    assert reply.text not in ("", "Booked.") and not reply.faults


def test_evaluation_counts_fallbacks_and_unseen_values(run, folder, tmp_path):
    unseen = STORIES.replace("Graz", "Linz")
    files = {"domain.yml": DOMAIN, "data/stories.yml": STORIES}
    files["tests/test_stories.yml"] = unseen + '  - bot: "utter_desk: Closed, {name}."\n'
    source = project(tmp_path, files)
    figures = run("seq2seq", "evaluate", folder, "--source", source, "--json")
    assert figures["fallbacks"] == pytest.approx(100 / 3)  # it never learned a name there
    assert (figures["turns"], figures["unseen_turns"], figures["unseen_entity_f1"]) == (3, 1, 100)
    assert figures["bleu_signature"].startswith("nrefs:1|")


def test_chat_takes_a_plan(run, folder, told, monkeypatch):
    monkeypatch.setattr(Generator, "load", lambda _: told)
    lines = [
        "hello",
        'a "quote',
        'please => utter_refused city="St. John\'s"',
        "utter_desk[open=True]",
    ]
    monkeypatch.setattr(sys, "stdin", io.StringIO("\n".join(lines)))
    answers = run("seq2seq", "chat", folder).splitlines()
    assert answers == ["There is no train to St. John's.", "The desk is open."]


def test_a_plan_goes_with_a_conditioned_generator_and_no_other(told, generator, corpora):
    with pytest.raises(InputError, match="tell it what to say"):
        told.respond("hello")
    with pytest.raises(InputError, match="takes no plan"):
        generator.respond(["hello", Plan(["utter_booked"])])
    with pytest.raises(InputError, match="have no dialogue acts"):
        seq2seq.read_dataset("dstc2", corpora / "dstc2" / "simplified", conditioned=True)


def test_a_corpus_that_marks_no_values_in_responses_is_refused(monkeypatch):
    turns = (Turn("user", "a hotel"), Turn("system", "Try the Ritz.", acts=("inform",)))
    corpus = Corpus("multiwoz", "here", [Dialogue("1", "train", turns)], (), frozenset(["ritz"]))
    monkeypatch.setattr("ted_policy.seq2seq.data.reading.read_corpus", lambda *_: corpus)
    with pytest.raises(InputError, match="here: the system's turns have no marked values"):
        seq2seq.read_dataset("multiwoz", "here", conditioned=True)


def test_mistakes_in_stories_are_explained(tmp_path, caplog):
    with pytest.raises(InputError, match="Did you mean 'utter_booked'"):
        bot(tmp_path, STORIES.replace("utter_booked", "utter_boked"))
    with pytest.raises(InputError, match="two slots hold a value"):
        bot(tmp_path, STORIES.replace("Ada", "Graz"))
    prepare(bot(tmp_path, STORIES.replace("Graz!", "Graz at 9!")), toy.settings())
    assert "no slot holds '9'" in caplog.text


def test_a_template_in_many_stories_is_learned_only_a_few_times(tmp_path):
    again = '  - user: "again"\n  - action: utter_desk\n  - bot: "utter_desk: Shut."\n'
    wordings = [response.wording for response in bot(tmp_path, STORIES + 9 * again).planned]
    assert (wordings.count("The desk is closed."), wordings.count("Shut.")) == (3 + 1, 9)


def test_the_example_bots_wordings_are_all_usable(caplog):
    source = Path(__file__).parents[2] / "example_generator" / "dialogues.yml"
    generator, _ = prepare(seq2seq.read_dataset("rasa", source, conditioned=True), toy.settings())
    assert generator.repertoire.stated("utter_confirm_order") == {"drink", "name", "time"}
    assert "never say" not in caplog.text
