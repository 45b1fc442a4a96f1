import re

import pytest

from ted_policy.errors import InputError
from ted_policy.rasa_io.loading import load_domain, load_story_steps
from tests.importing.bots import DOMAIN, STORIES, story_with, write_bot


def story_names(bot, *paths):
    steps = load_story_steps([bot / path for path in paths], load_domain(bot / "domain.yml"))
    return [step.block_name for step in steps]


def test_stories_come_from_files_and_folders_once_each(tmp_path):
    files = {
        "data/in/a.yml": STORIES,
        "data/nlu.yml": "nlu: []",
        "test_b.yml": story_with("bot: hi"),
    }
    bot = write_bot(tmp_path, files)
    assert story_names(bot, "test_b.yml", "data", "data/in/a.yml") == ["café", "s"]
    assert len(load_story_steps(str(bot), load_domain(bot))) == 2


@pytest.mark.parametrize(
    "text",
    [STORIES.replace("\n", "\r\n"), "\ufeff" + STORIES, "\ufeff" + STORIES.partition("\n")[2]],
)
def test_files_saved_on_windows(text, tmp_path):
    bot = write_bot(tmp_path, {"data/stories.yml": text, "domain.yml": "\ufeff" + DOMAIN})
    assert story_names(bot, "data") == ["café"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (story_with("actoin: a"), r"bad\.yml:6:\s+Key 'actoin' was not defined"),
        (story_with("action: a: b"), "line 6"),
        (story_with("slot_was_set: [nowhere]"), "slot that the domain lacks"),
        (story_with("user:"), "Rasa cannot read it"),
        (story_with(r"bot: C:\users"), "no valid escape"),
        (STORIES.encode("utf-16"), "Save it as UTF-8"),
        (STORIES.encode("latin-1"), "Save it as UTF-8"),
        ("stories: " + "[" * 500, "nested"),
        (story_with("action: !odd ''"), "not of type 'str'"),
        ("", "'stories:' or 'rules:'"),
    ],
    ids=range(10),
)
def test_a_bad_story_file_is_named_with_the_cause(content, cause, tmp_path):
    with pytest.raises(InputError, match=cause) as caught:
        story_names(write_bot(tmp_path, {"bad.yml": content}), "bad.yml")
    assert "bad.yml" in str(caught.value)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("intents: greet", "is not a list"),
        ("intents: [a, a]", "not unique"),
        ("slots: {a: {type: nonsense, mappings: []}}", "nonsense"),
        (DOMAIN.encode("utf-16"), "utf-8"),
        ("", "no domain"),
    ],
    ids=range(5),
)
def test_a_bad_domain_is_named_with_the_cause(content, cause, tmp_path):
    with pytest.raises(InputError, match=cause) as caught:
        load_domain(write_bot(tmp_path, {"domain.yml": content}) / "domain.yml")
    assert "domain.yml" in str(caught.value)


def test_missing_paths(tmp_path):
    message = re.escape(f"{tmp_path / 'absent'}: cannot be read")
    with pytest.raises(InputError, match=message):
        load_domain(tmp_path / "absent")
    with pytest.raises(InputError, match=message):
        story_names(write_bot(tmp_path, {}), "absent")
