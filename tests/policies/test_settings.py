import logging
import re

import pytest
from rasa.core.policies.ted_policy import TEDPolicy
from rasa.core.policies.unexpected_intent_policy import UnexpecTEDIntentPolicy
from rasa.shared.exceptions import InvalidConfigException

import ted_policy
from ted_policy import TransformerPolicy, UnlikelyIntentPolicy
from ted_policy.policies import base
from tests.conftest import ROOT
from tests.policies.bots import Bot, create

POLICIES = ["TransformerPolicy", "LSTMPolicy", "REDPPolicy", "UnlikelyIntentPolicy"]


@pytest.mark.parametrize("name", POLICIES)
def test_every_stock_key_is_accepted_and_changes_nothing(name, tmp_path):
    ours = getattr(ted_policy, name)
    stock = UnexpecTEDIntentPolicy if ours is UnlikelyIntentPolicy else TEDPolicy
    with_keys = create(ours, tmp_path, **stock.get_default_config()).fresh
    assert with_keys.settings == create(ours, tmp_path).fresh.settings


@pytest.mark.parametrize("name", POLICIES)
def test_the_docs_list_every_key(name):
    ours = getattr(ted_policy, name)
    documented = set(re.findall(r"`(\w+)`", (ROOT / "docs" / "configuration.md").read_text()))
    assert {*ours.get_default_config(), *ours.ignored_keys} - documented == set()


def test_keys_without_effect_are_named_once(tmp_path, caplog):
    bot = Bot([], intents=["greet"])
    trained = create(TransformerPolicy, tmp_path, bot, epochs=5, batch_size=[8, 16], max_history=3)
    with caplog.at_level(logging.INFO, logger=base.logger.name):
        trained.fresh.train([], bot.domain)
        trained.load()
    (line,) = [message for message in caplog.messages if "no effect" in message]
    assert line.endswith("epochs, batch_size.")


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"max_histroy": 5}, "'max_histroy'. Did you mean 'max_history'"),
        ({"max_epoch": 5}, "'max_epoch'. Did you mean 'max_epochs'"),
        ({"max_history": -1}, "'max_history' is -1, but must be a whole number, 0 or more"),
        ({"max_epochs": True}, "'max_epochs' is True"),
        ({"epochs": "many"}, "'epochs' is 'many'"),
        ({"dropout": float("nan")}, "'dropout' is nan"),
        ({"data_kind": "corpse"}, "one of auto, stories, corpus"),
        ({"variations": ["topic"]}, "one of topics, digressions"),
        ({"featurizer": "big"}, "'featurizer' is 'big'"),
    ],
)
def test_a_mistake_names_the_key_and_the_fix(tmp_path, config, message):
    with pytest.raises(InvalidConfigException, match=f"TransformerPolicy: .*{re.escape(message)}"):
        create(TransformerPolicy, tmp_path, **config)


def test_max_history_may_come_from_a_featurizer(tmp_path):
    featurizer = [{"name": "MaxHistoryTrackerFeaturizer", "max_history": 7}]
    assert create(TransformerPolicy, tmp_path, featurizer=featurizer).fresh.settings.history == 7


def test_the_cache_key_follows_the_code(tmp_path):
    (tmp_path / "nn").mkdir()
    keys = set()
    for source in ("a = 1", "a = 2"):
        (tmp_path / "nn" / "layers.py").write_text(source)
        keys.add(base.code_fingerprint.__wrapped__(tmp_path))
    assert len(keys) == 2
    assert TransformerPolicy.fingerprint_addon({}).startswith(base.code_fingerprint())


def test_unknown_keys_are_one_warning_and_mistakes_are_one_error(tmp_path, caplog):
    bot = Bot([], intents=["greet"])
    old = {"evaluate_on_num_examples": 0, "epoch": 3}
    create(TransformerPolicy, tmp_path, bot, **old).fresh.train([], bot.domain)
    (line,) = [message for message in caplog.messages if "does not know" in message]
    assert line.endswith("evaluate_on_num_examples, epoch.")
    with pytest.raises(InvalidConfigException, match=r"2 keys .*\n.*'heads' is 0.*\n.*'widht'.*$"):
        create(TransformerPolicy, tmp_path, **old, widht=8, heads=0)
