import pytest

from ted_policy.errors import InputError
from ted_policy.rasa_io.config import read_config
from ted_policy.tools.evaluate.configs import ConfigEdit, edits, stock_and_ours
from tests.tools.evaluate.bots import OURS, write_bot, write_yaml


@pytest.fixture
def config(tmp_path):
    def read(text):
        (tmp_path / "config.yml").write_bytes(text.encode())
        return read_config(tmp_path / "config.yml")

    return read


def names(config):
    return [policy["name"] for policy in config.settings["policies"]]


def test_only_the_names_of_stock_policies_change(config):
    stock, ours = stock_and_ours(
        config(
            "\ufeff# TEDPolicy, café\r\npolicies:\r\n"
            "- {name: UnexpecTEDIntentPolicy, epochs: 3}\r\n"
            "- name: RulePolicy\r\n"
            "- epochs: 5\r\n"
            "  name: 'rasa.core.policies.ted_policy.TEDPolicy'  # TEDPolicy\r\n"
        )
    )
    assert [(edit.line, edit.add) for edit in edits(stock, ours)] == [
        (3, ["- {name: ted_policy.UnlikelyIntentPolicy, epochs: 3}"]),
        (6, ["  name: 'ted_policy.TransformerPolicy'  # TEDPolicy"]),
    ]
    assert ours.settings["policies"][2] == {"name": "ted_policy.TransformerPolicy", "epochs": 5}


@pytest.mark.parametrize(
    "text", ["language: en", "policies:\n# - name: TEDPolicy\nlanguage: en", ""]
)
def test_rasas_default_policies_are_spelt_out(config, text):
    stock, ours = stock_and_ours(config(text))
    assert not stock.settings.get("policies")
    assert names(ours) == [
        "MemoizationPolicy",
        "RulePolicy",
        "ted_policy.UnlikelyIntentPolicy",
        "ted_policy.TransformerPolicy",
    ]
    assert ours.settings["policies"][3]["max_history"] == 5


def test_a_bot_that_has_switched_is_compared_with_a_fairly_trained_stock_ted(config):
    stock, ours = stock_and_ours(
        config("policies: [{name: ted_policy.LSTMPolicy, max_history: 4}]")
    )
    assert stock.settings["policies"] == [
        {"name": "TEDPolicy", "max_history": 4, "epochs": 100, "constrain_similarities": True}
    ]
    assert names(ours) == ["ted_policy.LSTMPolicy"] and edits(stock, ours) == []


def test_edits_between_any_two_configs(config):
    assert edits(config("a: 1\nb: 2"), config("a: 1\nb: 3\nc: 4")) == [
        ConfigEdit(2, ["b: 2"], ["b: 3", "c: 4"])
    ]


@pytest.mark.parametrize(
    "text, cause",
    [
        ("- a", "not a Rasa config"),
        ("policies: TEDPolicy", "must be a list"),
        ("policies: [TEDPolicy]", "policy 1 has no 'name'"),
        ("a: 1\na: 2", "line 2: not valid YAML"),
        ("policies: [{name: RulePolicy}]", "has no TEDPolicy"),
    ],
)
def test_a_bad_config_is_named(config, text, cause):
    with pytest.raises(InputError, match=f"config.yml.*{cause}"):
        stock_and_ours(config(text))


def test_all_configs_are_checked_before_any_trains(tmp_path, monkeypatch, command):
    monkeypatch.chdir(write_bot(tmp_path, [{"name": "TEDPolicy", "epochs": "many"}]))
    write_yaml(tmp_path / "other.yml", {"policies": [{**OURS, "max_histroy": 3}]})
    status, _, messages = command("compare", "-c", "config.yml", "other.yml")
    assert status == 2 and "Training" not in messages
    assert "config.yml:3: TEDPolicy: 'epochs'" in messages and "other.yml:2: " in messages
