"""`ted-policy watch` as a builder uses it: one process, with files saved and lines typed."""

import os
import shutil
import signal
import subprocess
import sys
import threading
import time

import pytest

from ted_policy.rasa_io.archives import is_learned, load_model
from tests.conftest import ROOT
from tests.tools.evaluate.bots import DOMAIN, OURS, RULES, STORIES, write_bot, write_stories

pytestmark = pytest.mark.slow

GIVE_UP_SECONDS = 400  # only so that a fault cannot hang the suite


@pytest.fixture
def watch(tmp_path, request):
    """The bot's folder, and a function that types a line and reads up to a given text."""
    policies = [RULES, {**OURS, "max_epochs": 1}]
    domain = {**DOMAIN, "actions": ["action_look_up"]}
    stories = {**STORIES, "look": "/inform action_look_up"}
    folder = write_bot(tmp_path / "bot", policies, stories, domain, {"small": STORIES["small"]})
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    process = subprocess.Popen(
        [sys.executable, "-m", "ted_policy", "watch", *getattr(request, "param", ())],
        cwd=folder,
        env={**os.environ, "PYTHONPATH": str(ROOT), "TMPDIR": str(scratch)},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        encoding="utf-8",
    )
    give_up = threading.Timer(GIVE_UP_SECONDS, process.terminate)
    give_up.start()

    def until(text, typed=None):
        if typed:
            print(typed, file=process.stdin, flush=True)
        seen = ""
        while text not in seen:
            line = process.stdout.readline()
            assert line, f"no {text!r} in:\n{seen}"
            seen += line
        return seen

    try:
        yield folder, until
        process.send_signal(signal.SIGHUP)  # as a closed terminal does
        process.wait()
        assert process.returncode == 0 and not list(scratch.glob("ted-policy-*"))
    finally:
        give_up.cancel()
        process.terminate()


def test_an_editing_session(watch):
    folder, until = watch
    assert "0 of 1 test story and 0 of 5 training stories go wrong." in until("Replayed")
    files = set(folder.rglob("*"))
    assert "utter_hello" in until('"hello"', "/greet")
    until("The nearest is 'greet'", "/gret")

    new = write_stories(folder / "data" / "new.yml", {"rude": "/greet utter_sorry"})
    report = until("Replayed")
    assert "data/new.yml:4" in report and "[story-conflict]" in report
    assert "Waiting for the network: tests/test_stories.yml:4: test story 'small'" in report

    new.write_text("stories:\n- story: [\n")
    assert "new.yml" in until("The last good model stays.").partition("Error:")[2]
    assert "Now wrong: data/" in until("Trained")
    assert "data/new.yml:4" in until("Edit", "why")

    draft = write_stories(folder / "new.tmp", {"kind": "/greet utter_hello"})
    draft.replace(new)  # as editors save
    report = until("Replayed")
    assert "Mended: " in report and "0 of 1 test story and 0 of 6" in report

    write_stories(folder / "tests" / "test_stories.yml", {"small": "/greet utter_noted"})
    report = until("go wrong")
    assert "Now wrong: tests/test_stories.yml:4: test story 'small' has utter_noted" in report

    until("A new conversation.", "new")
    until("Noted.", 'sets action_look_up{"size": "large"}')
    until("action_look_up", "/inform")
    assert set(folder.rglob("*")) == {*files, new}

    case = "test_cases:\n- test_case: hi\n  steps: [{user: /greet}, {utter: utter_sorry}]\n"
    (folder / "tests" / "cases.yml").write_text(case)
    assert "Now fails: tests/cases.yml:3: 'hi' failed" in until("1 of 1 test case fail")

    shutil.copytree(folder / "data", folder.parent / "copy")
    for name in ("first", "second"):  # as `git checkout` may do
        shutil.rmtree(folder / "data")
        shutil.copytree(folder.parent / "copy", folder / "data")
        time.sleep(0.3)
        write_stories(new, {name: "/greet utter_sorry"})
        until(f"story '{name}'")


@pytest.mark.parametrize("watch", [("--out", "served")], indirect=True)
def test_each_save_leaves_a_model_to_serve(watch):
    folder, until = watch
    until("Wrote served/watch.tar.gz")
    write_stories(folder / "data" / "new.yml", {"kind": "/thank utter_welcome"})
    until("Wrote served/watch.tar.gz")
    model = load_model(folder / "served" / "watch.tar.gz")
    assert "kind" in {story.name for story in model.find(is_learned)[0].model.graph.stories}
