"""Written stories in which users speak only in text."""

from functools import partial

import pytest

from ted_policy import TransformerPolicy
from ted_policy.experiments.next_action.datasets import BagOfWords
from ted_policy.next_action.data import TrainingData
from ted_policy.next_action.training.train import train_model
from ted_policy.stories.actions import ActionKinds
from ted_policy.stories.states import LISTEN, State, Story

START = ["book a room", "utter_ask_name", "I am Ann", "utter_ask_sure"]
WORDS = BagOfWords()


def states_of(turns):
    return (State(), *(State(LISTEN, text=t) if " " in t else State(t) for t in turns))


@pytest.fixture(scope="module")
def model():
    endings = (["yes please", "utter_ask_card", "number 4", "action_pay"], ["no way", "utter_ok"])
    all_states = [states_of(START + ending) for ending in endings]
    stories = [Story(s, (*(state.action for state in s[1:]), LISTEN)) for s in all_states]
    kinds = ActionKinds({f"utter_ask_{name}": True for name in ("name", "sure", "card")})
    settings = TransformerPolicy.settings_class(max_epochs=3)
    build = partial(TransformerPolicy.build_encoder, settings)
    return train_model(TrainingData(stories, kinds=kinds, nlu=WORDS), settings, build)


def test_a_message_like_a_storys_gets_its_reply(model):
    assert model.linear is not None and not model.summary.wrong_steps
    assert model.decide(states_of([*START, "oh no"]), nlu=WORDS).action == "utter_ok"


def test_unknown_words_answer_only_a_question_with_one_response_after_it(model):
    def after(turns):
        return model.decide(states_of([*turns, "Zoltan Kiss"]), nlu=WORDS)

    assert after(START[:2]).action == "utter_ask_sure" and not after(START[:2]).abstained
    assert after(START).abstained  # the stories branch
    assert after([*START, "yes please", "utter_ask_card"]).abstained  # a custom action
    assert after([]).abstained
