"""A café bot with a form and a branch on a slot, small enough to train in a test."""

import os
from unittest import mock

from rasa.core.policies.policy import Policy, PolicyPrediction
from rasa.engine.recipes.default_recipe import DefaultV1Recipe
from rasa.engine.storage.resource import Resource
from rasa.model_training import train_core
from rasa.shared.core.domain import Domain
from rasa.shared.core.trackers import DialogueStateTracker
from ruamel.yaml import YAML

RULES, MEMOIZATION = {"name": "RulePolicy"}, {"name": "MemoizationPolicy", "max_history": 3}
OURS = {"name": "ted_policy.TransformerPolicy"}
WATCHER = {"name": "tests.tools.evaluate.bots.GreetingWatcher"}

DOMAIN = {
    "intents": ["greet", "order", "thank", "hours", "inform", "complain"],
    "entities": ["size"],
    "slots": {
        "size": {
            "type": "categorical",
            "values": ["small", "large"],
            "mappings": [{"type": "from_entity", "entity": "size"}],
        },
        "name": {
            "type": "text",
            "mappings": [{"type": "from_text", "conditions": [{"active_loop": "name_form"}]}],
        },
    },
    "forms": {"name_form": {"required_slots": ["name"]}},
    "responses": {
        f"utter_{name}": [{"text": name}]
        for name in ["hello", "small", "large", "welcome", "hours", "ask_name", "sorry", "noted"]
    },
}


def steps(script):
    """`/intent`, `/intent:size`, `loop=name`, `@checkpoint`, `/a|/b` or an action's name."""

    def step(word):
        if "|" in word:
            return {"or": [step(option) for option in word.split("|")]}
        if word.startswith("/"):
            intent, _, size = word[1:].partition(":")
            return {"intent": intent, **({"entities": [{"size": size}]} if size else {})}
        if word.startswith("loop="):
            return {"active_loop": word[len("loop=") :] or None}
        return {"checkpoint": word[1:]} if word.startswith("@") else {"action": word}

    return [step(word) for word in script.split()]


FORM = "/complain name_form loop=name_form"
STORIES = {
    "small": "/greet utter_hello /order:small utter_small /thank utter_welcome",
    "large": "/greet utter_hello /order:large utter_large /thank utter_welcome",
    "at once": "/order:small utter_small",
    "interrupted": f"{FORM} /thank utter_welcome name_form loop= utter_noted",
}
RULE_STORIES = {"hours": "/hours utter_hours", "complaint": FORM}
TESTS = {
    "small order": "/greet utter_hello /order:small utter_small",
    "large order": "/greet utter_hello /order:large utter_large /thank|/greet utter_welcome",
    "hours first": "/hours utter_hours /greet utter_hello /order:large utter_large",
    "form left": STORIES["interrupted"],
    "form left oddly": f"{FORM} /greet utter_sorry",
    "bot first": "utter_hello /order:small utter_small",
    "endless": "/greet" + " utter_hello" * 11,
}


def write_yaml(path, document):
    path.parent.mkdir(parents=True, exist_ok=True)
    writer = YAML(typ="safe")
    writer.default_flow_style = False
    writer.dump(document, path)
    return path


def write_stories(path, stories, kind="story"):
    items = [{kind: name, "steps": steps(script)} for name, script in stories.items()]
    return write_yaml(path, {"version": "3.1", {"story": "stories", "rule": "rules"}[kind]: items})


def write_bot(folder, policies, stories=STORIES, domain=DOMAIN, tests=TESTS):
    write_yaml(folder / "config.yml", {"assistant_id": "cafe", "policies": policies})
    write_yaml(folder / "domain.yml", {"version": "3.1", **domain})
    write_stories(folder / "data" / "stories.yml", stories)
    write_stories(folder / "data" / "rules.yml", RULE_STORIES, "rule")
    if tests:
        write_stories(folder / "tests" / "test_stories.yml", tests)
    return folder


def train(config, domain, data, archive):
    """In this process, which saves importing Rasa again."""
    no_cache = {"RASA_MAX_CACHE_SIZE": "0", "RASA_CACHE_DIRECTORY": str(archive.parent / "cache")}
    with mock.patch.dict(os.environ, no_cache):
        arguments = map(str, (domain, config, data, archive.parent))
        train_core(*arguments, archive.name, {"augmentation_factor": 0})
    return archive


def trained_bot(folder, policies, **files):
    write_bot(folder, policies, **files)
    archive = folder / "models" / "model.tar.gz"
    return train(folder / "config.yml", folder / "domain.yml", folder / "data", archive)


@DefaultV1Recipe.register(
    DefaultV1Recipe.ComponentType.POLICY_WITHOUT_END_TO_END_SUPPORT, is_trainable=True
)
class GreetingWatcher(Policy):
    """Finds every greeting unlikely."""

    @staticmethod
    def get_default_config():
        return {"priority": 9}

    def train(self, training_trackers: list, domain: Domain, **kwargs) -> Resource:
        return self._resource

    def predict_action_probabilities(
        self, tracker: DialogueStateTracker, domain: Domain, **kwargs
    ) -> PolicyPrediction:
        scores = self._default_predictions(domain)
        just_spoke = tracker.latest_action_name == "action_listen"
        if just_spoke and tracker.latest_message.intent_name == "greet":
            scores[domain.index_for_action("action_unlikely_intent")] = 1.0
        return self._prediction(scores)
