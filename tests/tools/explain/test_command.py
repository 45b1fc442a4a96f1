import asyncio
import codecs
import json
import re
from dataclasses import replace

import pytest
from rasa.core.agent import Agent
from rasa.core.policies.policy import PolicyPrediction
from rasa.shared.core.domain import Domain
from rasa.shared.core.events import ActionExecuted, FollowupAction, SlotSet, UserUttered
from rasa.shared.core.trackers import DialogueStateTracker, EventVerbosity

from ted_policy.rasa_io.archives import LoadedPolicy, is_memoization, is_rules, load_model
from ted_policy.tools.explain import explaining
from ted_policy.tools.explain.explainer import Explainer, is_ours
from ted_policy.tools.explain.report import MESSAGES, STORY
from ted_policy.tools.payloads import converse
from tests.release.fixtures import STORED
from tests.tools.evaluate.bots import FORM, trained_bot, write_stories
from tests.tools.explain.conftest import DOMAIN, STORIES, THANKS
from tests.tools.stores.samples import START, chat, write_sqlite

SMALL, LARGE = '/order{"size": "small"}', '/order{"size": "large"}'


def steps_of(result):
    status, report, _ = result
    assert status == 0
    return [step for conversation in report["conversations"] for step in conversation["steps"]]


@pytest.fixture
def stories(tmp_path):
    return lambda **scripts: write_stories(tmp_path / "test_stories.yml", scripts)


@pytest.fixture
def tracker(explainer):
    live = converse(explainer.model, ["/hours", SMALL, "/inform"])
    return live.current_state(EventVerbosity.ALL)


def test_only_wrong_steps_are_explained_unless_all_are_asked_for(explain, stories):
    path = stories(right=STORIES["small"], wrong="/order:large utter_noted /inform utter_small")
    (step,) = steps_of(explain("-s", path, "--json"))
    assert (step["number"], step["predicted"]) == (3, "utter_large")
    assert (step["expected"], step["winner"]) == ("utter_small", "TransformerPolicy")
    assert step["top_actions"][0] == {"action": "utter_large", "confidence": step["confidence"]}
    nearest = step["nearest_stories"][0]
    assert (nearest["name"], nearest["similarity"], nearest["difference"]) == ("large", 1, None)
    assert nearest["file"].endswith("stories.yml")
    assert len(steps_of(explain("-s", path, "--all", "--json"))) == 8
    assert len(steps_of(explain("-s", path, "--all", "--name", "RIGHT", "--json"))) == 4

    _, text, _ = explain("-s", path)
    assert "Step 3, after /inform: utter_large, but the story expects utter_small" in text
    assert "with slot size = small, it would choose utter_small" in text
    assert "1 of 8 steps wrong" in text


@pytest.mark.parametrize(
    "scripts, kind, words",
    [
        ([STORIES["polite"], STORIES["curt"]], "conflict", ["'polite'", "'curt'"]),
        (["/greet utter_hello /order:small utter_large"], "uncovered", ["'large'"]),
        (["/hours utter_sorry"], "rule", ["utter_hours"]),
        ([f"{FORM} utter_noted"], "rule", ["active_loop: null"]),
        (["/greet utter_helo"], "unknown_name", ["nearest is 'utter_hello'"]),
        (["/gret utter_large"], "unknown_name", ["nearest is 'greet'"]),
        (["/greet" + " utter_hello" * 11], "action_limit", ["MAX_NUMBER_OF_PREDICTIONS"]),
    ],
)
def test_causes(explain, stories, scripts, kind, words):
    path = stories(**{f"test {number}": script for number, script in enumerate(scripts)})
    causes = [step["cause"] for step in steps_of(explain("-s", path, "--json"))]
    told = [cause["text"] + cause["fix"] for cause in causes if cause["kind"] == kind]
    assert told and all(word in told[0] for word in words), causes


def test_stories_that_differ_only_beyond_max_history_are_told_apart_by_the_guard(explain, stories):
    path = stories(greeted=STORIES["greeted"], refused=STORIES["refused"])
    steps = steps_of(explain("-s", path, "--all", "--json"))
    assert steps and not any(step["wrong"] for step in steps)
    assert steps[-2]["guard"] == "word for word, as in 'refused'"
    assert "Guard     word for word" in explain("-s", path, "--all")[1]


def test_a_right_action_under_the_fallback_threshold(explain, explainer, stories, monkeypatch):
    (rules,) = explainer.model.find(is_rules)
    monkeypatch.setitem(rules.config, "core_fallback_threshold", 1.0)
    step = steps_of(explain("-s", stories(sure=STORIES["small"]), "--json"))[0]
    assert step["cause"]["kind"] == "threshold" and "utter_noted" in step["cause"]["text"]


def test_another_learned_policy_that_outvotes_ours(explain, explainer, stories, monkeypatch):
    class Contrary:
        def predict_action_probabilities(self):
            return PolicyPrediction.for_action_name(domain, "utter_sorry", "Contrary", 1.5)

    domain = explainer.model.domain
    policies = [*explainer.model.policies, LoadedPolicy(Contrary(), ())]
    monkeypatch.setattr(explainer, "model", replace(explainer.model, policies=policies))
    step = steps_of(explain("-s", stories(sure=STORIES["small"]), "--json"))[0]
    assert step["cause"]["kind"] == "outvoted" and "remove Contrary" in step["cause"]["fix"]


def test_an_action_that_an_event_forces(explainer):
    events = [*events_of(["/greet"]), FollowupAction("utter_sorry"), ActionExecuted("utter_hello")]
    story = DialogueStateTracker.from_events("forced", events, explainer.model.domain.slots)
    (step,) = explaining.explain(explainer, [story], STORY).conversations[0].steps
    assert (step.predicted, step.cause.kind) == ("utter_sorry", "followup")


def events_of(words):
    events = []
    for word in words:
        if word.startswith("/"):
            intent, _, entity = word[1:].partition(":")
            entities = [{"entity": entity, "value": "any"}] if entity else []
            events += [ActionExecuted("action_listen"), UserUttered("", {"name": intent}, entities)]
        else:
            events.append(SlotSet(*word.split("=")) if "=" in word else ActionExecuted(word))
    return events


def follow(edit, words):
    """Does to a conversation what an edit says, as its reader would."""
    turns = [place for place, word in enumerate(words) if word.startswith("/")]
    back = re.search(r"(\d+) turns? back", edit)
    start = turns[-1 - int(back[1])] if back else turns[-1]
    if edit == "without slot size":
        return [word for word in words if "=" not in word]
    if edit.startswith("with slot size = "):
        given = [place for place, word in enumerate(words) if "=" in word]
        start, end = (given[-1], given[-1] + 1) if given else (start + 1, start + 1)
        return [*words[:start], f"size={edit.split()[-1]}", *words[end:]]
    if edit.startswith("without the entity"):
        return [*words[:start], words[start].partition(":")[0], *words[start + 1 :]]
    if edit.startswith("without the turn"):
        end = turns[turns.index(start) + 1]
        return words[:start] + [word for word in words[start:end] if "=" in word] + words[end:]
    if edit == "without all earlier turns":
        return [word for word in words[:start] if "=" in word] + words[start:]
    return [*words[:start], re.fullmatch(r"with (/\w+) instead .*", edit)[1], *words[start + 1 :]]


@pytest.mark.parametrize(
    "script",
    [
        "/order:size size=small utter_noted /inform",
        "/order:size size=large utter_noted /inform",
        "/order:size size=large",
        "/order utter_sorry /inform",
        f"/greet utter_hello {THANKS} /greet",
        "/greet",
    ],
)
def test_a_flip_holds_when_the_conversation_is_changed_as_told(
    explain, explainer, tmp_path, script
):
    domain = explainer.model.domain

    def choice(words):
        live = DialogueStateTracker.from_events("ann", events_of(words), domain.slots)
        (prediction,) = explainer.model.only(is_ours).predict_each(live)
        action = domain.action_names_or_texts[prediction.max_confidence_index]
        return None if "abstained" in (prediction.action_metadata or {}) else action

    words = script.split()
    path = tmp_path / "tracker.json"
    path.write_text(json.dumps({"events": [event.as_dict() for event in events_of(words)]}))
    flip = steps_of(explain("--tracker", path, "--json"))[-1]["flip"]
    before = choice(words)
    for edit in flip["edits"][::-1]:  # the oldest turn first, so that the others keep their number
        words = follow(edit, words)
    assert before != choice(words) == flip["action"], flip


def test_messages_run_rules_slot_mappings_and_forms(explain):
    result = explain("--messages", LARGE, "/inform", "/complain", "/inform", "--json")
    actions = [step["predicted"] for step in steps_of(result)]
    assert actions[:4] == ["utter_noted", "action_listen", "utter_large", "action_listen"]
    assert actions[4:7] == ["name_form", "action_listen", "name_form"]
    events = [event for line in result[1]["conversations"][0]["lines"] for event in line["events"]]
    assert {'size: "large"', 'requested_slot: "name"', "active_loop: null"} <= set(events)


def test_messages_and_trackers_agree_with_a_live_bot(explain, archive, tmp_path):
    messages = ["/hours", SMALL, "/joke", "/inform", "/complain", "/inform"]

    async def talk():
        agent = Agent.load(archive)
        for message in messages:
            await agent.handle_text(message, sender_id="ann")
        return await agent.tracker_store.retrieve_full_tracker("ann")

    loop = asyncio.new_event_loop()
    live = loop.run_until_complete(talk())
    loop.close()
    (tmp_path / "ann.json").write_text(json.dumps(live.current_state(EventVerbosity.ALL)))
    recorded = steps_of(explain("--tracker", tmp_path / "ann.json", "--json"))
    simulated = steps_of(explain("--messages", *messages, "--json"))
    assert len(recorded) > len(messages)
    for steps in (recorded, simulated):
        assert [step["predicted"] for step in steps] == [step["recorded"] for step in recorded]


def test_custom_actions_are_named_and_not_run(explainer, caplog):
    document = {**DOMAIN, "actions": ["validate_name_form"]}
    checked = replace(explainer.model, domain=Domain.from_dict(document))
    live = converse(checked.only(lambda policy: not is_ours(policy)), ["/complain", "/inform"])
    assert SlotSet("name", "/inform") in live.events
    assert "validate_name_form" in caplog.text


def test_an_abstention_says_why_and_what_to_add(explain):
    step = steps_of(explain("--messages", "/joke", "--json"))[0]
    assert (step["predicted"], step["fell_back"]) == ("action_default_fallback", True)
    assert "joke" in step["abstained"] and step["abstained"] in step["cause"]["text"]
    assert step["cause"]["fix"].startswith("Add a story")


def test_attention_points_at_the_right_lines_past_a_rules_turn(explain):
    result = explain("--messages", SMALL, "/hours", "/inform", "--json")
    lines = [line["name"] for line in result[1]["conversations"][0]["lines"]]
    step = next(step for step in steps_of(result) if step["after"] == "/inform")
    attended = [None if a["line"] is None else lines[a["line"]] for a in step["attention"]]
    assert attended == [None, SMALL, "utter_noted", "/inform"]
    assert lines[step["line"]] == step["predicted"] == "utter_small"
    assert sum(a["weight"] for a in step["attention"]) == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("flag", ["--tracker", "-s"])
def test_a_tracker_is_replayed_beside_what_it_records(explain, tracker, tmp_path, flag):
    path = tmp_path / "tracker.json"
    text = json.dumps(tracker, indent=1).replace("utter_small", "utter_large")
    path.write_bytes(codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode())
    steps = steps_of(explain(flag, path, "--json"))
    assert [step["winner"] for step in steps[:3:2]] == ["RulePolicy", "TransformerPolicy"]
    assert (steps[4]["predicted"], steps[4]["recorded"]) == ("utter_small", "utter_large")
    assert not any(step["wrong"] for step in steps)
    assert "but the tracker records utter_large" in explain(flag, path)[1]


@pytest.mark.parametrize("flag", ["--tracker", "-s"])
def test_a_period_of_a_store_is_explained(explain, tmp_path, flag):
    later = chat(["/hours", "utter_hours"], start=START + 3600)
    path = write_sqlite(tmp_path / "rasa.db", {"ann": chat() + later, "bob": chat()})
    steps = steps_of(explain(flag, path, "--since", "2024-01-01T02:30+02:00", "--json"))
    assert [step["recorded"] for step in steps] == ["utter_hours", "action_listen"]


def test_text_cannot_steer_the_terminal(explain, tracker, tmp_path):
    path = tmp_path / "tracker.json"
    path.write_text(json.dumps({**tracker, "sender_id": "é\x1b[2J\ud800"}))
    assert "'é\\x1b[2J\\ud800'" in explain("--tracker", path)[1]


@pytest.mark.parametrize(
    "words, message",
    [
        (["--messages", "hello"], "write an intent"),
        (["--messages", "/gret"], "The nearest is 'greet'"),
        (["--messages", '/order{"sise": 1}'], "The nearest is 'size'"),
        (["--messages", "/order{size: 1}"], "Quote it for the shell"),
        (["--messages", "/greet", "--html", "config.yml"], "--html takes the page to write"),
        (["--messages", "/greet", "--html", "config.yml/why.html"], "cannot be written"),
        (["--tracker", "absent.json"], "absent.json: no such file"),
        (["--tracker", "config.yml"], "not valid JSON"),
        (["-s", "data", "--name", "smal l"], "The nearest is 'small'"),
        ([], "tests: no such file"),
    ],
)
def test_bad_input(explain, words, message):
    status, out, errors = explain(*words)
    assert (status, out) == (2, "") and message in errors


def test_a_model_of_stock_policies(command, explainer, stories, tmp_path, monkeypatch):
    policies = [{"name": "MemoizationPolicy", "max_history": 1}, {"name": "RulePolicy"}]
    stock = trained_bot(tmp_path, policies, domain=DOMAIN, tests=None)
    status, _, errors = command("explain", "-m", stock, "--messages", "/greet")
    assert status == 2 and "has only MemoizationPolicy" in errors

    # Beside our policy, it is named as the cause where it wins.
    both = [*explainer.model.policies, *load_model(stock, is_memoization).policies]
    monkeypatch.setattr(
        "ted_policy.tools.explain.explaining.load_explainer",
        lambda path: Explainer(replace(explainer.model, policies=both)),
    )
    path = stories(odd="/order utter_sorry /greet utter_noted")
    steps = steps_of(command("explain", "-m", stock, "-s", path, "--json"))
    assert [step["cause"]["kind"] for step in steps if step["after"] == "/greet"] == ["memoized"]


@pytest.mark.parametrize(("policy", "attends"), [("REDPPolicy", True), ("LSTMPolicy", False)])
def test_the_other_policies_are_explained(policy, attends):
    model = load_model(STORED / "version-1" / "bot.tar.gz", lambda kind: kind.__name__ == policy)
    talk = converse(model, ["/order", "/joke"])
    steps = explaining.explain(Explainer(model), [talk], MESSAGES).conversations[0].steps
    joke, step = steps[2:4]
    assert (step.winner, step.predicted) == (policy, "utter_ask_size")
    assert step.nearest_stories[0].name == "story 2" and joke.flip.action != joke.predicted
    assert bool(step.attention) == attends
    assert sum(state.weight for state in step.attention) == pytest.approx(int(attends), abs=0.01)
