"""What an old bot's config and Python code made it do, in the converted project."""

import asyncio
import json

import pytest
import rasa
from rasa.core.agent import Agent
from rasa.model_training import train_nlu

from tests.corpora.samples import STORY, load

FORM_STORY = '## f\n* rent\n- kayak\n- form{"name": "kayak"}\n- form{"name": null}\n- utter_done\n'
FORM_DOMAIN = """
entities: [day, number]
forms: [kayak]
slots: {day: {type: unfeaturized}, seats: {type: unfeaturized}, guide: {type: unfeaturized}}
templates: {utter_ask_day: [When], utter_ask_seats: [Seats], utter_ask_guide: [Guide]}
"""
FORM_CODE = """
raise SystemExit("this must never run")
SEATS = "seats"

class Base(FormAction):
    def slot_mappings(self):
        return {
            SEATS: [self.from_entity("number", not_intent="hi"), self.from_text(intent=[None])],
            "guide": [self.from_intent(True, "hi"), self.from_intent(intent="no", value=False)],
        }

class Kayak(Base):
    FIRST = ["day"]

    def name(self):
        return "kayak"

    @staticmethod
    def required_slots(tracker):
        %s

    def validate_day(self, value, *rest):
        return {"day": value}
"""
ALL_SLOTS = 'return Kayak.FIRST + [SEATS, "guide"]'


def named(out, section):
    return {item.pop("name"): item for item in load(out / "config.yml")[section]}


def required(out):
    return {name: f["required_slots"] for name, f in load(out / "domain.yml")["forms"].items()}


@pytest.mark.parametrize("policy", ["MappingPolicy", "rasa_core.policies.FormPolicy"])
def test_a_policy_of_rules_brings_rule_policy_but_no_fallback(bot, out, policy):
    bot(config_yml=f"policies: [{{name: KerasPolicy}}, {{name: {policy}}}]")
    assert named(out, "policies")["RulePolicy"]["enable_fallback_prediction"] is False


@pytest.mark.parametrize(
    "files",
    [
        {
            "policies_yml": "policies:\n- {name: FallbackPolicy, nlu_threshold: 0.6, "
            "core_threshold: 0.2, fallback_action_name: utter_what}"
        },
        {
            "train_py": "LOW = 0.2\nAgent(policies=[FallbackPolicy(nlu_threshold=0.6, "
            "core_threshold=LOW, fallback_action_name='utter_what')])"
        },
    ],
)
def test_the_fallback_keeps_its_action_and_thresholds(bot, out, files):
    bot(nlu_md="## intent:hi\n- hello\n## intent:bye\n- bye\n", **files)
    rule_policy = named(out, "policies")["RulePolicy"]
    assert rule_policy["enable_fallback_prediction"] is True
    assert rule_policy["core_fallback_threshold"] == 0.2
    assert rule_policy["core_fallback_action_name"] == "utter_what"
    pipeline = named(out, "pipeline")
    assert list(pipeline)[-2:] == ["DIETClassifier", "FallbackClassifier"]
    assert pipeline["FallbackClassifier"] == {"threshold": 0.6, "ambiguity_threshold": 0.1}
    assert "utter_what" in load(out / "domain.yml")["responses"]


def test_what_cannot_be_carried_over_is_a_warning(bot, out):
    summary = bot(
        config_yml="pipeline: [{name: DucklingHTTPExtractor}]\npolicies:\n- name: my.OwnPolicy\n"
        "- {name: TwoStageFallbackPolicy, core_threshold: high, deny_suggestion_intent_name: nah}"
    )
    words = ("Duckling", "my.OwnPolicy", "core_threshold", "deny_suggestion_intent_name: nah")
    assert len(summary["warnings"]) == len(words)
    assert all(word in warning for word, warning in zip(words, summary["warnings"]))
    assert load(out / "data/rules.yml")["rules"][0]["steps"] == [
        {"intent": "nlu_fallback"},
        {"action": "action_two_stage_fallback"},
        {"active_loop": "action_two_stage_fallback"},
    ]


def test_a_built_in_action_is_overridden_only_where_code_does_it(bot, out):
    bot(
        domain_yml="actions: [action_restart, action_default_fallback]",
        actions_py="class A(Action):\n def name(self): return 'action_default_fallback'",
    )
    assert load(out / "domain.yml")["actions"] == ["action_default_fallback"]


@pytest.mark.parametrize(
    ("files", "text", "language", "by_character"),
    [
        ({"config_yml": "language: ja"}, "こんにちは", "ja-JP", True),
        ({"config_yml": "language: en"}, "สวัสดีครับ", "en", True),
        ({"nlu_config_json": json.dumps({"language": "zh_CN"})}, "你好", "zh-CN", True),
        ({"config_yml": "language: pt_core_news_sm"}, "olá", "pt", False),
        ({"config_yml": "language: ko"}, "안녕 하세요", "ko", False),
    ],
)
def test_the_pipeline_suits_the_script(bot, out, files, text, language, by_character):
    bot(nlu_md=f"## intent:hi\n- {text}\n", **files)
    assert load(out / "config.yml")["language"] == language
    assert ("token_pattern" in named(out, "pipeline")["WhitespaceTokenizer"]) == by_character


def test_a_form_is_read_from_its_class(bot, out):
    summary = bot(FORM_STORY, domain_yml=FORM_DOMAIN, actions_py=FORM_CODE % ALL_SLOTS)
    assert required(out) == {"kayak": ["day", "seats", "guide"]}
    slots = load(out / "domain.yml")["slots"]
    asked = [{"active_loop": "kayak", "requested_slot": "seats"}]
    assert slots["day"]["mappings"] == [{"type": "from_entity", "entity": "day"}]
    assert slots["seats"]["mappings"] == [
        {"type": "from_entity", "entity": "number", "not_intent": ["hi"], "conditions": asked},
        {"type": "from_text", "conditions": asked},
    ]
    assert [mapping["value"] for mapping in slots["guide"]["mappings"]] == [True, False]
    assert summary["warnings"] == [
        "The form kayak has Python code to port (actions.py): validate_day."
    ]


@pytest.mark.parametrize(
    "body",
    [
        'if tracker.get_slot("x") in ["y"]: return ["day"]\n        return ["seats", "guide"]',
        's = ["day"]\n        if x: s.append(SEATS)\n        s += ["guide"]\n        return s',
        's = list(Kayak.FIRST)\n        s.extend([SEATS, "guide"])\n        return s',
    ],
)
def test_a_form_that_chose_its_slots_asks_for_all_and_says_so(bot, out, body):
    summary = bot(FORM_STORY, domain_yml=FORM_DOMAIN, actions_py=FORM_CODE % body)
    assert required(out) == {"kayak": ["day", "seats", "guide"]}
    assert "chose its slots as it ran" in summary["warnings"][0]


@pytest.mark.parametrize(
    "code",
    [
        "",
        FORM_CODE % "return ask_the_database()",
        FORM_CODE % "return LOOP" + "\nLOOP = LOOP + LOOP",
        "(" * 500,
        "\0",
    ],
    ids=range(5),
)
def test_without_usable_code_a_form_asks_what_no_story_asks(bot, out, code):
    stories = FORM_STORY + "- utter_ask_guide\n"
    summary = bot(stories, domain_yml=FORM_DOMAIN, actions_py=code)
    assert required(out) == {"kayak": ["day", "seats"]}
    assert any("taken from the utter_ask_ responses" in text for text in summary["warnings"])


def test_each_form_without_evidence_gets_a_warning(bot, out):
    stories = FORM_STORY.replace('"kayak"}', '"kayak"}\n- slot{"day": "Friday"}')
    summary = bot(stories, domain_yml=FORM_DOMAIN.replace("[kayak]", "[kayak, raft, tent]"))
    assert required(out) == {"kayak": ["day"], "raft": [], "tent": []}
    empty = [text.split()[2] for text in summary["warnings"] if "asks nothing" in text]
    assert empty == ["raft", "tent"]


@pytest.mark.filterwarnings("ignore")
def test_rules_alone_answer_as_the_old_policies_did(bot, out, monkeypatch):
    bot(
        STORY + FORM_STORY,
        domain_yml=FORM_DOMAIN + "intents: [{rent: {triggers: kayak}}, 'no']",
        actions_py=FORM_CODE % ALL_SLOTS,
        config_yml="policies: [{name: FallbackPolicy, fallback_action_name: utter_what}]",
    )
    config = load(out / "config.yml")
    config["policies"].pop()
    monkeypatch.chdir(out)
    (out / "config.yml").write_text(json.dumps(config), encoding="utf-8")
    agent = Agent.load(rasa.train("domain.yml", "config.yml", ["data"]).model)

    def replies(*messages):
        return [[r["text"] for r in asyncio.run(agent.handle_text(text))] for text in messages]

    assert replies("/no", "/nlu_fallback") == [["(what)"], ["(what)"]]
    assert replies("/rent", '/hi{"day": "Friday"}', "two") == [["When"], ["Seats"], ["Guide"]]
    assert replies("/no", "/restart", "/rent")[1:] == [[], ["When"]]


@pytest.mark.filterwarnings("ignore")
def test_new_sentences_without_spaces_are_understood(bot, out, monkeypatch):
    examples = "## intent:hi\n- 你好\n- 大家好\n"
    examples += "## intent:price\n- [咖啡](drink)多少钱\n- [茶](drink)多少钱\n"
    bot(nlu_md=examples, config_yml="language: zh")
    monkeypatch.chdir(out)
    agent = Agent.load(train_nlu("config.yml", "data/nlu.yml", "models"))
    greeting, question = (asyncio.run(agent.parse_message(t)) for t in ("你们好", "咖啡要多少钱"))
    assert (greeting["intent"]["name"], question["intent"]["name"]) == ("hi", "price")
    assert question["entities"][0]["value"] == "咖啡"
