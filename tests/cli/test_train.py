"""`ted-policy train` beside `rasa train`."""

import logging
import os
from pathlib import Path

import numpy as np
import pytest
from rasa.model_training import train_core

from ted_policy.rasa_io.archives import is_learned, load_model
from ted_policy.rasa_io.bot_files import newest_archive
from tests.tools.evaluate.bots import MEMOIZATION, OURS, RULES, STORIES, write_bot, write_stories

POLICIES = [RULES, MEMOIZATION, {**OURS, "max_epochs": 1}]


@pytest.fixture
def bot(tmp_path, monkeypatch):
    monkeypatch.chdir(write_bot(tmp_path, POLICIES))
    monkeypatch.setattr(os, "environ", {**os.environ, "RASA_CACHE_DIRECTORY": f"{tmp_path}/cache"})
    os.environ.pop("RASA_MAX_CACHE_SIZE", None)
    yield tmp_path
    logging.getLogger("rasa").setLevel(logging.NOTSET)


def weights(archive):
    return load_model(Path(archive)).find(is_learned)[0].model.predictor.network.get_weights()


@pytest.mark.parametrize(("flags", "augmentation"), [((), 0), (("--augmentation", 3), 3)])
def test_the_model_is_that_of_rasas_own_command(bot, command, flags, augmentation):
    assert command("train", "core", "--force", "--fixed-model-name", "v1.2", *flags)[0] == 0
    os.environ["RASA_MAX_CACHE_SIZE"] = "0"
    os.environ["RASA_CACHE_DIRECTORY"] = str(bot / "other")
    theirs = train_core(
        "domain.yml", "config.yml", "data", "theirs", None, {"augmentation_factor": augmentation}
    )
    np.testing.assert_equal(weights("models/v1.2.tar.gz"), weights(theirs))


def test_the_cache_serves_until_a_story_changes(bot, command):
    assert command("train", "--dry-run")[0] == 1
    assert command("train")[0] == command("train", "--dry-run")[0] == 0
    assert command("train", "--dry-run", "--force")[0] == 8
    write_stories(bot / "data" / "more.yml", {"more": "/thank utter_welcome"})
    assert command("train", "--dry-run")[0] == 1
    assert command("train", "--finetune", "--out", "models")[0] == 0
    policy = load_model(newest_archive(bot / "models")).find(is_learned)[0]
    assert "more" in {story.name for story in policy.model.graph.stories}


def test_a_conflict_is_named_and_stops_only_a_strict_training(bot, command):
    write_stories(
        bot / "data" / "more.yml", {"rude": STORIES["at once"].replace("r_small", "r_sorry")}
    )
    status, _, said = command("train", "--fail-on-validation-warnings")
    assert status == 1 and "[story-conflict]" in said and not (bot / "models").exists()
    assert command("train")[0] == 0


def test_what_rasa_would_never_finish_is_refused_with_its_line(bot, command):
    loops = {
        f"by {name}": f"@menu /{name} utter_hello @menu" for name in ("greet", "thank", "order")
    }
    more = {
        f"twice {name}": f"{script.replace('hello', 'noted')}" for name, script in loops.items()
    }
    wide = "/inform|/greet|/thank|/order utter_hello " * 9
    write_stories(bot / "data" / "more.yml", {"in": f"{wide} @menu", **loops, **more})
    status, _, said = command("train")
    assert status == 2 and "more.yml:" in said and "would not end" in said


def test_rasas_refusal_is_one_message_and_writes_no_model(bot, command):
    write_stories(bot / "data" / "more.yml", {"closed": "/hours utter_sorry"})
    status, _, said = command("train")
    assert status == 2 and "Contradicting rules" in said and not (bot / "models").exists()
