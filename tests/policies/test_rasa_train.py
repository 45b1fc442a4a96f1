"""Rasa's cache and `--finetune`, through its own training graph."""

import logging

import pytest
from rasa.engine.graph import GraphComponent
from rasa.model_training import train_core

from ted_policy import TransformerPolicy
from ted_policy.policies import base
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

    monkeypatch.setattr(base, "code_fingerprint", lambda package: "edited")
    assert trained_policies(STORIES)[1] == both


def test_an_older_rasa_finds_our_code_in_the_default_config(tmp_path, monkeypatch, caplog):
    monkeypatch.delattr(GraphComponent, "fingerprint_addon", raising=False)
    before = TransformerPolicy.get_default_config()
    monkeypatch.setattr(base, "code_fingerprint", lambda package: "edited")
    assert TransformerPolicy.get_default_config() != before
    create(TransformerPolicy, tmp_path).fresh.train([], Bot([], intents=["greet"]).domain)
    assert "does not know" not in caplog.text
