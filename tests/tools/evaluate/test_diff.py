import asyncio
import json
from pathlib import Path

import pytest
from rasa.core.agent import Agent
from rasa.core.tracker_store import SQLTrackerStore
from rasa.shared.core.trackers import EventVerbosity

from ted_policy.rasa_io.archives import load_model
from ted_policy.tools.replay import as_tracker, replay_conversation
from ted_policy.tools.stores.reader import open_conversations
from tests.tools.evaluate.bots import (
    DOMAIN,
    MEMOIZATION,
    RULES,
    STORIES,
    trained_bot,
    write_stories,
)
from tests.tools.stores.samples import chat, write_lines, write_sqlite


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
    """Two live sessions, with a rule-only turn and a fallback that reverts a message."""

    async def talk():
        agent = Agent.load(memorising_archive, tracker_store=SQLTrackerStore(db=":memory:"))
        first = ["/greet", '/order{"size": "large"}', "/hours", "/inform", "/complain", "Zoë"]
        for text in [*first, "/session_start", "/greet", '/order{"size": "small"}']:
            await agent.handle_text(text, sender_id="zoë")
        return await agent.tracker_store.retrieve_full_tracker("zoë")

    return asyncio.run(talk()).current_state(EventVerbosity.ALL)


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


@pytest.mark.parametrize("layout", ["tracker", "newest first", "log, newest first and twice"])
def test_a_model_repeats_its_own_live_conversation(memorising_archive, exported, tmp_path, layout):
    events = exported["events"]
    records = {"tracker": [exported], "newest first": [{"events": events[::-1]}]}
    path = write_lines(tmp_path / "chat.json", records.get(layout, events[::-1] * 2))
    with open_conversations(path) as reader:
        (conversation,) = reader
    assert conversation.events == events and len(conversation.sessions()) == 2
    result = replay_conversation(load_model(memorising_archive), as_tracker(conversation))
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


def test_a_store_is_read_only_when_its_endpoints_file_is_named(
    memorising_archive, tmp_path, command, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    write_sqlite(tmp_path / "rasa.db", {"ann": chat(), "bob": chat(), "eve": [{"event": "slot"}]})
    (tmp_path / "endpoints.yml").write_text("tracker_store: {type: SQL}")
    diff = ["diff", memorising_archive, memorising_archive, "--json", "-s"]
    assert command(*diff, ".")[0] == 2

    status, result, messages = command(*diff, "endpoints.yml")
    assert (status, result["decisions"], result["skipped"]) == (0, 4, {"damaged": 1})
    assert "Skipped damaged conversations: 1. The first is rasa.db, sender 'eve'" in messages
    assert command(*diff, "rasa.db", "--sender", "bob")[1]["decisions"] == 2


def test_a_conversation_from_an_older_domain_is_replayed_with_a_warning(
    memorising_archive, tmp_path, command
):
    events = chat(["/book", "old_form", "loop=old_form", "day=1"], ["/hours", "utter_hours"])
    path = write_lines(tmp_path / "old.log", events)
    diff = ["diff", memorising_archive, memorising_archive, "-s", path, "--json"]
    status, result, messages = command(*diff)
    assert (status, result["decisions"]) == (0, 4)
    for name in ("intent 'book'", "action 'old_form'", "slot 'day'"):
        assert f"the {name} is not in the domain" in messages


@pytest.mark.parametrize(
    "events, flags, cause",
    [
        (chat()[:3], [], "holds no conversation with a decision"),
        (chat()[:4], [], "holds no decision to compare"),
        (chat(), ["--since", "2031-01-01T00:00Z"], "holds no conversation in this period"),
        (chat(), ["--since", "2021-01-02", "--until", "2021-01-01"], "must be earlier"),
    ],
)
def test_nothing_to_compare_is_an_error(
    memorising_archive, tmp_path, command, events, flags, cause
):
    path = write_lines(tmp_path / "events.log", events)
    status, out, errors = command("diff", *[memorising_archive] * 2, "-s", path, *flags)
    assert (status, out) == (2, "") and cause in errors


def test_stories_cannot_be_filtered_by_time(memorising_archive, stories, command):
    models = [memorising_archive] * 2
    status, _, errors = command("diff", *models, "-s", stories, "--until", "2024-05-31")
    assert status == 2 and "need real conversations" in errors


@pytest.mark.parametrize("fail_on, status", [("worse", 0), ("worse-in-training", 1), ("change", 1)])
def test_training_stories_are_reported_and_fail_only_when_asked(
    memorising_archive, edited_archive, tmp_path, command, monkeypatch, fail_on, status
):
    monkeypatch.chdir(memorising_archive.parent.parent)
    tests = write_stories(tmp_path / "s.yml", {"hours": "/hours utter_hours"})
    words = ["diff", memorising_archive, edited_archive, "-s", tests, "--fail-on", fail_on]
    found, diff, _ = command(*words, "--json")
    assert (found, diff["changes"]) == (status, [])
    change = next(c for c in diff["training_changes"] if c["story"] == "large")
    file, line = change["place"].split(":")
    assert change["verdict"] == "worse"
    assert Path(file).read_text("utf-8").splitlines()[int(line) - 1].endswith("utter_large")
