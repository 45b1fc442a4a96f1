import codecs
from dataclasses import replace

import pytest

from ted_policy.errors import InputError
from ted_policy.rasa_io.reading import read_bot
from ted_policy.stories.conflicts import StoryStep
from ted_policy.stories.states import LISTEN
from ted_policy.tools.check.linter import find_all
from tests.conftest import ROOT
from tests.policies.bots import Bot, slot
from tests.tools.check.bots import found, line, read, write

STORIES = [
    "/hi|/hey utter_hi $n=1 >more",
    ">more /ok utter_ok utter_hi >more",
    ">more /no utter_no",
]


def test_each_step_has_the_line_of_its_action(tmp_path):
    example = read_bot(ROOT / "example_bot/domain.yml", ROOT / "example_bot/data")
    looping = read(write(tmp_path, STORIES, ["/bye utter_bye"], slots={"n": slot("float")}))
    for bot in (example, looping):
        steps = [StoryStep(s, at) for s in bot.stories + bot.rules for at in range(len(s.labels))]
        acting = [step for step in steps if step.action not in ("", LISTEN)]
        assert len(acting) > 10
        for step in acting:
            assert line(bot.place(step)) == f"action: {step.action}"
            if intent := step.story.states[step.position].intent:
                before = line(bot.line_before(step)).replace("'", "")
                assert before in (f"intent: {intent}", "entities: []", "slot_was_set:")


def test_the_stories_are_those_of_training(tmp_path):
    stories = ["/a+size=big utter_a $note=x $n=0.5 /b utter_b", "/b $on=false utter_a"]
    mapped = {"type": "text", "mappings": [{"type": "from_entity", "entity": "size"}]}
    slots = {"size": mapped, "n": slot("float"), "note": slot("any"), "on": slot("bool")}
    slots.update(preset=slot("bool", initial_value=True), unused=slot("text"))
    ours = read(write(tmp_path, stories, slots=slots)).stories
    assert {(s.states, s.labels) for s in ours} == {
        (s.states, s.labels) for s in Bot(stories, slots=slots).stories()
    }


def test_a_step_of_an_older_model_is_found_by_its_conversation(tmp_path):
    bot = read(write(tmp_path, ["/a utter_a /b utter_b", "/a utter_a /c utter_c"]))
    (story,) = [story for story in bot.stories if "utter_c" in story.labels]
    old = replace(story, name="renamed", file="gone.yml")
    assert line(bot.place(StoryStep(old, 3))) == "action: utter_c"
    assert bot.place(StoryStep(replace(old, labels=(*old.labels[:3], "utter_z")), 3)) is None


def test_a_file_saved_on_windows_has_the_same_lines(tmp_path):
    write(tmp_path, ["/a utter_a", "/a utter_b"])
    clean, file = find_all(read(tmp_path)), tmp_path / "data/stories.yml"
    file.write_bytes(codecs.BOM_UTF8 + file.read_bytes().replace(b"\n", b"\r\n"))
    assert find_all(read(tmp_path)) == clean != []


def test_retrieval_actions_and_responses_come_from_the_nlu_data(tmp_path):
    write(tmp_path, ["/faq utter_faq"], responses={})
    assert len(found(tmp_path, "unknown-action")) == 1
    (tmp_path / "data/nlu.yml").write_text("nlu:\n- intent: faq/hours\n  examples: |\n    - when\n")
    assert found(tmp_path, "unknown-action") == []


def test_a_story_that_rasa_cannot_read_is_named_by_its_line(tmp_path):
    write(tmp_path, ["/a utter_a"])
    text = "stories:\n- story: fine\n  steps: []\n- story: s\n  steps:\n  - slot_was_set: [gone]\n"
    (tmp_path / "data/stories.yml").write_text(text)
    with pytest.raises(InputError, match=r"stories.yml:4: a 'slot_was_set' names a slot"):
        read(tmp_path)
