"""Conversation repair in a live agent, with and without memoization."""

import asyncio

import pytest
import yaml
from rasa.shared.exceptions import RasaException

from fitting.catalogue import Source
from fitting.conversations import read_conversations
from fitting.playing import Player
from fitting.projects import OURS, read_project
from ted_policy import TransformerPolicy
from tests.guard.chats import bot_of, from_entity
from tests.policies.bots import create, slot, train

HIRE = "/hire hire_form @hire_form @ utter_q_sure"
LOG_IN = "/log_in pin_form @pin_form @ action_log_in"
SLOTS = {name: from_entity(name, influence_conversation=False) for name in ("tool", "days", "pin")}
BOT = bot_of(
    [
        f"{HIRE} /yes action_hire utter_hired",
        f"{HIRE} /no utter_left",
        "/swap utter_q_which /inform+number action_swap utter_swapped",
        "/stock utter_q_shop /inform+shop utter_in_stock",
        "/rate utter_q_stars /stop utter_no_stars",
        "/hours utter_hours",
        "/hire hire_form @hire_form /wait utter_take_your_time",
        f"{LOG_IN} $known=true utter_welcome",
        f"{LOG_IN} $known=false utter_wrong_pin",
        "/invoice action_invoice utter_invoice",
        "/quit utter_q_quit /yes action_quit",
        "/gift pin_form @pin_form @ action_log_in $known=true utter_gift",
    ],
    ["/nlu_fallback utter_rephrase", "/prices utter_prices"],
    intents=["sing", "pardon", "forget_it"],
    entities=["tool", "days", "pin", "number", "shop"],
    actions=[
        *("utter_ask_tool", "utter_ask_days", "utter_ask_pin", "utter_default"),
        *("utter_dropped", "utter_back", "action_human", "validate_hire_form"),
    ],
    slots={**SLOTS, "known": slot("bool")},
    forms={
        "hire_form": {"required_slots": ["tool", "days"]},
        "pin_form": {"required_slots": ["pin"]},
    },
)
KEYS = {
    "repair": {
        "cancel": {"intents": ["forget_it", "stop"], "action": "utter_dropped"},
        "repeat": {"intents": ["pardon"]},
        "resume": {"action": "utter_back"},
        "give_up": {"after": 3, "action": "action_human"},
    },
    "requires": [
        {
            "slots": {"known": True},
            "for": ["invoice", "quit", "action_quit"],
            "otherwise": "pin_form",
        }
    ],
}
ASKED = '/hire{"tool":"saw","days":"2"} => hire_form utter_q_sure'
SORRY = "action_default_fallback"

BY_DEFAULT = {
    "a fallback asks again": f"""
        /swap => utter_q_which
        /sing => {SORRY} utter_q_which
        /inform{{"number":"1"}} => action_swap utter_swapped""",
    "in a form too": """
        /hire => hire_form
        /sing => utter_default hire_form
        /inform{"tool":"saw","days":"2"} => hire_form utter_q_sure""",
    "nothing is open": f"""
        /hours => utter_hours
        /sing => {SORRY}""",
    "nothing is added to a rule's turn": """
        /swap => utter_q_which
        /nlu_fallback => utter_rephrase""",
    **{
        f"a value corrected with {intent}": f"""
        {ASKED}
        /{intent}{{"days":"5"}} => hire_form utter_q_sure
        /yes => action_hire utter_hired"""
        for intent in ("inform", "no", "yes")
    },
    "the same value again is no correction": f"""
        {ASKED}
        /yes{{"days":"2"}} => action_hire utter_hired""",
    "the form validates a correction": f"""
        {ASKED}
        !validate_hire_form {{"days": null}}
        /no{{"days":"900"}} => hire_form
        !validate_hire_form {{}}
        /inform{{"days":"9"}} => hire_form utter_q_sure""",
    "too late for a correction": f"""
        {ASKED}
        /yes => action_hire utter_hired
        /inform{{"days":"5"}} => {SORRY}""",
    "the form comes back after another task": """
        /hire => hire_form
        /stock => utter_q_shop
        /inform{"shop":"north"} => utter_in_stock hire_form""",
    "unless a story waits": """
        /hours => utter_hours
        /hire => hire_form
        /wait => utter_take_your_time
        /inform{"tool":"saw","days":"2"} => hire_form utter_q_sure""",
    "another task during a shared form": """
        !action_log_in {"known": true}
        /log_in => pin_form
        /gift => utter_ask_pin
        /inform{"pin":"1"} => pin_form action_log_in utter_gift""",
}
BY_KEYS = {
    "cancel in a form": f"""
        /hire => hire_form
        /forget_it => action_deactivate_loop utter_dropped
        /yes => {SORRY}""",
    "cancel at a confirmation": f"""
        {ASKED}
        /stop => utter_dropped
        /yes => {SORRY}""",
    "a cancelled task's values are not used again": f"""
        {ASKED}
        /stop => utter_dropped
        /hire => hire_form
        /inform{{"tool":"axe"}} => hire_form
        /forget_it => action_deactivate_loop utter_dropped
        /hire{{"days":"3"}} => hire_form
        /inform{{"tool":"saw"}} => hire_form utter_q_sure""",
    "an interrupted task keeps its values": f"""
        {ASKED}
        /stock{{"tool":"saw"}} => utter_q_shop
        /forget_it => utter_dropped utter_back utter_q_sure
        /yes => action_hire utter_hired
        /hire => hire_form utter_q_sure""",
    "a story that shows the place wins": """
        /hours => utter_hours
        /rate => utter_q_stars
        /stop => utter_no_stars""",
    "cancel drops only the inner task": """
        /swap => utter_q_which
        /stock => utter_q_shop
        /forget_it => utter_dropped utter_back utter_q_which""",
    "repeat makes the question fresh": f"""
        {ASKED}
        /pardon => utter_q_sure
        /yes => action_hire utter_hired
        /pardon => utter_hired
        /pardon => utter_hired""",
    "repeat in a form": """
        /hire{"tool":"saw"} => hire_form
        /pardon => utter_ask_days
        /pardon => hire_form
        /inform{"days":"2"} => hire_form utter_q_sure""",
    "tasks nest": f"""
        {ASKED}
        /swap => utter_q_which
        /stock => utter_q_shop
        /inform{{"shop":"north"}} => utter_in_stock utter_back utter_q_which
        /inform{{"number":"1"}} => action_swap utter_swapped utter_back utter_q_sure
        /yes => action_hire utter_hired""",
    "a form inside a form": """
        !action_log_in {"known": true}
        /hire{"tool":"saw"} => hire_form
        /log_in => pin_form
        /inform{"pin":"1"} => pin_form action_log_in utter_welcome utter_back hire_form
        /inform{"days":"2"} => hire_form utter_q_sure""",
    "a task's own question is no return to an earlier one": """
        /swap => utter_q_which
        /hours => utter_hours utter_back utter_q_which
        /swap => utter_q_which""",
    "the third miss, whatever its kind": f"""
        /swap => utter_q_which
        /nlu_fallback => utter_rephrase
        /sing => utter_default utter_q_which
        /nlu_fallback => action_human
        /sing => {SORRY}""",
    "giving up leaves the form": """
        /hire => hire_form
        /sing => utter_default hire_form
        /sing => utter_default hire_form
        /sing => action_human
        /hours => utter_hours""",
    "an answer in a form ends a run of misses": """
        /hire => hire_form
        /sing => utter_default hire_form
        /sing => utter_default hire_form
        /inform{"tool":"saw"} => hire_form
        /sing => utter_default hire_form""",
    "the login comes first": """
        !action_log_in {"known": true}
        /invoice => pin_form
        /inform{"pin":"1"} => pin_form action_log_in action_invoice utter_invoice
        /quit => utter_q_quit
        /yes => action_quit""",
    "a wrong PIN drops the request": f"""
        !action_log_in {{"known": false}}
        /quit => pin_form
        /inform{{"pin":"1"}} => pin_form action_log_in utter_wrong_pin
        /yes => {SORRY}""",
    "the login runs out at the question": """
        !action_log_in {"known": true}
        ={"known": true}
        /quit => utter_q_quit
        ={"known": false}
        /yes => pin_form
        /inform{"pin":"1"} => pin_form action_log_in utter_q_quit""",
    "cancel during the login": """
        /invoice => pin_form
        /forget_it => action_deactivate_loop utter_dropped
        /hours => utter_hours""",
}


@pytest.fixture(scope="module", params=[[], [{"name": "MemoizationPolicy"}]], ids=["alone", "memo"])
def players(request, tmp_path_factory):
    def player(keys):
        folder = tmp_path_factory.mktemp("repair")
        BOT.write(folder, [*request.param, {"name": "RulePolicy"}, {"name": OURS, **keys}])
        return Player(read_project(Source("repair", "cases", folder)), folder / "model.tar.gz")

    return player({}), player(KEYS)


def play(player, script, folder):
    """Every reply must be just as it is written."""
    file = folder / "conversation.txt"
    file.write_text("# title" + "\n".join(map(str.strip, script.splitlines())), "utf-8")
    (conversation,) = read_conversations(file)
    wanted = [line.partition("=>")[2].split() for line in script.splitlines() if "=>" in line]

    async def talk():
        ran = [(line, await player.send(line.message)) for line in player.lines(conversation)]
        return [actions for line, actions in ran if line.replies]

    assert asyncio.run(talk()) == wanted


@pytest.mark.parametrize("case", BY_DEFAULT)
def test_with_no_configuration(players, case, tmp_path):
    play(players[0], BY_DEFAULT[case], tmp_path)


@pytest.mark.parametrize("case", BY_KEYS)
def test_with_the_keys(players, case, tmp_path):
    play(players[1], BY_KEYS[case], tmp_path)


def test_the_metadata_names_the_repair(players, tmp_path):
    play(players[1], "\n/swap => utter_q_which\n/forget_it => utter_dropped", tmp_path)
    tracker = asyncio.run(players[1].agent.tracker_store.retrieve(players[1].sender))
    (event,) = [e for e in tracker.events if getattr(e, "action_name", "") == "utter_dropped"]
    assert event.metadata["repair"] == "cancel"


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("repair: {cancle: {}}", "unknown key 'cancle'. Did you mean 'cancel'"),
        ("repair: {repeat: {intent: [a]}}", "'repair.repeat' has .* Did you mean 'intents'"),
        ("repair: {repeat: {intents: a}}", "must be a list"),
        ("repair: {give_up: {action: a}}", "lacks the key 'after'"),
        ("repair: {give_up: {action: a, after: 0}}", "1 or more"),
        ("repair: [cancel]", "must be a mapping"),
        ("requires: [{slots: {a: 1}, for: [b], else: c}]", r"'requires\[0\]' has the unknown key"),
        ("requires: {slots: {a: 1}}", "must be a list"),
        ("{abstain: false, repair: {resume: {action: a}}}", "needs the guard"),
        ("repairs: {}", "Did you mean 'repair'"),
        ("required: []", "Did you mean 'requires'"),
        ("requirements: []", "Did you mean 'requires'"),
        ("strict: []", "Did you mean 'strict_actions'"),
    ],
)
def test_a_typo_is_refused(keys, message, tmp_path):
    with pytest.raises(RasaException, match=message):
        create(TransformerPolicy, tmp_path, **yaml.safe_load(keys))


@pytest.mark.parametrize(
    ("keys", "meant"),
    [
        ("repair: {repeat: {intents: [pardn]}}", "pardon"),
        ("repair: {resume: {action: utter_bck}}", "utter_back"),
        ("requires: [{slots: {know: true}, for: [quit], otherwise: pin_form}]", "known"),
        ("requires: [{slots: {known: true}, for: [quitt], otherwise: pin_form}]", "quit"),
    ],
)
def test_a_name_that_the_domain_lacks_is_refused(keys, meant, tmp_path):
    with pytest.raises(RasaException, match=f"not in the domain. Did you mean '{meant}'"):
        train(TransformerPolicy, BOT, tmp_path, **yaml.safe_load(keys))
