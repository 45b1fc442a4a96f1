"""End-to-end stories beside intent stories, through `rasa train` and a live agent."""

import asyncio
import uuid

import pytest
import yaml
from rasa import model_training
from rasa.core.agent import Agent
from rasa.core.test import test as run_test_stories

from ted_policy.next_action.features.entity_tagger import EntityTagger
from ted_policy.stories.text_evidence import is_sentence
from tests.policies.bots import Bot

BOT = Bot(
    [
        "/hungry utter_suggest /affirm utter_search",
        "/hungry utter_suggest /deny utter_give_up",
        "/hungry utter_suggest \"I had that yesterday\" 'Then how about soup?'",
        '/hungry utter_suggest "I would rather eat [sushi](dish) tonight" utter_noted',
        '/hungry utter_suggest "I would rather eat [fried rice](dish) tonight" utter_noted',
        '/hungry utter_suggest "I would rather eat [pasta](dish)" utter_noted',
        "\"tell me a riddle\" 'What has keys but no locks?' \"a piano\" 'Right!'",
    ],
    rules=["/help utter_help"],
    entities=["dish"],
)
NLU = {
    "hungry": ["I am hungry", "find me food"],
    "affirm": ["yes", "yes I would like that"],
    "deny": ["no", "no I had enough"],
    "help": ["help", "tell me what you can do"],
}
PIPELINE = [
    {"name": "WhitespaceTokenizer"},
    {"name": "CountVectorsFeaturizer", "alias": "words"},
    {"name": "CountVectorsFeaturizer", "alias": "letters", "analyzer": "char"},
    {"name": "LogisticRegressionClassifier"},
]


@pytest.fixture(scope="module", params=["TransformerPolicy", "LSTMPolicy", "REDPPolicy"])
def project(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("e2e")
    policy = {"name": f"ted_policy.{request.param}", "featurizers": ["words"]}
    BOT.write(folder, [{"name": "RulePolicy"}, policy], PIPELINE)
    nlu = [{"intent": i, "examples": "".join(f"- {e}\n" for e in NLU[i])} for i in NLU]
    (folder / "data" / "nlu.yml").write_text(yaml.safe_dump({"version": "3.1", "nlu": nlu}))
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        options = {"core_additional_arguments": {"augmentation_factor": 0}}
        return folder, Agent.load(
            model_training.train("domain.yml", "config.yml", ["data"], **options).model
        )


def talk(agent, *messages):
    async def run():
        sender = uuid.uuid4().hex
        for message in messages:
            replies = await agent.handle_text(message, sender_id=sender)
        return [reply["text"] for reply in replies], await agent.tracker_store.retrieve(sender)

    return asyncio.run(run())


@pytest.mark.parametrize(
    ("messages", "reply"),
    [
        (["I am hungry", "I had that yesterday"], "Then how about soup?"),
        (["I am hungry", "oh, I had that yesterday!"], "Then how about soup?"),
        (["I am hungry", "no I had enough"], "utter_give_up"),
        (["I am hungry", "yes I would like that"], "utter_search"),
        (["I am hungry", "I had that yesterday", "I would rather eat pasta"], "utter_noted"),
        (["tell me what you can do"], "utter_help"),
        (["tell me a riddle", "a piano"], "Right!"),
        (["/hungry", "/affirm"], "utter_search"),
    ],
)
def test_text_wins_only_on_evidence(project, messages, reply):
    assert talk(project[1], *messages)[0] == [reply]


@pytest.mark.parametrize(
    ("text", "is_long"),
    [
        ("yes please", False),
        ("tell me a riddle", True),
        ("好的", False),
        ("请给我讲一个谜语吧", True),
        ("はい、そうです", False),
        ("ช่วยเล่าปริศนาให้ฟังหน่อย", True),
        ("ใช่ครับ", False),
    ],
)
def test_a_sentence_is_told_from_a_bare_answer_in_any_script(text, is_long):
    assert is_sentence(text) == is_long


def test_entities_in_text_are_extracted(project):
    _, tracker = talk(project[1], "I am hungry", "I would rather eat fried rice tonight")
    (entity,) = tracker.latest_message.entities
    assert (entity["entity"], entity["value"], entity["start"]) == ("dish", "fried rice", 19)


def test_rasa_test_runs_and_passes(project):
    folder, agent = project
    stories = folder / "test_stories.yml"
    stories.write_text(yaml.safe_dump({"version": "3.1", "stories": BOT.data["stories"]}))
    results = asyncio.run(run_test_stories(str(stories), agent, disable_plotting=True))
    assert results["accuracy"] == 1


def test_only_the_chosen_featurizers_are_used(project):
    nodes = project[1].processor.graph_runner._instantiated_nodes
    (model,) = [n._component.model for name, n in nodes.items() if "ted_policy" in name]
    sources = {
        name.split(":")[1] for name in model.predictor.vocabulary.names if name[:5] == "text:"
    }
    assert sources == {"words"} and isinstance(model.tagger, EntityTagger)
