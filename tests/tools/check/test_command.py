import os
import subprocess
import sys

import pytest

from ted_policy.tools.drawing.diagram import Diagram
from tests.conftest import ROOT
from tests.policies.bots import Bot, slot
from tests.tools.check.bots import OURS, RULES, read, write
from tests.tools.evaluate.bots import train
from tests.tools.explain.browser import CHROMIUM, open_browser

CONFLICT = ["/a utter_a", "/a utter_b"]


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_errors_fail_it_unless_they_are_silenced(here, command):
    write(here, CONFLICT)
    status, document, _ = command("check", "--json")
    (finding,) = document["findings"]
    assert (status, document["errors"], finding["file"]) == (1, 1, "data/stories.yml")
    assert f"data/stories.yml:{finding['line']}: error: After /a" in command("check")[1]
    assert command("check", "--ignore", "story-conflict")[0] == 0
    file = here / "data/stories.yml"
    text = file.read_text()
    for spot, code, status in [
        ("story 0", "story-conflict", 0),
        ("utter_b", "close-call, story-conflict", 0),
        ("utter_b", "close-call", 1),
    ]:
        file.write_text(text.replace(spot, f"{spot}  # check: ignore {code}"))
        assert command("check")[0] == status


def test_bad_input_names_the_file(here, command):
    assert "domain.yml: no such file" in command("check")[2]
    (write(here, CONFLICT) / "data/stories.yml").write_text("stories:\n- story: [")
    status, _, messages = command("check")
    assert status == 2 and "stories.yml" in messages


def test_a_page_may_have_the_longest_name_and_no_longer(here, command):
    write(here, CONFLICT)
    assert command("check", "--html", "a" * 255)[0] == 1 and (here / ("a" * 255)).is_file()
    status, _, messages = command("check", "--html", "a" * 256)
    assert status == 2 and f" {'a' * 256}: cannot be written" in messages


def test_the_example_bot_is_clean_and_needs_no_tensorflow(tmp_path):
    script = (
        "import sys; from ted_policy.cli.main import main; "
        "assert main(sys.argv[1:]) == 0; assert 'tensorflow' not in sys.modules"
    )
    words = [sys.executable, "-c", script, "check", "--html", str(tmp_path / "page.html")]
    environment = {**os.environ, "RASA_MAX_CACHE_SIZE": "0", "PYTHONPATH": str(ROOT)}
    done = subprocess.run(
        words, cwd=ROOT / "example_bot", env=environment, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert "0 errors, 0 warnings" in done.stdout


def test_a_model_is_tried_after_every_question(here, command):
    stories = [
        "/close utter_ask_sure /yes action_close",
        "/news utter_ask_subscribe /yes utter_done",
        "/weather action_weather",
        "/pay action_check $paid=true utter_thanks",
        "/hm",
        "/pay action_check $paid=false action_charge",
    ]
    domain = {"slots": {"paid": slot("bool")}}
    policies = [RULES, {"name": "AugmentedMemoizationPolicy"}, {**OURS, "max_epochs": 1}]
    write(here, [*stories, "/yes action_close"], policies=policies, **domain)
    train(here / "config.yml", here / "domain.yml", here / "data", here / "models/m.tar.gz")
    known = [*stories[:4], "/pay action_check $paid=false utter_thanks"]  # the model knows more
    write(here, known, policies=policies, intents=["hm"], **domain)
    status, document, _ = command("check", "-m", "--json")
    tried = {(f["code"], *f["subjects"]) for f in document["findings"]}
    assert status == 1
    assert ("unshown-action", "the start", "action_close", "/yes") in tried
    assert ("unshown-action", "the start", "action_charge", "/pay") in tried  # behind another
    assert ("silence", "the start", "/hm") in tried
    assert ("borrowed-action", "/weather", "action_weather") in tried
    assert ("fallback", "utter_ask_sure") in {entry[:2] for entry in tried}
    assert not any(entry[:2] == ("unshown-action", "utter_ask_sure") for entry in tried)


def test_a_conversation_is_laid_on_the_drawing(tmp_path):
    bot = read(write(tmp_path, ["/go utter_ask_x /yes|/no utter_ok", "/faq utter_faq"]))
    diagram = Diagram(bot.graph)
    assert {(a.task, a.source, *sorted(a.messages), a.reply) for a in diagram.arrows} == {
        ("/go", None, "/go", ("utter_ask_x",)),
        ("/go", ("utter_ask_x",), "/no", "/yes", ("utter_ok",)),
        ("/faq", None, "/faq", ("utter_faq",)),
    }
    (talk,) = Bot(["/go utter_ask_x /faq utter_faq /no utter_ok /faq utter_other"]).stories()
    tasks = [arrow and arrow.task for _, arrow in diagram.follow(talk.states)]
    assert tasks == ["/go", "/faq", "/go", None]


@pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")
@pytest.mark.slow
def test_the_page_works_offline_and_by_keyboard(here, command):
    markup = "</script><img src=x>"

    def named(bot):
        bot.data["stories"][1]["story"] = markup

    write(here, [*CONFLICT, "/b action_b /yes action_d"], edit=named)
    command("check", "--html", "page.html")
    with open_browser(here / "profile") as browser:
        browser.open(here / "page.html")
        assert markup in browser.text(".details") and "utter_b" in browser.text(":focus")
        assert browser.evaluate("document.querySelectorAll('.turn.marked').length") == 2
        browser.press("n")
        assert "unrepeatable" in browser.text(".details") and "/yes" in browser.text(":focus")
        browser.press("ArrowUp")
        assert "action_b" in browser.text(":focus")
        assert len(browser.seen("Network.requestWillBeSent")) == 1
        assert browser.seen("Runtime.exceptionThrown") == browser.seen("Log.entryAdded") == []
