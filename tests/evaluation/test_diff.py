import asyncio
import json

import pytest
from rasa.core.agent import Agent
from rasa.shared.core.trackers import EventVerbosity

from ted_policy.errors import InputError
from ted_policy.evaluation.conversations import read_conversations, replay_conversations
from ted_policy.evaluation.models import load_model
from tests.evaluation.bots import DOMAIN, MEMOIZATION, RULES, STORIES, trained_bot, write_stories


@pytest.fixture(scope="module")
def edited_archive(tmp_path_factory):
    """Sizes no longer matter, and there is a new answer to `inform`."""
    responses = {**DOMAIN["responses"], "utter_go_on": [{"text": "Go on."}]}
    domain = {**DOMAIN, "entities": [], "slots": {"name": DOMAIN["slots"]["name"]}}
    stories = {"small": STORIES["small"].replace(":small", ""), "new": "/inform utter_go_on"}
    return trained_bot(
        tmp_path_factory.mktemp("edited"),
        [RULES, MEMOIZATION],
        stories=stories,
        domain={**domain, "responses": responses},
    )


@pytest.fixture(scope="module")
def exported(memorising_archive):
    """A live conversation, with a rule-only turn and a fallback that reverts a message."""

    async def chat():
        agent = Agent.load(memorising_archive)
        for text in ["/greet", '/order{"size": "large"}', "/hours", "/inform", "/complain", "Zoë"]:
            await agent.handle_text(text, sender_id="zoë")
        return await agent.tracker_store.retrieve("zoë")

    return asyncio.run(chat()).current_state(EventVerbosity.ALL)


@pytest.fixture
def stories(tmp_path):
    order = "/greet utter_hello /order:{0} utter_{0}"
    scripts = {size: order.format(size) for size in ("small", "large")}
    return write_stories(tmp_path / "s.yml", {**scripts, "new": "/inform utter_go_on"})


def test_changes_are_judged_across_domains(memorising_archive, edited_archive, stories, command):
    status, diff, messages = command(
        "diff", memorising_archive, edited_archive, "-s", stories, "--json"
    )
    assert status == 1
    assert [(c["story"], c["number"], c["verdict"], c["kind"]) for c in diff["changes"]] == [
        ("large", 3, "worse", "another action"),
        ("large", 4, "worse", "now falls back"),
        ("new", 1, "better", "no longer falls back"),
        ("new", 2, "better", "no longer falls back"),
    ]
    assert diff["domain_changes"] == {
        "entities_removed": ["size"],
        "slots_removed": ["size"],
        "actions_added": ["utter_go_on"],
    }
    assert f"'utter_go_on' is not in the domain of {memorising_archive}" in messages


def test_a_story_that_one_domain_finds_a_duplicate_is_still_replayed(
    memorising_archive, edited_archive, tmp_path, command
):
    scripts = {size: f"/greet utter_hello /order:{size} utter_small" for size in ("small", "large")}
    stories = write_stories(tmp_path / "s.yml", scripts)
    status, out, _ = command("diff", edited_archive, memorising_archive, "-s", stories)
    assert status == 1
    assert "Worse: was right, is wrong (another action: 1)\n  'large'" in out
    assert "old      utter_small (MemoizationPolicy 1.00)\n    new      utter_large" in out


def test_a_model_does_not_differ_from_itself(memorising_archive, stories, command):
    status, out, _ = command("diff", memorising_archive, memorising_archive, "-s", stories)
    assert status == 0 and "0 of 10 decisions changed." in out


def test_a_model_repeats_its_own_live_conversation(memorising_archive, exported, tmp_path):
    (tmp_path / "chat.json").write_text(json.dumps(exported))
    conversations = read_conversations(tmp_path / "chat.json")
    (result,) = replay_conversations(load_model(memorising_archive), conversations)
    assert result.is_right
    acted = {step.expected for step in result.steps}
    assert {"utter_hours", "action_default_fallback", "utter_large", "name_form"} <= acted


def test_changes_in_conversations_are_not_judged(
    memorising_archive, edited_archive, exported, tmp_path, command
):
    (tmp_path / "chat.json").write_text(json.dumps(exported))
    status, diff, _ = command("diff", memorising_archive, edited_archive, "-s", tmp_path, "--json")
    assert status == 0
    assert {change["verdict"] for change in diff["changes"]} == {"unknown"}
    pairs = [(change["old"]["predicted"], change["new"]["predicted"]) for change in diff["changes"]]
    assert ("utter_large", "utter_small") in pairs


@pytest.mark.parametrize("layout", ["list", "tracker lines", "event lines"])
def test_each_export_layout_reads_alike(exported, tmp_path, layout):
    trackers = [exported, {**exported, "sender_id": "max"}]
    events = [{**e, "sender_id": t["sender_id"]} for e in exported["events"] for t in trackers]
    lines = {"list": [trackers], "tracker lines": trackers, "event lines": events}[layout]
    text = "\r\n\r\n".join(json.dumps(line, ensure_ascii=False) for line in lines)
    (tmp_path / "chats.jsonl").write_text(text, encoding="utf-8-sig")
    conversations = read_conversations(tmp_path / "chats.jsonl")
    assert [(c.sender_id, len(c.events)) for c in conversations] == [
        (sender, len(exported["events"])) for sender in ("zoë", "max")
    ]


@pytest.mark.parametrize(
    "text, cause",
    [
        ("[]", "holds no conversation"),
        ("[1]", "item 1: neither a tracker nor an event"),
        ('{"events": null}', "include_events=ALL"),
        ('{"events": [{"event": "dance"}]}', "event 1: not a Rasa event"),
        ('{"events": [{"event": "action"}]}', "event 1: not a Rasa event"),
        ('{"events": [{}]}', "event 1: not a Rasa event"),
        ('{"events": []}\n\n{"events"', "line 3, column 10: not valid JSON"),
    ],
)
def test_a_bad_export_is_named(tmp_path, text, cause):
    (tmp_path / "chat.json").write_text(text)
    with pytest.raises(InputError, match=f"chat.json.*{cause}"):
        read_conversations(tmp_path / "chat.json")
