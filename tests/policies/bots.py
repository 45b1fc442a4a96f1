"""Small bots in a compact notation, and policies trained on them without a Rasa graph.

A story is a line of steps: `/intent`, `/intent+entity`, `$slot=value`, `@form`, `@` (no form),
`"user text"`, `'bot text'`, or an action's name. A rule that ends in `...` hands over to stories.
"""

import json
import re
import uuid
from dataclasses import dataclass

import numpy as np
import yaml
from rasa.engine.graph import ExecutionContext, GraphSchema
from rasa.engine.storage.local_model_storage import LocalModelStorage
from rasa.engine.storage.resource import Resource
from rasa.shared.core.constants import DEFAULT_ACTION_NAMES
from rasa.shared.core.domain import Domain
from rasa.shared.core.events import ActionExecuted, ActiveLoop, SlotSet, UserUttered
from rasa.shared.core.generator import TrainingDataGenerator
from rasa.shared.core.trackers import DialogueStateTracker
from rasa.shared.core.training_data.story_reader.yaml_story_reader import YAMLStoryReader
from rasa.shared.core.training_data.structures import StoryGraph

from ted_policy.guard import GuardSettings
from ted_policy.guard import StoryGraph as Graph
from ted_policy.rasa_io.domains import read_action_kinds
from ted_policy.rasa_io.sessions import read_session
from ted_policy.rasa_io.stories import read_rules, read_stories

LISTEN = "action_listen"


def steps_of(line):
    steps = []
    for word in re.findall(r"\"[^\"]*\"|'[^']*'|\S+", line):
        if word[0] == "/":
            intent, *entities = word[1:].split("+")
            steps.append({"intent": intent, "entities": [_entity(name) for name in entities]})
        elif word[0] == "$":
            name, value = word[1:].split("=")
            steps.append({"slot_was_set": [{name: yaml.safe_load(value)}]})
        elif word[0] == "@":
            steps.append({"active_loop": word[1:] or None})
        elif word[0] in "\"'":
            steps.append({"user" if word[0] == '"' else "bot": word[1:-1]})
        elif word != "...":
            steps.append({"action": word})
    return steps


def _rule(name, line):
    steps = steps_of(line)
    return {
        "rule": name,
        "steps": steps,
        **({"wait_for_user_input": False} if "..." in line else {}),
    }


def _entity(name):
    name, _, value = name.partition("=")
    entity, _, role = name.partition("#")
    return {entity: yaml.safe_load(value or "x"), **({"role": role} if role else {})}


def slot(kind, **details):
    return {"type": kind, "mappings": [{"type": "custom"}], **details}


class Bot:
    def __init__(self, stories, rules=(), questions=(), **domain):
        self.data = {
            "version": "3.1",
            "stories": [
                {"story": f"story {n}", "steps": steps_of(s)} for n, s in enumerate(stories)
            ],
            "rules": [_rule(f"rule {n}", line) for n, line in enumerate(rules)],
        }
        steps = [step for line in [*stories, *rules] for step in steps_of(line)]
        actions = {step["action"] for step in steps if "action" in step}
        actions = actions.union(domain.pop("actions", ())) - set(DEFAULT_ACTION_NAMES)
        entities = {next(iter(e)) for step in steps for e in step.get("entities", ())}
        intents = {step["intent"] for step in steps if "intent" in step}
        utterances = {action for action in actions if action.startswith("utter_")}
        self.domain_data = {
            "version": "3.1",
            "intents": sorted(intents.union(domain.pop("intents", ()))),
            "entities": domain.pop("entities", sorted(entities)),
            "actions": sorted(actions - utterances - set(domain.get("forms", ()))),
            "responses": {
                name: [{"text": name + "?" * (name in questions)}] for name in sorted(utterances)
            },
            **domain,
        }
        self.domain = Domain.from_dict(json.loads(json.dumps(self.domain_data)))

    def trackers(self, augmentation=0):
        steps = YAMLStoryReader(self.domain, "stories.yml").read_from_parsed_yaml(self.data)
        graph = StoryGraph(steps)
        return TrainingDataGenerator(
            graph, self.domain, augmentation_factor=augmentation
        ).generate()

    def stories(self):
        return read_stories([t for t in self.trackers() if not t.is_rule_tracker], self.domain)

    def graph(self, weights=None, **keys):
        rules = read_rules([t for t in self.trackers() if t.is_rule_tracker], self.domain)
        kinds, settings = read_action_kinds(self.domain), GuardSettings(**keys)
        return Graph(self.stories(), rules, kinds, settings, weights=weights)

    def session(self, line, *more_events):
        return read_session(self.conversation(line, *more_events), self.domain)

    def write(self, folder, policies, pipeline=None):
        config = {
            "assistant_id": "test",
            "language": "en",
            "pipeline": pipeline,
            "policies": policies,
        }
        (folder / "data").mkdir(parents=True, exist_ok=True)
        files = {
            "domain.yml": self.domain_data,
            "data/stories.yml": self.data,
            "config.yml": config,
        }
        for name, document in files.items():
            (folder / name).write_text(yaml.safe_dump(document, sort_keys=False))

    def conversation(self, line, *more_events):
        """A live tracker, just after the line's last step."""
        events = []
        for step in steps_of(line):
            if "intent" in step:
                entities = [
                    {"entity": name, "value": value, **dict(rest)}
                    for (name, value), *rest in map(dict.items, step["entities"])
                ]
                message = UserUttered(f"/{step['intent']}", {"name": step["intent"]}, entities)
                events += [ActionExecuted(LISTEN), message]
            elif "slot_was_set" in step:
                events.append(SlotSet(*next(iter(step["slot_was_set"][0].items()))))
            elif "active_loop" in step:
                events.append(ActiveLoop(step["active_loop"]))
            else:
                events.append(ActionExecuted(step["action"]))
        return DialogueStateTracker.from_events("user", [*events, *more_events], self.domain.slots)


@dataclass
class Trained:
    """A policy as Rasa would load it after training."""

    bot: Bot
    kind: type
    config: dict
    storage: LocalModelStorage
    resource: Resource
    folder: object
    fresh: object = None  # the instance that was trained
    policy: object = None

    def load(self, finetuning=False, **changes):
        context = ExecutionContext(GraphSchema({}), is_finetuning=finetuning)
        return self.kind.load({**self.config, **changes}, self.storage, self.resource, context)

    def predict(self, line, *more_events, policy=None):
        tracker = self.bot.conversation(line, *more_events)
        return (policy or self.policy).predict_action_probabilities(tracker, self.bot.domain)

    def scores(self, line, *more_events, policy=None):
        return np.array(self.predict(line, *more_events, policy=policy).probabilities)

    def next_action(self, line, *more_events, policy=None):
        """With Rasa's standard fallback."""
        scores = self.scores(line, *more_events, policy=policy)
        return (
            self.bot.domain.action_names_or_texts[scores.argmax()] if scores.max() > 0.3 else None
        )


def create(kind, folder, bot=None, **config):
    resource = Resource(uuid.uuid4().hex)
    config = {**kind.get_default_config(), **config}
    trained = Trained(
        bot, kind, config, LocalModelStorage(folder), resource, folder / resource.name
    )
    trained.fresh = kind.create(
        config, trained.storage, resource, ExecutionContext(GraphSchema({}))
    )
    return trained


def train(kind, bot, folder, augmentation=0, **config):
    trained = create(kind, folder, bot, **config)
    trained.fresh.train(bot.trackers(augmentation), bot.domain)
    trained.policy = trained.load()
    return trained
