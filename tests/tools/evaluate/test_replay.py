import asyncio
from dataclasses import replace

import pytest
from rasa.core.agent import Agent
from rasa.core.test import test as rasa_test_core

from ted_policy.rasa_io.archives import load_model
from ted_policy.rasa_io.testing_stories import read_test_stories
from ted_policy.tools.evaluate.scoring import score
from ted_policy.tools.replay import replay, replay_stories
from ted_policy.tools.results import all_steps
from ted_policy.tools.stepping import CIRCUIT_BREAKER
from tests.tools.evaluate.bots import MEMOIZATION, RULES, WATCHER, trained_bot


@pytest.fixture(scope="module")
def warning_archive(tmp_path_factory):
    return trained_bot(tmp_path_factory.mktemp("warning"), [RULES, MEMOIZATION, WATCHER])


def stories_of(archive):
    return archive.parents[1] / "tests"


@pytest.mark.parametrize("bot", ["our_archive", "warning_archive"])
def test_every_step_and_count_agrees_with_rasa_test_core(bot, request, tmp_path):
    archive = request.getfixturevalue(bot)
    theirs = asyncio.run(
        rasa_test_core(
            str(stories_of(archive)),
            Agent.load(archive),
            out_directory=str(tmp_path),
            disable_plotting=True,
        )
    )
    model = load_model(archive)
    results = replay_stories(model, read_test_stories(stories_of(archive), model.domain))
    steps, scores = all_steps(results), score(results)

    assert [(s.expected, s.predicted, s.policy or None) for s in steps] == [
        (action["action"], action["predicted"], action["policy"]) for action in theirs["actions"]
    ]
    conversations = theirs["report"]["conversation_accuracy"]
    assert (scores.stories_right, scores.stories) == (conversations["correct"], 8)
    assert (scores.accuracy, scores.f1) == pytest.approx((theirs["accuracy"], theirs["f1"]))
    assert 0 < scores.stories_right < scores.stories
    assert CIRCUIT_BREAKER in [step.predicted for step in steps]


def test_batches_give_the_steps_of_single_predictions(our_archive, monkeypatch):
    model = load_model(our_archive).alone()
    stories = read_test_stories(stories_of(our_archive), model.domain)
    singly = [moment.step for story in stories for moment in replay(model, story)]

    policy, batches = model.policies[0].policy, []
    decide_stories = policy.decide_stories
    monkeypatch.setattr(
        policy,
        "decide_stories",
        lambda batch, *a: batches.append(batch) or decide_stories(batch, *a),
    )
    batched = all_steps(replay_stories(model, stories))

    def without_numbers(step):
        return replace(step, confidence=0, learned=step.learned and step.learned.action)

    assert [len(batch) for batch in batches] == [6]  # all but the two with a form
    assert list(map(without_numbers, batched)) == list(map(without_numbers, singly))
    assert [s.confidence for s in batched] == pytest.approx(
        [s.confidence for s in singly], abs=1e-4
    )


def test_only_steps_left_to_the_learned_policy_carry_its_choice(our_archive):
    model = load_model(our_archive)
    steps = all_steps(
        replay_stories(model, read_test_stories(stories_of(our_archive), model.domain))
    )
    looked_up = [s for s in steps if s.policy != "TransformerPolicy" and not s.fell_back]
    learned = [s for s in steps if s.policy == "TransformerPolicy"]
    assert looked_up and not any(step.learned for step in looked_up)
    assert learned and all(step.learned.action == step.predicted for step in learned)
