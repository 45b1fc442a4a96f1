"""`RulePolicy` must learn the same from fewer stories."""

import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rasa.core.policies.rule_policy import InvalidRule, RulePolicy
from rasa.engine.graph import ExecutionContext, GraphSchema
from rasa.engine.storage.local_model_storage import LocalModelStorage
from rasa.engine.storage.resource import Resource
from rasa.shared.core.domain import Domain
from rasa.shared.core.training_data.story_reader.yaml_story_reader import YAMLStoryReader

from ted_policy.rasa_io.expansion import story_trackers
from ted_policy.rasa_io.reading import read_bot
from ted_policy.rasa_io.rule_training import BriefRulePolicy, enough_for_rules
from tests.conftest import ROOT
from tests.tools.evaluate.bots import DOMAIN, FORM, RULE_STORIES, steps

CAFE = Domain.from_dict({**DOMAIN, "e2e_actions": ["Bye."]})
RULES = {
    **RULE_STORIES,
    "small": "/order:small utter_small",
    "sorry": "utter_sorry /thank utter_noted",
}
TURNS = [
    *("/greet utter_hello", "/greet utter_sorry utter_hello", "/greet utter_sorry"),
    *("/hours utter_hours", "/order:small utter_small", "/order:large utter_large"),
    *("/thank utter_noted", "/thank utter_welcome", "/hours utter_hello", "/back utter_hello"),
    f"{FORM} /thank utter_welcome name_form loop= utter_noted",
]


def learned(kind, trackers, domain):
    with tempfile.TemporaryDirectory() as folder:
        parts = (
            LocalModelStorage(Path(folder)),
            Resource("rules"),
            ExecutionContext(GraphSchema({})),
        )
        policy = kind.create(kind.get_default_config(), *parts)
        try:
            policy.train(trackers, domain)
        except InvalidRule:
            return "refused"
    return {key: v if isinstance(v, dict) else sorted(v) for key, v in policy.lookup.items()}


def cafe_trackers(stories):
    document = {
        "stories": [{"story": str(number), "steps": own} for number, own in enumerate(stories)],
        "rules": [{"rule": name, "steps": steps(script)} for name, script in RULES.items()],
    }
    return story_trackers(YAMLStoryReader(CAFE).read_from_parsed_yaml(document), CAFE)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.lists(st.sampled_from(TURNS), min_size=1, max_size=3), max_size=5))
def test_any_stories_give_the_same_tables_or_the_same_refusal(stories):
    trackers = cafe_trackers([steps(" ".join(turns)) for turns in stories])
    assert learned(BriefRulePolicy, trackers, CAFE) == learned(RulePolicy, trackers, CAFE)


@pytest.mark.parametrize("reply", [{"bot": "Bye."}, {"action": "utter_hello"}])
def test_stories_with_texts_give_the_same_tables(reply):
    trackers = cafe_trackers([[{"user": "bye"}, reply], steps("/hours utter_hours")])
    expected = learned(RulePolicy, trackers, CAFE)
    assert learned(BriefRulePolicy, trackers, CAFE) == expected != "refused"


def test_the_example_bot_needs_fewer_than_all_of_its_stories():
    trackers = read_bot(ROOT / "example_bot" / "domain.yml", ROOT / "example_bot" / "data").trackers
    domain = trackers[0].domain
    assert len(enough_for_rules(trackers, domain)) < len(trackers)
    assert learned(BriefRulePolicy, trackers, domain) == learned(RulePolicy, trackers, domain)
