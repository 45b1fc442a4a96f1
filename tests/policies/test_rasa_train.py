"""Rasa's cache and `--finetune`, through its own training graph."""

import logging
import shutil
from pathlib import Path

import pytest
from rasa.engine.graph import GraphComponent
from rasa.model_training import train as train_all
from rasa.model_training import train_core

from ted_policy import TransformerPolicy
from ted_policy.policies import base
from ted_policy.rasa_io.archives import is_learned, load_model
from ted_policy.rasa_io.testing_stories import read_test_stories
from ted_policy.support.files import write_file
from ted_policy.tools.replay import replay_stories
from tests.policies.bots import Bot, create

STORIES = ["/greet utter_hello", "/leave utter_bye"]
POLICIES = [
    {"name": "ted_policy.TransformerPolicy", "epochs": 40, "max_epochs": 1},
    {"name": "ted_policy.UnlikelyIntentPolicy", "epochs": 40, "max_epochs": 1},
]


@pytest.fixture
def trained_policies(tmp_path, monkeypatch, caplog):
    """Trains the bot, and gives the archive and the policies that were not restored."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("RASA_CACHE_DIRECTORY", str(tmp_path / "cache"))
    monkeypatch.delenv("RASA_MAX_CACHE_SIZE", raising=False)

    def train(stories, **options):
        Bot(stories).write(tmp_path, POLICIES)
        caplog.clear()
        with caplog.at_level(logging.INFO, logger=base.logger.name):
            archive = train_core("domain.yml", "config.yml", "data", "models", **options)
        return archive, {line.split()[0] for line in caplog.messages if " trained in " in line}

    return train


def test_the_cache_serves_until_the_stories_or_our_code_change(trained_policies, monkeypatch):
    both = {"TransformerPolicy", "UnlikelyIntentPolicy"}
    archive, trained = trained_policies(STORIES)
    assert trained == both
    assert trained_policies(STORIES)[1] == set()

    more = [*STORIES, "/greet utter_hello /leave utter_bye"]
    assert (
        trained_policies(more, model_to_finetune=archive, finetuning_epoch_fraction=0.5)[1] == both
    )

    monkeypatch.setattr(base, "code_fingerprint", lambda: "edited")
    assert trained_policies(STORIES)[1] == both


def test_an_older_rasa_finds_our_code_in_the_default_config(tmp_path, monkeypatch, caplog):
    monkeypatch.delattr(GraphComponent, "fingerprint_addon", raising=False)
    before = TransformerPolicy.get_default_config()
    monkeypatch.setattr(base, "code_fingerprint", lambda: "edited")
    assert TransformerPolicy.get_default_config() != before
    create(TransformerPolicy, tmp_path).fresh.train([], Bot([], intents=["greet"]).domain)
    assert "does not know" not in caplog.text


ROLES = """\
stories:
- {{story: a, steps: [{{intent: fly, entities: [{{city: A, role: {0}}}]}}, {{action: utter_a}}]}}
- {{story: b, steps: [{{intent: fly, entities: [{{city: A, role: {1}}}]}}, {{action: utter_b}}]}}
"""
FLIGHTS = """\
intents: [{{fly: {{use_entities: {0}}}}}]
entities: [{{city: {{roles: [from, to]}}}}]
responses: {{utter_a: [{{text: a}}], utter_b: [{{text: b}}]}}
"""


def test_no_edit_to_entities_leaves_a_stale_policy(trained_policies, tmp_path):
    def train(used, roles, **options):
        Bot([], intents=["fly"]).write(tmp_path, [{"name": "MemoizationPolicy"}, POLICIES[0]], [])
        shutil.rmtree(tmp_path / "data")
        write_file(tmp_path / "data" / "stories.yml", ROLES.format(*roles))
        write_file(tmp_path / "domain.yml", FLIGHTS.format(used))
        model = load_model(Path(train_all("domain.yml", "config.yml", "data", **options).model))
        stories = read_test_stories(tmp_path / "data", model.domain)
        ours = model.find(is_learned)[0].model.graph.stories
        entities = {name for story in ours for state in story.states for name in state.entities}
        return entities, [result.is_right for result in replay_stories(model, stories)]

    assert train("[]", ["from", "to"])[0] == set()
    assert train("true", ["from", "to"]) == ({"city", "city#from", "city#to"}, [True, True])
    assert train("true", ["to", "from"])[1] == [True, True]
    assert train("[]", ["to", "from"], force_training=True)[0] == set()
