import json
import os
import re
import shutil
import tarfile

import pytest
from rasa.engine.storage.resource import Resource

from ted_policy.errors import ModelError
from ted_policy.rasa_io.archives import unpack
from tests.tools.evaluate.bots import MEMOIZATION, RULES, trained_bot, write_stories


@pytest.fixture
def memorising_bot(memorising_archive, monkeypatch):
    monkeypatch.chdir(memorising_archive.parents[1])


@pytest.fixture
def our_bot(our_archive, monkeypatch):
    monkeypatch.chdir(our_archive.parents[1])


@pytest.fixture
def half_right(tmp_path):
    stories = {"known": "/hours utter_hours", "unknown": "/hours utter_hours /inform utter_sorry"}
    return write_stories(tmp_path / "half.yml", stories)


def test_a_wrong_step_is_named_with_its_story_and_file(memorising_bot, command):
    status, out, _ = command("evaluate")
    assert status == 0
    assert "'form left oddly' (tests/test_stories.yml), step 3, after greet" in out
    assert "expected utter_sorry\n  got      action_default_fallback (RulePolicy 0.30)" in out


def test_json_holds_the_counts(memorising_bot, command, half_right):
    _, report, _ = command("evaluate", "-s", half_right, "--json")
    counts = [report[key] for key in ("stories_right", "stories", "wrong_actions", "fallbacks")]
    assert counts == [1, 2, 0, 2]
    assert [(step["story"], step["number"]) for step in report["wrong_steps"]] == [
        ("unknown", 3),
        ("unknown", 4),
    ]


@pytest.mark.parametrize(
    "flags, status", [(["0.5"], 0), (["0.6"], 1), (["0.6", "--metric", "accuracy"], 0)]
)
def test_fail_under_is_a_gate(memorising_bot, command, half_right, flags, status):
    assert command("evaluate", "-s", half_right, "--fail-under", *flags)[0] == status


@pytest.mark.parametrize("flags", ["--fail-under 95", "--fail-under nan", "--plot a.doc"])
def test_bad_flags_are_refused(command, flags):
    with pytest.raises(SystemExit, match="2"):
        command("evaluate", *flags.split())


def test_a_label_map_scores_by_label(memorising_bot, command, tmp_path):
    stories = write_stories(tmp_path / "s.yml", {"synonym": "/hours utter_open"})
    (tmp_path / "map.json").write_text(json.dumps({"utter_open": "x", "utter_hours": "x"}))
    _, report, messages = command(
        "evaluate", "-s", stories, "--label-map", tmp_path / "map.json", "--json"
    )
    assert "x" in [row["action"] for row in report["actions"] if row["recall"] == 1]
    assert "utter_open" not in messages


@pytest.mark.parametrize(
    "flag, policies",
    [
        ("--alone", ["TransformerPolicy"]),
        ("--without-memoization", ["RulePolicy", "TransformerPolicy"]),
    ],
)
def test_the_ensemble_can_be_narrowed(our_bot, command, flag, policies):
    _, report, _ = command("evaluate", flag, "--json")
    assert report["policies"] == policies
    coverage = [row["coverage"] for row in report["thresholds"]]
    assert coverage[0] > 0 and coverage == sorted(coverage, reverse=True)


def test_thresholds_are_printed_and_plotted(our_bot, command, tmp_path):
    _, out, _ = command("evaluate", "--alone", "--plot", tmp_path / "reliability.png")
    assert "Threshold  coverage  error" in out.replace("   ", "  ")
    assert (tmp_path / "reliability.png").read_bytes().startswith(b"\x89PNG")


def test_names_outside_the_domain_are_reported(memorising_bot, command, tmp_path):
    stories = write_stories(tmp_path / "s.yml", {"typos": "/gret utter_helo"})
    status, report, messages = command("evaluate", "-s", stories, "--json")
    assert (status, report["stories_right"]) == (0, 0)
    assert "s.yml, story 'typos': the intent 'gret' is not in the domain" in messages
    assert "The nearest is 'utter_hello'" in messages


@pytest.mark.parametrize(
    "flags, cause",
    [
        ("--alone", "has no learned policy, only RulePolicy, MemoizationPolicy"),
        ("--plot never.png", "nothing to plot"),
        ("-s nowhere", "nowhere: no such file or folder"),
        ("-s data/rules.yml", "no test stories found"),
        ("-s models", "no test stories found"),
        ("-m data", "data: holds no model archive"),
        ("-m config.yml", "config.yml: not a usable Rasa 3 model archive"),
    ],
)
def test_bad_input_gets_a_message(memorising_bot, command, flags, cause):
    status, _, messages = command("evaluate", *flags.split())
    assert status == 2 and cause in messages


def test_a_damaged_policy_is_an_error_not_a_low_score(our_bot, our_archive, command, tmp_path):
    with tarfile.open(our_archive) as whole, tarfile.open(tmp_path / "m.tar.gz", "w:gz") as cut:
        for member in whole:
            if "TransformerPolicy" in member.name and member.isfile():
                member.size //= 2
            cut.addfile(member, whole.extractfile(member.name) if member.isfile() else None)
    status, _, messages = command("evaluate", "-m", tmp_path)
    assert status == 2 and "TransformerPolicy cannot be loaded" in messages


@pytest.mark.parametrize("policy", ["TransformerPolicy", "RulePolicy", "MemoizationPolicy"])
def test_so_is_a_policy_without_its_folder(our_bot, our_archive, command, tmp_path, policy):
    with tarfile.open(our_archive) as whole, tarfile.open(tmp_path / "m.tar.gz", "w:gz") as cut:
        for member in (member for member in whole if policy not in member.name):
            cut.addfile(member, whole.extractfile(member.name) if member.isfile() else None)
    status, _, messages = command("evaluate", "-m", tmp_path)
    assert status == 2 and re.search(f"m.tar.gz: .* lacks the folder .*{policy}", messages)


def test_stock_ted_may_hold_nothing_only_without_stories(tmp_path, caplog):
    policies = [RULES, MEMOIZATION, {"name": "TEDPolicy", "epochs": 1}]
    with unpack(trained_bot(tmp_path, policies, stories={})) as unpacked:
        assert len(unpacked.load().policies) == 3 and "nothing for TEDPolicy" in caplog.text
        with unpacked.storage.write_to(Resource("train_MemoizationPolicy1")) as folder:
            (folder / "memorized_turns.json").write_text('{"lookup": {"a state": "utter_hello"}}')
        with pytest.raises(ModelError, match="lacks the folder components/train_TEDPolicy2"):
            unpacked.check_whole()


def test_the_newest_archive_of_a_folder_is_used(memorising_bot, command, tmp_path):
    shutil.copy("models/model.tar.gz", tmp_path / "a.tar.gz")
    (tmp_path / "z.tar.gz").write_text("older")
    os.utime(tmp_path / "z.tar.gz", (0, 0))
    assert command("evaluate", "-m", tmp_path, "--json")[1]["model"].endswith("a.tar.gz")
