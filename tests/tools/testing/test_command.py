import asyncio
import json
import random
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from xml.etree import ElementTree

import pytest
from rasa.core.agent import Agent
from rasa.core.channels.channel import UserMessage
from rasa.utils.endpoints import EndpointConfig

from ted_policy.rasa_io.archives import load_model
from ted_policy.rasa_io.bot_files import newest_archive
from ted_policy.rasa_io.nlu import Nlu
from ted_policy.tools.simulate import SimulatedBot, StubbedActions
from tests.release.json_keys import assert_pinned

STUBS = """\
stub_custom_actions:
  validate_pay_form: {events: [], responses: []}
  action_look_up: {events: [{event: slot, name: funds, value: enough}]}
  poor::action_look_up: {events: [{event: slot, name: funds, value: low}]}
  action_pay: {responses: [{text: Paid.}]}
"""
ASK = """\
      - user: pay my bill
      - user: '/inform{"amount": "5"}'
"""
POOR = f"  - test_case: poor\n    steps:\n{ASK}      - utter: utter_low\n"


def write_case(bank, steps, head=STUBS, tail=POOR):
    text = f"{head}test_cases:\n  - test_case: one\n    steps:\n{steps}{tail}"
    (bank / "tests" / "cases.yml").write_text(text, encoding="utf-8")
    return text


def asserting(assertions, ordered=False):
    order = "        assertion_order_enabled: true\n" if ordered else ""
    return f"{ASK}        assertions: {assertions}\n{order}"


BUTTONS = "[{title: 'Yes', payload: /affirm}, {title: 'No'}]"
IN_ORDER = "[{action_executed: action_look_up}, {action_executed: utter_confirm}]"
OUT_OF_ORDER = "[{action_executed: utter_confirm}, {action_executed: action_look_up}]"
HOLDS = {
    f"{ASK}      - bot: Pay 5?\n      - utter: utter_confirm\n": True,
    f"{ASK}      - bot: Pay 6?\n": False,
    f"{ASK}      - utter: utter_confirm\n      - utter: utter_confirm\n": False,
    f"{ASK}      - slot_was_set: [funds, {{amount: '5'}}]\n": True,
    f"{ASK}      - slot_was_set: [{{funds: low}}]\n": False,
    f"{ASK}      - slot_was_not_set: [{{funds: low}}]\n": True,
    f"{ASK}      - slot_was_not_set: [funds]\n": False,
    f"{ASK}      - user: 'yes'\n      - bot: Paid.\n": True,
    asserting("[{action_executed: validate_pay_form}, {action_not_executed: action_pay}]"): True,
    asserting("[{action_not_executed: action_look_up}]"): False,
    asserting("[{action_not_executed: action_pya}]"): False,
    asserting(f"[{{bot_uttered: {{text_matches: 'Pay .', buttons: {BUTTONS}}}}}]"): True,
    asserting("[{bot_uttered: {buttons: [{title: 'Yes'}]}}]"): False,
    asserting("[{bot_did_not_utter: {utter_name: utter_low}}]"): True,
    asserting("[{bot_did_not_utter: {text_matches: Pay}}]"): False,
    asserting("[{slot_was_set: [{name: funds, value: enough}]}]"): True,
    asserting("[{slot_was_not_set: [{name: funds}]}]"): False,
    asserting(IN_ORDER, True): True,
    asserting(OUT_OF_ORDER): True,
    asserting("[{action_executed: utter_confirm}, {action_executed: utter_confirm}]", True): False,
    asserting(OUT_OF_ORDER, True): False,
    "      - user: ''\n      - utter: utter_default\n": True,
}


def test_each_step_and_assertion_can_pass_and_can_fail(bank, command):
    cases = "".join(f"  - test_case: c{n}\n    steps:\n{steps}" for n, steps in enumerate(HOLDS))
    (bank / "tests" / "cases.yml").write_text(f"{STUBS}test_cases:\n{cases}{POOR}", "utf-8")
    status, found, _ = command("test", "--json")
    assert status == 1
    assert dict(zip(HOLDS, (case["failure"] is None for case in found["cases"]))) == HOLDS
    assert_pinned("test", found)


def test_a_failure_has_its_line_the_transcript_and_the_guards_reason(bank, command):
    steps = f"{ASK}      - user: opening hours\n      - user: 'yes'\n      - bot: \"Paid <\\e>\"\n"
    line = 1 + write_case(bank, steps).splitlines().index(steps.splitlines()[-1])
    status, out, _ = command("test", "--junit", "out.xml")
    assert status == 1 and f"tests/cases.yml:{line}: 'one' failed" in out and "\x1b" not in out
    assert 'utter_hours "Always open."' in out and "needs a fresh answer" in out
    (suite,) = ElementTree.parse(bank / "out.xml").getroot()
    assert (suite.get("tests"), suite.get("failures")) == ("2", "1")
    assert "needs a fresh answer" in suite.find("testcase/failure").text
    assert command("test", "tests/cases.yml::poor")[0] == 0


def test_a_fixture_sets_slots_before_the_first_message(bank, command):
    head = f"fixtures:\n  - known:\n      - amount: 7\n{STUBS}"
    write_case(bank, "      - user: /pay\n      - bot: Pay 7?\n    fixtures: [known]\n", head)
    assert command("test")[0] == 0


@pytest.mark.parametrize(
    ("steps", "cause"),
    [
        (asserting("[{flow_started: pay}]"), "only Rasa Pro"),
        (asserting("[{generative_response_is_relevant: {}}]"), "only Rasa Pro"),
        (asserting("[{action_execute: a}]"), "Did you mean 'action_executed'?"),
        (asserting("[{bot_uttered: {text_matches: '('}}]"), "no regular expression"),
        (asserting("[{bot_uttered: {}}]"), "needs utter_name"),
        ("      - uter: utter_low\n", "Did you mean 'utter'?"),
        ("      - user:\n", "must be a text"),
        ("      - user: /pay\n    fixtures: [gone]\n", "'gone'"),
        ("", "has no steps"),
    ],
)
def test_what_cannot_be_checked_is_refused_with_its_line(bank, command, steps, cause):
    write_case(bank, steps)
    status, _, said = command("test")
    assert status == 2 and re.search(r"cases.yml:\d+: ", said) and cause in said


def test_stubs_may_stand_in_a_file_of_their_own_beside_unrelated_files(bank, command):
    stub = "{events: [{event: slot, name: funds, value: low}]}"
    (bank / "tests/stubs.yml").write_text(f"stub_custom_actions:\n  one::action_look_up: {stub}\n")
    (bank / "tests/pod.yml").write_text("kind: Pod\nmetadata: {name: bot}\n")
    write_case(bank, f"{ASK}      - utter: utter_low\n")
    assert command("test")[0] == 0


def test_an_action_that_always_refuses_ends_its_turn(bank, command):
    refusal = "{events: [{event: action_execution_rejected, name: action_pay}]}"
    head = STUBS.replace("{responses: [{text: Paid.}]}", refusal)
    write_case(bank, f"{ASK}      - user: 'yes'\n      - bot: Paid.\n", head)
    assert command("test")[0] == 1


def test_a_stub_for_a_case_that_does_not_exist_is_refused(bank, command):
    write_case(bank, ASK, tail="")
    assert "no test case 'poor'" in command("test")[2]


@pytest.fixture
def server(bank):
    """An action server on the loopback address, with the names of the actions that it has run."""
    calls = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            calls.append(
                json.loads(self.rfile.read(int(self.headers["Content-Length"])))["next_action"]
            )
            found = [{"event": "slot", "name": "funds", "value": "enough"}]
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(
                json.dumps({"events": found * (calls[-1] == "action_look_up")}).encode()
            )

    listening = HTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=listening.serve_forever, args=[0.01], daemon=True).start()
    url = f"http://127.0.0.1:{listening.server_port}/webhook"
    store = "tracker_store: {type: SQL, dialect: sqlite, db: never.db}"
    (bank / "endpoints.yml").write_text(f"action_endpoint: {{url: '{url}'}}\n{store}", "utf-8")
    yield url, calls
    listening.shutdown()


def test_the_server_is_called_only_if_it_is_named_and_there_are_no_stubs(bank, command, server):
    _, calls = server
    write_case(bank, f"{ASK}      - utter: utter_confirm\n", head="", tail="")
    status, out, _ = command("test")
    assert (status, calls) == (1, []) and "has no stub" in out
    assert command("test", "--endpoints", "endpoints.yml")[0] == 0
    assert calls[-1] == "action_look_up" and not (bank / "never.db").exists()
    calls.clear()
    write_case(bank, ASK, head="stub_custom_actions: {validate_pay_form: {}}\n", tail="")
    assert (command("test", "--endpoints", "endpoints.yml")[0], calls) == (1, [])


def test_the_simulated_bot_logs_what_rasas_own_agent_does(bank, server):
    archive, endpoint = newest_archive(bank / "models"), EndpointConfig(server[0])
    agent, model, nlu = (
        Agent.load(archive, action_endpoint=endpoint),
        load_model(archive),
        Nlu(archive),
    )
    words = [
        "pay my bill",
        '/inform{"amount": 5}',
        "yes",
        "/deny",
        "/hours",
        "/cancel",
        "/restart",
        "/back",
        "",
    ]
    for seed in range(8):
        texts = ["/pay", *random.Random(seed).choices(words, [3, 4, 3, 1, 2, 1, 1, 1, 1], k=7)]
        bot = SimulatedBot(model, StubbedActions(server=endpoint))
        bot.start_session({})
        for text in texts:
            bot.answer(nlu.message(text, model.domain))
            asyncio.run(agent.handle_message(UserMessage(text, sender_id=str(seed))))
        live = asyncio.run(agent.tracker_store.retrieve_full_tracker(str(seed)))
        ours, rasas = (
            [(e.type_name, e.as_story_string()) for e in t.events] for t in (bot.tracker, live)
        )
        assert ours[-len(rasas) :] == rasas, texts  # after a restart, its store has one session


def test_diff_plays_the_cases_on_both_models(bank, command, memorising):
    steps = f"{ASK}      - user: /cancel\n      - user: 'yes'\n"
    write_case(bank, steps + "        assertions: [{action_not_executed: action_pay}]\n")
    status, found, _ = command("diff", "models", memorising / "models", "--json", "--skip-training")
    assert (status, [(c["name"], c["verdict"]) for c in found["case_changes"]]) == (
        1,
        [("one", "worse")],
    )


def test_check_finds_a_withdrawn_payment_and_its_test_case_fails_only_there(
    bank, command, memorising
):
    status, found, _ = command("check", "-m", memorising / "models", "--json")
    (finding,) = [f for f in found["findings"] if "the cancellation /cancel" in f["message"]]
    assert (status, finding["code"]) == (1, "withdrawn-action")
    (bank / "tests" / "found.yml").write_text(finding["test_case"], "utf-8")
    assert [command("test", "-m", folder / "models")[0] for folder in (memorising, bank)] == [1, 0]


def test_check_saves_all_that_it_played_and_names_a_value_that_no_story_has(bank, command):
    status, found, _ = command("check", "-m", "--json", "--test-cases", "tests/played.yml")
    played = [f for f in found["findings"] if f["test_case"]]
    assert (status, [(f["code"], f["subjects"][-1]) for f in played]) == (
        0,
        [("unshown-value", "frozen")],
    )
    status, found, _ = command("test", "--json")
    names = " ".join(case["name"] for case in found["cases"])
    assert status == 0
    assert all(
        w in names for w in ("side turn", "fallback", "cancellation", "at the start", "is low")
    )


def test_check_reads_the_tests_too(bank, command):
    write_case(bank, "      - uter: utter_low\n")
    story = (
        "stories:\n- story: a\n  steps:\n  - user: hi\n  - intent: hours\n  - action: utter_hour\n"
    )
    (bank / "tests" / "test_a.yml").write_text(story, "utf-8")
    found = [f for f in command("check", "--json")[1]["findings"] if f["file"].startswith("tests")]
    assert [(f["code"], f["line"]) for f in found] == [
        ("unreadable-test", 9),
        ("misread-step", 5),
        ("unknown-name", 6),
    ]
