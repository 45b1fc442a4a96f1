"""Folds must not leak, and a replay must leave the tracker that a live bot would have."""

import pytest
from rasa.shared.core.domain import Domain
from rasa.shared.core.events import ActionExecuted, ActionExecutionRejected, UserUttered
from rasa.shared.core.trackers import DialogueStateTracker
from rasa.shared.core.training_data.story_reader.yaml_story_reader import YAMLStoryReader

from benchmarks.harness import outcomes
from benchmarks.harness.training import train
from benchmarks.held_out.folds import Paths, deal, name_of, without
from benchmarks.held_out.replay import replay, take_step

DOMAIN = Domain.from_dict(
    {
        "intents": ["hi", "hey", "yes", "no", "order", "why", "hours"],
        "actions": ["utter_hi", "utter_ask", "action_yes", "utter_no", "utter_why", "utter_hours"],
        "forms": {"form": {"required_slots": []}},
    }
)


def steps_of(line):
    kinds = {"/": "intent", ">": "checkpoint", "@": "active_loop"}
    steps = []
    for word in line.split():
        options = [
            {kinds[w[0]]: w[1:]} if w[0] in kinds else {"action": w} for w in word.split("|")
        ]
        steps.append({"or": options} if len(options) > 1 else options[0])
    return steps


def read(**stories):
    data = {
        "stories": [{"story": name, "steps": steps_of(line)} for name, line in stories.items()],
        "rules": [{"rule": "hours", "steps": steps_of("/hours utter_hours")}],
    }
    return YAMLStoryReader(DOMAIN, "file").read_from_parsed_yaml(data)


STEPS = read(
    trunk="/hi|/hey utter_hi utter_ask >asked",
    yes=">asked /yes action_yes",
    no=">asked /no utter_no /hi|/hey utter_hi",
    form="/order form @form /why utter_why form",
)


def scored(steps, story, most=10):
    paths = Paths(DOMAIN, steps).through(("file", story), most)
    return sorted(turn.events[0].intent_name for p in paths for turn in p.turns if turn.scored)


def test_each_story_is_in_one_fold_but_for_the_only_way_to_another():
    folds = deal(STEPS, 2, seed=1)
    assert sorted(title for fold in folds for _, title in fold) == ["form", "no", "yes"]
    for fold in folds:
        kept = {name_of(step)[1] for step in without(STEPS, fold)}
        assert kept == {"hours", "trunk", "form", "no", "yes"} - {title for _, title in fold}


def test_one_of_two_ways_to_a_checkpoint_may_be_held_out():
    steps = read(a="/hi utter_ask >asked", b="/hey utter_ask >asked", c=">asked /no utter_no")
    assert len(deal(steps, 1, seed=1)[0]) == 3
    assert scored(steps, "a") == ["hi"]


def test_only_a_story_s_own_turns_are_scored_and_once_for_each_history():
    assert scored(STEPS, "yes") == ["yes", "yes"]
    assert scored(STEPS, "no") == ["hey", "hey", "hi", "hi", "no", "no"]
    assert scored(STEPS, "yes", most=1) == ["yes"]


@pytest.fixture(scope="module")
def memorised():
    policies = [{"name": "RulePolicy"}, {"name": "MemoizationPolicy", "max_history": 2}]
    return train(DOMAIN, without(STEPS, [("file", "no")]), policies)


@pytest.mark.parametrize(
    "line, kinds",
    [
        ("/order form @form /why utter_why form", [None, None]),
        ("/hi utter_hi utter_ask /no utter_no", [None, outcomes.OTHER_FALLBACK]),
        ("/hi utter_hi utter_ask /yes utter_why", [None, outcomes.WRONG_CUSTOM]),
        ("/hi utter_hi /yes action_yes", [outcomes.WRONG_OTHER, outcomes.NEEDLESS_FALLBACK]),
        ("/hi utter_hi utter_ask utter_why", [outcomes.SILENCE]),
        ("/hi utter_hi utter_ask /hours utter_hours /yes action_yes", [None, None, None]),
    ],
)
def test_each_turn_counts_under_its_first_bad_step(memorised, line, kinds):
    agent, judge = memorised
    (path,) = Paths(DOMAIN, read(test=line)).through(("file", "test"), 1)
    failures = replay(agent.processor, judge, path.turns, "test")
    assert [failed and failed["kind"] for failed in failures] == kinds


def test_a_form_rejects_the_message_where_the_story_leaves_it(memorised):
    (path,) = Paths(DOMAIN, read(test="/order form @form")).through(("file", "test"), 1)
    events = [*(e for turn in path.turns for e in turn.events), UserUttered(intent={"name": "why"})]
    tracker = DialogueStateTracker.from_events("test", events, DOMAIN.slots)
    assert take_step(memorised[0].processor, tracker, "utter_why").action == "utter_why"
    assert isinstance(tracker.events[len(events)], ActionExecutionRejected)
    assert tracker.events[-1] == ActionExecuted("utter_why")
