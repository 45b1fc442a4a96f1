"""A few recorded conversations beside written stories."""

import random

import numpy as np
import pytest
import yaml

from benchmarks import slot_filling
from ted_policy import TransformerPolicy
from ted_policy.guard import Guard, Reason, StoryGraph
from ted_policy.next_action.features.history_bag import history_bag
from ted_policy.next_action.features.text import NO_NLU
from ted_policy.next_action.training.linear import fit_linear
from ted_policy.next_action.training.trust import trusted_linear
from ted_policy.rasa_io.reading import read_bot
from ted_policy.stories.actions import ActionKinds
from ted_policy.stories.recorded import recorded_stories
from ted_policy.stories.states import LISTEN, Detail, State, Story
from ted_policy.support.files import write_file
from tests.conftest import ROOT
from tests.policies.bots import Bot, train

WRITTEN = [
    "/close utter_ask_why /why utter_ask_sure /affirm action_close",
    "/close utter_ask_why /why utter_ask_sure /deny utter_kept",
    "/hours utter_hours",
]


def conversations(count):
    """After `ask_n` the operator says `utter_n` three times in four, and otherwise shrugs."""
    chance = random.Random(1)

    def turn():
        number = chance.randrange(3)
        return f"/ask_{number} " + (f"utter_{number}" if chance.random() < 0.75 else "utter_shrug")

    return [" ".join([*(turn() for _ in range(5)), "/affirm utter_glad"]) for _ in range(count)]


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    bot = Bot([*WRITTEN, *conversations(70)])
    return train(TransformerPolicy, bot, tmp_path_factory.mktemp("mixed"), max_epochs=12)


def test_only_the_conversations_count_as_recorded(mixed):
    stories = mixed.bot.stories()
    names = {story.name for story in stories} - {story.name for story in recorded_stories(stories)}
    assert names == {"story 0", "story 1", "story 2"}


def test_a_rare_subject_among_conversations_is_recorded_unless_it_has_a_custom_action():
    rare = "/rare utter_what /ask_1 utter_which /ask_2 utter_where /affirm"
    for ending, count in ((" utter_found", 0), (" action_find", 1)):
        stories = Bot([rare + ending, *conversations(30)]).stories()
        assert len(stories) - len(recorded_stories(stories)) == count


def test_two_slips_among_written_stories_record_none():
    stories = [f"/hi utter_hi /t{n} utter_t{n} /bye utter_bye" for n in range(20)]
    slips = [story.replace("utter_t", "utter_old") for story in stories[:2]]
    assert recorded_stories(Bot([*stories, *slips]).stories()) == []


def test_one_slip_that_many_stories_repeat_records_none():
    stories = [f"/hi utter_hi{n % 2} /t{n} utter_t{n} /bye utter_bye" for n in range(20)]
    assert recorded_stories(Bot([*stories, stories[0] + " utter_more"]).stories()) == []


def test_trust_goes_to_the_linear_model_only_where_replies_hang_on_many_slots(tmp_path):
    for file, content in slot_filling.project(25, 0).items():
        write_file(tmp_path / file, yaml.safe_dump(content))
    graph = read_bot(tmp_path / "domain.yml", tmp_path / "data").graph
    assert trusted_linear(graph, 256, NO_NLU).trust > 0
    example = read_bot(ROOT / "example_bot" / "domain.yml", ROOT / "example_bot" / "data")
    assert trusted_linear(example.graph, 256, NO_NLU) is None


def test_a_recorded_text_is_answered_after_a_reply_that_no_story_has():
    def talk(*prompts):
        states = [State()]
        for prompt in prompts:
            states += [State(LISTEN, text="yes"), State(prompt)]
        return Story(tuple(states), (*(state.action for state in states[1:]), LISTEN))

    stories = [talk("Rome?", "Two?", f"Table {n}?", "Done.") for n in range(10)]
    guard = Guard(StoryGraph(stories, is_corpus=True))
    guard.graph.roles.answer_intents.add("")
    here = guard.read(talk("Rome?", "Table 77.", "Done.").states[:-1]).situation
    assert guard.recorded.permitted(here) is not None


def test_written_stories_still_bind(mixed):
    line = "/ask_1 utter_1 /close utter_ask_why /why utter_ask_sure"
    assert mixed.next_action(f"{line} /affirm") == "action_close"
    assert mixed.next_action(f"{line} /hours utter_hours /affirm") == "utter_ask_sure"
    stray = mixed.scores("/hours utter_hours /affirm")
    assert stray[mixed.bot.domain.index_for_action("action_close")] == 0


def test_where_people_differ_it_learns_the_odds(mixed):
    before = [f"/hours utter_hours /ask_{m} utter_{x}" for m in range(3) for x in (m, "shrug")]
    for n in range(3):
        usual = mixed.bot.domain.index_for_action(f"utter_{n}")
        assert 0.6 < np.mean([mixed.scores(f"{line} /ask_{n}")[usual] for line in before]) < 0.9
    assert mixed.predict(f"{before[0]} /ask_0").action_metadata == {"reason": "network"}


def test_the_linear_model_is_stored_exactly(mixed):
    line = "/hours utter_hours /ask_2"
    assert mixed.policy.model.linear is not None
    assert (mixed.scores(line) == mixed.scores(line, policy=mixed.fresh)).all()


def test_characters_serve_where_there_are_no_spaces_and_no_featurizer():
    def story(text, action):
        return Story((State(), State(LISTEN, text=text), State(action)), (LISTEN, action, LISTEN))

    texts = {"明天的天气怎么样": "utter_weather", "我想订一张火车票": "utter_train"}
    stories = [story(text + "吗" * n, action) for text, action in texts.items() for n in range(6)]
    model = fit_linear(stories, 256, NO_NLU)
    history = story("请问火车票多少钱", "").states[:2]
    assert model.labels[model.log_probabilities(history, NO_NLU).argmax()] == "utter_train"
    assert np.isfinite(list(history_bag([State()], NO_NLU).values())).all()


def train_on_recorded_tasks(folder, **config):
    """Every story counts as recorded, so only the network chooses."""
    chance = random.Random(2)
    endings = [
        "/close utter_ask_sure /affirm action_close",
        "/close utter_ask_sure /deny utter_kept",
        "/book utter_ask_day /inform+day action_book",
        "/move utter_ask_where /inform+place utter_wait action_move",
    ]
    stories = [
        f"{talk.rpartition(' /affirm')[0]} {chance.choice(endings)}" for talk in conversations(110)
    ]
    return train(TransformerPolicy, Bot(stories), folder, max_epochs=12, **config)


@pytest.fixture(scope="module")
def recorded_task(tmp_path_factory):
    return train_on_recorded_tasks(tmp_path_factory.mktemp("task"))


def test_among_recorded_conversations_a_custom_action_needs_a_fresh_answer(recorded_task):
    assert recorded_task.policy.model.graph.edges == []
    asked = "/ask_1 utter_1 /close utter_ask_sure"
    assert recorded_task.next_action(f"{asked} /affirm") == "action_close"
    assert recorded_task.next_action(f"{asked} /ask_2 utter_2 /affirm") == "utter_ask_sure"
    again = f"{asked} /ask_2 utter_2 /affirm utter_ask_sure /affirm"
    assert recorded_task.next_action(again) == "action_close"
    closing = recorded_task.bot.domain.index_for_action("action_close")
    assert recorded_task.scores(f"{asked} /deny utter_kept /affirm")[closing] == 0


def test_a_value_runs_no_custom_action_that_its_question_does_not_lead_to(recorded_task):
    scores = recorded_task.scores("/ask_1 utter_1 /close utter_ask_sure /inform+day")
    assert scores[recorded_task.bot.domain.index_for_action("action_book")] == 0


def test_a_yes_is_no_fresher_for_bringing_a_value(recorded_task):
    line = "/ask_1 utter_1 /close utter_ask_sure /ask_2 utter_2 /affirm+day"
    assert recorded_task.next_action(line) == "utter_ask_sure"


@pytest.mark.parametrize("aside", ["", "/ask_2 utter_2"])
def test_the_value_that_an_open_question_asks_for_needs_no_second_asking(recorded_task, aside):
    line = f"/ask_1 utter_1 /book utter_ask_day {aside} /inform+day"
    assert recorded_task.next_action(line) == "action_book"


def test_among_recorded_conversations_a_strict_action_runs_on_its_own_prompt_alone(tmp_path):
    trained = train_on_recorded_tasks(tmp_path, strict_actions=["action_book", "action_move"])
    asked = "/ask_1 utter_1 /book utter_ask_day"
    assert trained.next_action(f"{asked} /inform+day") == "action_book"
    assert trained.next_action(f"{asked} /ask_2 utter_2 /inform+day") == "utter_ask_day"
    assert trained.next_action("/move utter_ask_where /inform+place utter_wait") == "action_move"


def test_after_a_text_an_answer_must_be_fresh_and_a_looked_up_slot_decides():
    def talk(*steps):
        states = (State(), *steps)
        return Story(states, (*(state.action for state in steps), LISTEN))

    def looked_up(value):
        return State("action_close", slots=(("closed", value),), detail=Detail(sets=("closed",)))

    def says(text):
        return State(LISTEN, text=text)

    asked, yes, no = [says("close it"), State("utter_ask_sure")], (1.0, 1.0), (1.0, 0.0)
    aside = [says("when are you open"), State("utter_hours")]
    stories = [
        talk(*asked, says("yes"), looked_up(yes), State("utter_closed")),
        talk(*asked, says("yes"), looked_up(no), State("utter_failed")),
        talk(*aside),
    ]
    guard = Guard(StoryGraph(stories, kinds=ActionKinds(discrete=["closed"])))

    def objection(action, *steps):
        return guard.recorded.objection(guard.read([State(), *steps]).situation, action)

    assert objection("action_close", *asked, says("yes please")) is None
    assert objection("action_close", *asked, *aside, says("yes please")) is not None
    failed = [*asked, says("yes please"), looked_up(no)]
    assert objection("utter_failed", *failed) is None
    assert objection("utter_closed", *failed) == (Reason.OTHER_VALUE, "closed")


def test_a_large_corpus_learns_the_odds_in_four_epochs(tmp_path, monkeypatch):
    monkeypatch.setattr("ted_policy.next_action.training.train.MAX_STEPS", 1000)
    trained = train(TransformerPolicy, Bot(conversations(400)), tmp_path, linear_model=False)
    assert trained.policy.summary.epochs == 4
    for n in range(3):
        usual = trained.bot.domain.index_for_action(f"utter_{n}")
        assert 0.6 < trained.scores(f"/ask_1 utter_1 /ask_{n}")[usual] < 0.9
