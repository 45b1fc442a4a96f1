"""The example bot, trained as it is and talked to through a real server."""

import asyncio
import json
import shutil
import socket
import subprocess
import sys
import time
import uuid
from contextlib import closing, suppress
from http.client import HTTPConnection

import pytest
import rasa
import rasa.core.test
from rasa.core.agent import Agent

from ted_policy.rasa_io.loading import load_domain, load_story_steps
from tests.conftest import ROOT

pytestmark = pytest.mark.slow

SOURCE = ROOT / "example_bot"
LOOPBACK = "127.0.0.1"
SECONDS_TO_START = 600

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")  # Rasa's notes on slot mappings

# Each turn: what the user types, then a part of each of the bot's replies.
CONVERSATIONS = {
    "digressions": [
        ("Hello!", "Corner Cycles"),
        ("I would like to hire a bicycle", "city, mountain or electric"),
        ("what time do you shut?", "8:00 to 18:00", "Back to", "city, mountain or electric"),
        ("mountain please", "How long"),
        ("why do you want to know?", "promise your bike", "How long"),
        ("where's the shop", "Canal Street", "Back to", "How long"),
        ("two weeks", "One mountain bike for two weeks"),
        ("how much does that cost", "A day costs", "One mountain bike for two weeks"),
        ("yes", "mountain bike is reserved"),
        ("thanks!", "welcome"),
    ],
    "corrections": [
        ("I want to rent a mountain bike", "How long"),
        ("actually I want a city bike", "changed", "How long"),
        ("for 10 days", "One city bike for 10 days"),
        ("sorry, I meant two days", "changed", "One city bike for two days"),
        ("no", "haven't booked"),
    ],
    "branch on a slot": [
        ("can I rent an e-bike?", "16 or older"),
        ("why?", "insurance", "16 or older"),
        ("no, sorry", "can't offer an electric bike", "city, mountain or electric"),
        ("a city bike", "How long"),
    ],
    "form": [
        ("my bicycle is broken", "Which part"),
        ("how much does that cost", "Most repairs", "Which part"),
        ("the chain", "Which day"),
        ("where's the shop", "Canal Street", "Back to", "Which day"),
        ("Wednesday would be good", "the chain on Wednesday"),
        ("actually tuesday", "changed", "the chain on Tuesday"),
        ("yes please", "See you on Tuesday"),
    ],
    "leaving the form": [
        ("I have a puncture", "Which day"),
        ("forget about it", "haven't booked"),
        ("I want to rent a city bike for two days", "One city bike for two days"),
    ],
    "repair": [  # the README's
        ("I want to rent a city bike", "How long"),
        ("oh, and my brakes are broken", "Which day"),
        ("pardon?", "Which day"),
        ("never mind", "haven't booked", "Back to", "How long"),
        ("two days", "One city bike for two days"),
    ],
    "giving up": [
        ("qwzx blorp", "didn't get that"),
        ("qwzx blorp", "didn't get that"),
        ("qwzx blorp", "call the shop"),
    ],
    "fallback": [
        ("qwzx blorp", "didn't get that"),
        ("I'd like to rent a bike", "city, mountain or electric"),
        ("I like turtles", "didn't get that"),
        ("electric", "16 or older"),
    ],
}


@pytest.fixture(scope="module")
def bot(tmp_path_factory):
    folder = tmp_path_factory.mktemp("example") / "bot"
    shutil.copytree(SOURCE, folder, ignore=shutil.ignore_patterns(".rasa", "models", "results"))
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        assert rasa.train("domain.yml", "config.yml", ["data"], "models").code == 0
    return folder


@pytest.fixture(scope="module")
def port(bot):
    with socket.socket() as probe:
        probe.bind((LOOPBACK, 0))
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", "rasa", "run", "--interface", LOOPBACK, "--port", str(port)]
    log = bot / "server.log"
    with log.open("w") as output:
        server = subprocess.Popen(command, cwd=bot, stdout=output, stderr=output)
    try:
        deadline = time.monotonic() + SECONDS_TO_START
        while not is_up(port):
            assert server.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.2)
        yield port
    finally:
        server.kill()
        server.wait()


def is_up(port):
    with suppress(OSError):
        return request(port, "GET", "/webhooks/rest/") == {"status": "ok"}
    return False


def request(port, method, path, document=None):
    with closing(HTTPConnection(LOOPBACK, port, timeout=120)) as connection:
        connection.request(method, path, json.dumps(document) if document else None)
        return json.load(connection.getresponse())


def test_no_test_story_is_a_training_story_or_the_start_of_one():
    domain = load_domain(SOURCE / "domain.yml")

    def stories(folder):
        # Entity values aside, since a policy does not see them.
        return [
            [event.as_sub_state() for event in step.events if hasattr(event, "as_sub_state")]
            for step in load_story_steps(SOURCE / folder, domain)
        ]

    training, tests = stories("data"), stories("tests")
    assert len(tests) >= 10
    assert not [test for test in tests if any(story[: len(test)] == test for story in training)]


def test_the_test_stories_pass(bot):
    agent = Agent.load(str(next((bot / "models").iterdir())))
    results = bot / "results"
    results.mkdir()
    run = rasa.core.test.test(
        str(bot / "tests"), agent, out_directory=str(results), disable_plotting=True
    )
    accuracy = asyncio.run(run)["accuracy"]
    assert accuracy == 1, (results / "failed_test_stories.yml").read_text()


@pytest.mark.parametrize("name", CONVERSATIONS)
def test_conversation(name, port):
    sender = uuid.uuid4().hex
    for message, *parts in CONVERSATIONS[name]:
        answer = request(
            port, "POST", "/webhooks/rest/webhook", {"sender": sender, "message": message}
        )
        replies = [reply["text"] for reply in answer]
        assert len(replies) == len(parts), (message, replies)
        assert all(part in reply for part, reply in zip(parts, replies)), (message, replies)
