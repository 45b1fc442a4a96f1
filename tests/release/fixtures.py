"""Stored models of each format version, and what they answer.

`python -m tests.release.fixtures` adds the folder of a new version. Existing ones never change.
"""

import asyncio
import json
import os
import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

import yaml
from rasa import model_training
from rasa.core.agent import Agent
from rasa.shared.core.events import ActionExecuted

from ted_policy import seq2seq
from ted_policy.next_action.features.text import NO_NLU
from ted_policy.rasa_io.archives import is_learned, load_model
from ted_policy.rasa_io.sessions import read_session
from ted_policy.storage import FORMAT_VERSION
from tests.policies.bots import Bot, slot
from tests.seq2seq import test_conditioned, toy

STORED = Path(__file__).resolve().parent / "stored"

BOT = Bot(
    [
        "/greet utter_greet",
        "/order utter_ask_size /inform+size utter_ask_sure /affirm utter_ordered",
        "/order utter_ask_size /joke utter_joke utter_ask_size /inform+size utter_ask_sure",
        "/pay action_look_up $total=5 utter_cash",
        "/pay action_look_up $total=50 utter_card",
        "/order utter_ask_size \"make it [huge](size) for me\" 'Huge it is!'",
    ],
    rules=["/help utter_help"],
    intents=["sing"],
    slots={"total": slot("float", max_value=100)},
)
HISTORIES = [
    "/greet",
    "/sing",
    "/order utter_ask_size /affirm",
    "/order utter_ask_size /joke utter_joke",
    "/order utter_ask_size /joke utter_joke utter_ask_size /inform+size+colour",
    "/pay action_look_up $total=20",
]
MESSAGES = ["/order", "make it huge for me"]
SMALL = {"width": 12, "step_size": 0.02}
POLICIES = [
    {"name": "RulePolicy"},
    {"name": "ted_policy.TransformerPolicy", **SMALL},
    {"name": "ted_policy.LSTMPolicy", "units": 8, **SMALL},
    {"name": "ted_policy.REDPPolicy", "units": 8, "attention_units": 4, **SMALL},
    {"name": "ted_policy.UnlikelyIntentPolicy", **SMALL},
]
PIPELINE = [
    {"name": "WhitespaceTokenizer"},
    {"name": "CountVectorsFeaturizer", "use_shared_vocab": True},
]
# Between them, they have every kind of layer.
GENERATORS = ("transformer", "universal-transformer-act", "bilstm-attention")
# Since version 2: the papers' networks, a corpus's linear model, and two more kinds of generator.
PUBLISHED = {"as_published": True, "max_epochs": 30}
LATER_POLICIES = [
    {**POLICIES[1], **PUBLISHED},
    {**POLICIES[2], "data_kind": "corpus"},
    {**POLICIES[3], **PUBLISHED},
]
UNGUARDED = {"abstain": False, "min_confidence": 0}  # or the guard would hide the weights
LATER_GENERATORS = {"luong": {"model": "lstm-attention", "attention": "luong"}, "conditioned": {}}
PLANS = [
    ["hello", seq2seq.Plan(["utter_booked"], {"city": "Linz", "name": "Zed"})],
    ["hello", seq2seq.Plan(["utter_refused"], {"city": "Linz"})],
]
CONTEXTS = [["I am Ada"], ["I am Zed", "Which colour?", "green please"]]


def policy_answers(archive):
    model, answers = load_model(archive, is_learned), {}
    actions = model.domain.action_names_or_texts
    for history in HISTORIES:
        for prediction in model.predict_each(BOT.conversation(history)):
            name = f"{prediction.policy_name}, {history}"
            answers[f"{name}: action"] = actions[prediction.max_confidence_index]
            answers[f"{name}: confidence"] = prediction.max_confidence
            asked = (prediction.action_metadata or {}).get("query_intent", {})
            answers.update({f"{name}: {key}": value for key, value in asked.items()})
    stories = model.policies[0].policy.model.graph.stories
    return {**answers, "stories": ", ".join(story.name for story in stories)}


def network_scores(folder):
    """What the three networks make of each history. `scores.json` has it from the release."""
    model, scores = load_model(folder / "bot.tar.gz", is_learned), {}
    for loaded in model.policies[:3]:
        for history in HISTORIES:
            session = read_session(BOT.conversation(history), model.domain)
            requests = [(session, [len(session) - 1])]
            own, _ = next(loaded.policy.model_for(model.domain).scores(requests, NO_NLU))
            scores[f"{type(loaded.policy).__name__}, {history}"] = own.round(4).tolist()
    return scores


def live_answers(archive):
    async def talk():
        agent = Agent.load(archive)
        for message in MESSAGES:
            await agent.handle_text(message, sender_id="user")
        return await agent.tracker_store.retrieve("user")

    tracker = asyncio.run(talk())
    done = [e.action_name or e.action_text for e in tracker.events if isinstance(e, ActionExecuted)]
    entities = [f"{e['entity']}={e['value']}" for e in tracker.latest_message.entities]
    return {"actions": ", ".join(done), "entities": ", ".join(entities)}


def generator_answers(folder):
    answers, contexts = {}, PLANS if folder.name == "conditioned" else CONTEXTS
    for context, reply in zip(contexts, seq2seq.Generator.load(folder).respond_all(contexts)):
        name = context[-1] if contexts is CONTEXTS else context[-1].acts[0]
        answers.update({f"{name}: text": reply.text, f"{name}: score": reply.score})
    return answers


def answers(folder, part):
    if part in (*GENERATORS, *LATER_GENERATORS):
        return generator_answers(folder / part)
    if part == "later-policies":
        return policy_answers(folder / f"{part}.tar.gz")
    return {"policies": policy_answers, "live": live_answers}[part](folder / "bot.tar.gz")


def parts(version):
    later = ("later-policies", *LATER_GENERATORS) if version > 1 else ()
    return ("policies", "live", *GENERATORS, *later)


def train_bot(policies, archive):
    BOT.write(Path(), policies, PIPELINE)
    Path("data/nlu.yml").write_text(yaml.safe_dump({"version": "3.1", "nlu": []}), "utf-8")
    options = {"core_additional_arguments": {"augmentation_factor": 0}}
    shutil.move(
        model_training.train("domain.yml", "config.yml", ["data"], **options).model, archive
    )


def main():
    folder = STORED / f"version-{FORMAT_VERSION}"
    folder.mkdir(parents=True)
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)  # so that the archive records relative paths
        train_bot(POLICIES, folder / "bot.tar.gz")
        unguarded = [{**policy, **UNGUARDED} for policy in LATER_POLICIES]
        train_bot(unguarded, folder / "later-policies.tar.gz")
        kinds = {**{model: {"model": model} for model in GENERATORS}, **LATER_GENERATORS}
        for name, keys in kinds.items():
            settings = toy.settings(width=12, feed_forward=12, hide_rate=0.3, **keys)
            data = test_conditioned.bot(Path("told")) if name == "conditioned" else toy.dataset()
            seq2seq.train(replace(data, origin={}), folder / name, settings)
        expected = {part: answers(folder, part) for part in parts(FORMAT_VERSION)}
        (folder / "scores.json").write_text(json.dumps(network_scores(folder)) + "\n")
    (folder / "expected.json").write_text(json.dumps(expected, indent=1) + "\n")


if __name__ == "__main__":
    main()
