"""A live agent whose rules, forms and custom actions hide turns, with a threshold of 0.4."""

import asyncio
import json
import logging
import uuid

import pytest
from rasa.core.actions.action import RemoteAction
from rasa.core.agent import Agent
from rasa.core.channels.channel import CollectingOutputChannel
from rasa.model_training import train_core
from rasa.shared.core.events import ActionExecuted, FollowupAction, SlotSet
from rasa.shared.core.trackers import DialogueStateTracker
from rasa.shared.exceptions import RasaException

from ted_policy import TransformerPolicy
from ted_policy.policies import base
from tests.policies.bots import LISTEN, Bot, slot, train

FORM = "/join join_form @join_form"
BOT = Bot(
    [
        "/leave utter_ask_sure /yes action_delete",
        "/leave utter_ask_sure /no utter_kept",
        "/lend action_find $found=true utter_ask_take /yes utter_lent",
        "/lend action_find $found=false utter_missing",
        "/renew action_renew /yes utter_renewed",
        "/hours utter_hours",
        "/wait action_wait /ring utter_due",
        f"{FORM} @ utter_joined utter_ask_news /yes utter_subscribed",
        *(f"/quote utter_quote_{number}" for number in range(6)),
    ],
    rules=["/quit utter_ask_sure", "/reserve action_find ...", "/fees utter_fees"],
    intents=["name", "sing"],
    actions=["utter_ask_name", "utter_ask_longer"],
    slots={
        "found": slot("bool"),
        "name": {
            "type": "text",
            "influence_conversation": False,
            "mappings": [{"type": "from_text", "intent": "name"}],
        },
    },
    forms={"join_form": {"required_slots": ["name"]}},
)
EFFECTS = {
    "action_find": [SlotSet("found", True)],
    "action_renew": [FollowupAction("utter_ask_longer")],
}
FALLBACK = "action_default_fallback"


@pytest.fixture(scope="module")
def agent(tmp_path_factory):
    async def run(action, *_, **__):
        return EFFECTS.get(action.name(), [])

    folder = tmp_path_factory.mktemp("bot")
    # One epoch leaves the network near its random start, so the guard must do the work.
    ours = {"name": "ted_policy.TransformerPolicy", "max_history": 3, "max_epochs": 1}
    BOT.write(folder, [{"name": "RulePolicy", "core_fallback_threshold": 0.4}, ours])
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setattr(RemoteAction, "run", run)
        options = {"augmentation_factor": 0}
        yield Agent.load(train_core("domain.yml", "config.yml", "data", "models", None, options))


def talk(agent, messages):
    """The events that follow the last message. `@intent` is an external one."""

    async def run():
        sender = uuid.uuid4().hex
        for message in messages.split():
            tracker = await agent.processor.fetch_tracker_and_update_session(sender)
            seen = len(tracker.events)
            if message[0] == "@":
                await agent.trigger_intent(message[1:], [], CollectingOutputChannel(), tracker)
            else:
                await agent.handle_text(message, sender_id=sender)
        return list((await agent.tracker_store.retrieve(sender)).events)[seen:]

    return asyncio.run(run())


def actions(events):
    done = [event.action_name for event in events if isinstance(event, ActionExecuted)]
    return " ".join(action for action in done if action != LISTEN)


@pytest.mark.parametrize(
    ("messages", "reply"),
    [
        ("/hours /hours /hours /yes", FALLBACK),
        ("/leave /no /hours /hours /yes", FALLBACK),
        ("/leave /hours /fees /hours /yes", "utter_ask_sure"),
        ("/leave /hours /fees /hours /yes /yes", "action_delete"),
        ("/quit /yes", "utter_ask_sure"),  # the rule asked for a task of its own
        ("/reserve", "action_find utter_ask_take"),
        ("/leave /reserve /yes", "utter_lent"),
        ("/renew", "action_renew utter_ask_longer"),
        ("/renew /yes", "utter_renewed"),
        ("/leave @ring", "utter_due"),
        ("/leave @ring /no", "utter_kept"),
        ("/join /hours", "utter_hours join_form"),
        ("/join /fees /name", "join_form utter_joined utter_ask_news"),
        ("/join /fees /name /yes", "utter_subscribed"),
        ("/leave /join /yes", "utter_ask_sure"),
    ],
)
def test_the_bot_replies(agent, messages, reply):
    assert actions(talk(agent, messages)) == reply


def test_six_equally_good_replies_are_no_reason_to_fall_back(agent):
    (event,) = [e for e in talk(agent, "/hours /quote") if "quote_" in str(e)[:20]]
    assert event.confidence > 0.4


def reasons(events):
    return [event.metadata["abstained"] for event in events if "abstained" in event.metadata]


def test_the_reason_for_a_fallback_reaches_the_tracker_store_and_changes_no_state(agent):
    events = talk(agent, "/sing")
    stored = json.loads(json.dumps([event.as_dict() for event in events]))
    tracker = DialogueStateTracker.from_dict("user", stored, BOT.domain.slots)
    assert reasons(tracker.events) == ["no story has the intent 'sing' at the start"]
    for end, event in enumerate(events):
        if reasons([event]):
            before, after = (BOT.conversation("/hours", *events[:n]) for n in (end, end + 1))
            assert before.past_states(BOT.domain) == after.past_states(BOT.domain)


@pytest.mark.parametrize("messages", ["/fees", "/join /name", "/restart"])
def test_no_reason_is_recorded_where_a_rule_or_a_form_answers(agent, messages):
    assert reasons(talk(agent, messages)) == []


def test_one_conflict_among_many_stories_costs_only_its_own_step(tmp_path, caplog):
    bot = Bot([*(f"/faq_{n} utter_faq_{n}" for n in range(120)), "/faq_0 utter_other"])
    with caplog.at_level(logging.WARNING, logger=base.logger.name):
        trained = train(TransformerPolicy, bot, tmp_path, max_epochs=1)
    assert not trained.policy.summary.is_corpus and trained.policy.summary.wrong_steps == 1
    assert all(trained.next_action(f"/faq_{n}") == f"utter_faq_{n}" for n in range(1, 120))
    assert "'story 0'" in caplog.text and "'story 120'" in caplog.text


def test_without_the_guard_a_step_that_was_not_learned_is_named(tmp_path, caplog):
    bot = Bot([f"/faq_{n} utter_{n}_x" for n in range(5)])
    keys = {"abstain": False, "max_epochs": 1, "step_size": 1e-6, "variations": []}
    with caplog.at_level(logging.WARNING, logger=base.logger.name):
        train(TransformerPolicy, bot, tmp_path, **keys)
    assert "Not learned: 'story" in caplog.text


@pytest.mark.parametrize(
    "keys", [{"anywhere_intents": ["hour"]}, {"strict_actions": ["action_delet"]}]
)
def test_a_name_that_the_domain_lacks_is_refused(tmp_path, keys):
    with pytest.raises(
        RasaException, match=r"not in the domain. Did you mean '(hours|action_delete)'"
    ):
        train(TransformerPolicy, BOT, tmp_path, **keys)
