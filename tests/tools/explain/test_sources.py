"""What `explain`, `diff` and training take from the bot's files."""

import copy
import json
import re
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from rasa.shared.core.domain import Domain
from rasa.shared.core.events import SlotSet

from ted_policy.errors import InputError
from ted_policy.policies.training_notes import with_lines
from ted_policy.rasa_io.archives import is_rules
from ted_policy.stories.states import LISTEN, State
from ted_policy.tools.explain.explainer import is_ours
from ted_policy.tools.explain.flips import (
    STATES_SEARCHED,
    context_edits,
    smallest_flip,
    sweeping_edits,
)
from ted_policy.tools.payloads import converse
from tests.tools.evaluate.bots import write_stories
from tests.tools.explain.conftest import DOMAIN, STORIES
from tests.tools.explain.test_command import SMALL, steps_of


@pytest.fixture
def moved(explain, archive, tmp_path, monkeypatch):
    """A copy of the bot whose stories have another file name, and stand two lines lower."""
    bot = shutil.copytree(archive.parent.parent, tmp_path / "bot")
    stories = bot / "data" / "stories.yml"
    (bot / "data" / "moved.yml").write_text("# one\n# two\n" + stories.read_text())
    stories.unlink()
    monkeypatch.chdir(bot)
    return bot


def test_lines_are_those_of_the_files_as_they_are_now(explain, moved):
    step = steps_of(explain("--messages", SMALL, "/inform", "--json"))[2]
    nearest = step["nearest_stories"][0]
    assert nearest["file"] == "data/moved.yml"
    lines = (moved / nearest["file"]).read_text().splitlines()
    assert lines[nearest["line"] - 1].endswith("action: utter_small")

    (wrong,) = [s for s in steps_of(explain("-s", "data", "--json")) if s["after"] == "/thank"][:1]
    assert wrong["place"].startswith("data/moved.yml:")
    assert "data/moved.yml:" in wrong["cause"]["text"] and "stories.yml" not in str(wrong)
    assert [finding["code"] for finding in wrong["findings"]] == ["story-conflict"]


def test_a_conflict_is_named_though_the_tests_pass(explain, tmp_path):
    path = write_stories(tmp_path / "test_stories.yml", {"small": STORIES["small"]})
    _, text, _ = explain("-s", path)
    assert "[story-conflict]" in text and "0 of 4 steps wrong" in text


def test_a_story_that_rasa_dropped_is_named_in_the_place_of_advice(explain, moved):
    scripts = {
        "ask": "/greet utter_hello @asked",
        "link": "@asked @hot",
        "tea": "@hot /joke utter_noted",
    }
    write_stories(moved / "data" / "more.yml", scripts)
    cause = steps_of(explain("--messages", "/greet", "/joke", "--json"))[2]["cause"]
    assert cause["kind"] == "dropped" and "'link'" in cause["text"] and "'tea'" in cause["text"]


def test_broken_training_files_stop_only_who_asks_for_them(explain, moved):
    (moved / "data" / "moved.yml").write_text("stories:\n- [")
    status, _, errors = explain("--messages", "/greet")
    assert status == 0 and "going on without" in errors
    assert explain("--messages", "/greet", "--data", "data")[0] == 2


def test_hidden_turns_are_shown(explain):
    messages = ["/hours", "/joke", "/complain", "/inform", "/greet"]
    hidden = steps_of(explain("--messages", *messages, "--json"))[-1]["hidden"]
    kinds = {turn["message"]: (turn["turns_back"], turn["kind"]) for turn in hidden}
    assert (kinds["/hours"], kinds["/joke"], kinds["/inform"]) == (
        (4, "rule"),
        (3, "undone"),
        (1, "form"),
    )


def test_a_custom_action_sets_what_it_is_told_call_by_call(explainer):
    responses = {k: v for k, v in DOMAIN["responses"].items() if k != "utter_hours"}
    domain = Domain.from_dict({**DOMAIN, "responses": responses, "actions": ["action_look_up"]})
    (rules,) = explainer.model.only(is_rules).policies
    rules = replace(rules, policy=copy.copy(rules.policy))
    rules.policy.lookup = json.loads(
        json.dumps(rules.policy.lookup).replace("utter_hours", "action_look_up")
    )
    model = replace(explainer.model, domain=domain, policies=[rules])
    sets = [f'action_look_up{{"size": "{size}"}}' for size in ("small", "large")]
    events = converse(model, ["/hours"] * 3, sets).events
    assert [e.value for e in events if isinstance(e, SlotSet)] == ["small", "large", "large"]
    with pytest.raises(InputError, match="The nearest is 'size'"):
        converse(model, ["/hours"], ['action_look_up{"sise": 1}'])


def test_a_full_retrieval_action_counts_as_its_base(explain, tmp_path):
    path = write_stories(tmp_path / "test_stories.yml", {"faq": "/hours utter_hours/sunday"})
    steps = steps_of(explain("-s", path, "--all", "--json"))
    assert [(s["expected"], s["wrong"]) for s in steps] == [
        ("utter_hours", False),
        ("action_listen", False),
    ]


def test_training_names_the_lines_of_a_conflict(explainer, archive):
    (policy,) = explainer.model.find(is_ours)
    (conflict,) = with_lines(policy.model, explainer.model.domain).conflicts
    lines = (archive.parent.parent / "data" / "stories.yml").read_text().splitlines()
    named = {
        lines[int(line) - 1].split()[-1] for line in re.findall(r"stories.yml:(\d+)", conflict)
    }
    assert named == {"utter_sorry", "utter_welcome"}


def test_training_names_the_line_of_a_step_that_it_did_not_learn(explainer, archive):
    model = copy.copy(explainer.model.find(is_ours)[0].model)
    number, story = next(s for s in enumerate(model.graph.stories) if "utter_large" in s[1].labels)
    step = number, story.labels.index("utter_large")
    model.summary = replace(model.summary, conflicts=[], unlearned=["?"], unlearned_at=[step])
    (words,) = with_lines(model, explainer.model.domain).unlearned
    file, line = re.match(r"(.*):(\d+): After /inform, story .* runs utter_large", words).groups()
    assert Path(file).read_text("utf-8").splitlines()[int(line) - 1].endswith("action: utter_large")


def test_a_flip_in_a_long_conversation_is_searched_on_its_end():
    states = [State(), *[State(LISTEN, "greet"), State("utter_hello")] * 200, State(LISTEN, "bye")]
    lengths = []

    def choose(histories):
        lengths.extend(map(len, histories))
        return [history[-1].intent for history in histories]

    edits = context_edits(states, 256, (), None)
    flip = smallest_flip(states, choose, edits, sweeping_edits(states, ["thank"]))
    assert flip.action == "thank" and sum(n > 1.5 * STATES_SEARCHED for n in lengths) == 2
