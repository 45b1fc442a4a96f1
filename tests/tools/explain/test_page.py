import json
import re

import pytest

from ted_policy.tools.explain.report import (
    STORY,
    Attended,
    ConversationReport,
    Line,
    Report,
    StepReport,
    render_page,
)
from tests.tools.evaluate.bots import write_stories
from tests.tools.explain.browser import CHROMIUM, open_browser
from tests.tools.explain.conftest import STORIES

MARKUP = "</script><!--<script>window.ran = 1</script><img src=x> $data & é"
SELECTED = '[aria-selected="true"]'


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    if not CHROMIUM:
        pytest.skip("needs chromium on PATH")
    with open_browser(tmp_path_factory.mktemp("profile")) as opened:
        yield opened


@pytest.fixture
def browser(chromium):
    """Every page must work without an error, and ask for nothing but itself."""
    yield chromium
    assert not chromium.seen("Runtime.exceptionThrown") + chromium.seen("Log.entryAdded")
    assert len(chromium.seen("Network.requestWillBeSent")) == 1


@pytest.fixture
def page(explain, tmp_path):
    def write(*words):
        assert explain(*words, "--html", tmp_path / "why.html")[0] == 0
        return tmp_path / "why.html"

    return write


@pytest.fixture
def marked_up_page(page, tmp_path):
    message = {"event": "user", "text": MARKUP, "parse_data": {"intent": {"name": "greet"}}}
    events = [{"event": "action", "name": "action_listen"}, message]
    (tmp_path / "ann.json").write_text(json.dumps({"sender_id": MARKUP, "events": events}))
    return page("--tracker", tmp_path / "ann.json")


def test_markup_cannot_leave_the_pages_data(marked_up_page):
    data = re.search('application/json">([^<]*)</script>', marked_up_page.read_text("utf-8"))
    assert json.loads(data[1])["conversations"][0]["lines"][1]["text"] == MARKUP


@pytest.mark.slow
def test_markup_is_shown_as_text(browser, marked_up_page):
    browser.open(marked_up_page)
    assert browser.text(".user .text") == MARKUP
    assert MARKUP in browser.text("#picker")
    assert browser.evaluate("[window.ran, document.images.length]") == [None, 0]


@pytest.mark.slow
def test_mouse_and_keyboard(browser, page, tmp_path):
    scripts = {"one": "/order:large utter_noted /inform utter_small", "two": "/hours utter_sorry"}
    browser.open(page("-s", write_stories(tmp_path / "test_stories.yml", scripts)))
    assert browser.text("h2") == "Step 3: utter_large"
    assert "'large'" in browser.text(".cause")
    shares = browser.evaluate(
        "[...document.querySelectorAll('#lines .share')].map(e => e.innerText)"
    )
    assert any(shares[:5]) and not any(shares[5:])  # nothing from the step on

    browser.click('[role="option"]')
    assert browser.text("h2") == "Step 1: utter_noted"
    for key, step in [("ArrowDown", 2), ("End", 4), ("ArrowUp", 3), ("Home", 1), ("n", 3)]:
        browser.press(key)
        assert browser.text("h2").startswith(f"Step {step}:")
        assert browser.evaluate(f"document.activeElement.matches('{SELECTED}')")
    browser.press("n")
    assert browser.text("h2") == "Step 1: utter_hours"
    browser.press("Tab")
    assert browser.evaluate("document.activeElement.id") == "details"


@pytest.mark.slow
def test_a_page_without_wrong_steps_says_so(browser, page, tmp_path):
    path = write_stories(tmp_path / "test_stories.yml", {"right": STORIES["small"]})
    browser.open(page("-s", path))
    assert "No step is wrong" in browser.text("#details")


@pytest.mark.parametrize("width", [1200, 420])
@pytest.mark.slow
def test_two_hundred_steps_stay_readable(browser, tmp_path, width):
    name = "utter_" + "long_" * 12
    steps = [
        StepReport(
            *(line + 1, line, name, name, 1.0, "TransformerPolicy", False),
            attention=[Attended(earlier, name, 1 / line) for earlier in range(line)],
        )
        for line in range(200)
    ]
    conversation = ConversationReport("long", "", [Line("bot", name)] * 200, steps)
    report = Report("model", "TransformerPolicy", STORY, 200, 0, [conversation])
    (tmp_path / "long.html").write_text(render_page(report), "utf-8")
    browser.open(tmp_path / "long.html", width)
    browser.press("End")
    assert browser.text("h2").startswith("Step 200:")
    for part in (SELECTED, "h2"):
        box = browser.box(part)
        assert 0 < box["top"] < box["bottom"] <= 701 and box["right"] <= width
    assert browser.box(f"{SELECTED} .heat > span")["width"] >= 7
    assert browser.evaluate(
        "[...document.querySelectorAll('html, section')].every(e => e.scrollWidth <= e.clientWidth)"
    )
