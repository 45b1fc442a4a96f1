"""A bank with a form, a validation, a look-up and a payment, trained with real NLU."""

import shutil

import pytest
from rasa.model_training import train

DOMAIN = """\
version: "3.1"
intents: [pay, inform, affirm, deny, hours, cancel]
entities: [amount]
slots:
  amount: {type: any, mappings: [{type: from_entity, entity: amount}]}
  funds: {type: categorical, values: [enough, low, frozen], mappings: [{type: custom}]}
forms:
  pay_form: {required_slots: [amount]}
actions: [action_look_up, action_pay, validate_pay_form]
responses:
  utter_ask_amount: [{text: "How much?"}]
  utter_confirm:
    - text: "Pay {amount}?"
      buttons: [{title: "Yes", payload: /affirm}, {title: "No", payload: /deny}]
  utter_low: [{text: "Not enough."}]
  utter_stopped: [{text: "Stopped."}]
  utter_hours: [{text: "Always open."}]
  utter_default: [{text: "Sorry."}]
"""
OPENING = """\
  - intent: pay
  - action: pay_form
  - active_loop: pay_form
  - active_loop: null
  - action: action_look_up
"""
ASKED = OPENING + "  - slot_was_set: [{funds: enough}]\n  - action: utter_confirm\n"
DATA = f"""\
version: "3.1"
nlu:
- {{intent: pay, examples: "- pay my bill\\n- I want to pay"}}
- {{intent: hours, examples: "- when are you open\\n- opening hours"}}
- {{intent: affirm, examples: "- yes\\n- yes please"}}
rules:
- {{rule: hours, steps: [{{intent: hours}}, {{action: utter_hours}}]}}
- {{rule: cancel, steps: [{{intent: cancel}}, {{action: utter_stopped}}]}}
stories:
- story: pay
  steps:
{ASKED}  - intent: affirm
  - action: action_pay
- story: decline
  steps:
{ASKED}  - intent: deny
  - action: utter_stopped
- story: low
  steps:
{OPENING}  - slot_was_set: [{{funds: low}}]
  - action: utter_low
"""
CONFIG = """\
recipe: default.v1
assistant_id: bank
language: en
pipeline:
  - name: WhitespaceTokenizer
  - name: CountVectorsFeaturizer
  - name: ted_policy.IntentClassifier
policies:
  - name: RulePolicy
  - name: {policy}
"""


def trained_bank(folder, policy):
    (folder / "data").mkdir()
    files = {"domain.yml": DOMAIN, "config.yml": CONFIG.format(policy=policy), "data/all.yml": DATA}
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8")
    paths = [str(folder / name) for name in ("domain.yml", "config.yml", "data", "models")]
    train(*paths, core_additional_arguments={"augmentation_factor": 0})
    return folder


@pytest.fixture(scope="session")
def ours(tmp_path_factory):
    return trained_bank(tmp_path_factory.mktemp("bank"), "ted_policy.TransformerPolicy")


@pytest.fixture(scope="session")
def memorising(tmp_path_factory):
    """Rasa hides a rule's turn from memoization, so this bank pays after a cancellation."""
    return trained_bank(tmp_path_factory.mktemp("bank"), "MemoizationPolicy")


@pytest.fixture
def bank(ours, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(ours, tmp_path / "bank"))
    (tmp_path / "bank" / "tests").mkdir()
    return tmp_path / "bank"
