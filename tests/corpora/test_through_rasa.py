"""Converted projects as Rasa's own readers see them."""

import tempfile
from collections import Counter
from pathlib import Path

import pytest
import rasa
from hypothesis import example, given
from hypothesis import strategies as st
from rasa.core.nlg.interpolator import interpolate_text
from rasa.shared.core.constants import DEFAULT_ACTION_NAMES
from rasa.shared.core.domain import Domain
from rasa.shared.core.events import ActionExecuted, SlotSet, UserUttered
from rasa.shared.core.generator import TrainingDataGenerator
from rasa.shared.core.training_data.story_reader.yaml_story_reader import YAMLStoryReader
from rasa.shared.core.training_data.structures import StoryGraph
from rasa.shared.importers.rasa import RasaFileImporter
from rasa.shared.nlu.training_data.formats import RasaYAMLReader
from rasa.validator import Validator

from ted_policy.corpora import Corpus, Dialogue, Span, Turn, convert
from ted_policy.corpora.project.escaping import DEFAULT_ACTIONS, Escaper, response_template
from ted_policy.corpora.project.from_corpus import corpus_project
from ted_policy.corpora.project.writing import write_project
from tests.corpora.samples import DATA, SOURCES, edit_json, load

HAZARDS = [
    *"[](){}/\\\"'#:-|>*&!%@ \t\n\r\0\x1b\x85\xa0\u2028\ufeff\uffff\ud800é😀",
    *("null", "true", "010", "1e3", "2020-01-02", "=", "${HOME}", "C:\\users", "\\u0041", "0["),
    *("[x](y)", "[x][y]", "[x]{y}", "{x}", "{{x}}", "{}", "action_listen", "...", "\nnlu:"),
]
texts = st.lists(st.sampled_from(HAZARDS) | st.text(max_size=3), max_size=6).map("".join)
exchanges = st.lists(st.tuples(texts, texts), min_size=1, max_size=8)
EVERY_HAZARD = [(text, text) for text in ["", *HAZARDS]]
NARROW = str.maketrans("［］／", "[]/")


def valid(text):
    is_invalid = lambda c: "\ud800" <= c <= "\udfff" or c in "\ufffe\uffff"  # noqa: E731
    return "".join("\ufffd" if is_invalid(c) else c for c in text)


def round_trip(turns, mode, name="d"):
    project = corpus_project(Corpus("m2m", "", [Dialogue(name, "train", turns)], (mode,)), mode)
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch, "out")
        write_project(project, out)
        domain = Domain.load(out / "domain.yml")
        (story,) = YAMLStoryReader(domain).read_from_file(out / "data/stories.yml")
        nlu = RasaYAMLReader().read(out / "data/nlu.yml") if project.nlu else None
    return project, domain, story, nlu


@given(exchanges, texts)
@example(EVERY_HAZARD, "null")
def test_end_to_end_text_survives_or_its_substitution_is_counted(pairs, name):
    turns = [
        t for user, bot in pairs for t in (Turn("user", user), Turn("system", bot, acts=("a",)))
    ]
    project, _, story, _ = round_trip(turns, "e2e", f"d{name}")
    assert story.block_name == valid(f"d{name}")
    changed = 0
    assert len(story.events) == len(turns)
    for turn, event in zip(turns, story.events):
        text = valid(turn.text) if turn.text.strip() else "<SILENCE>"
        if turn.speaker == "user":
            read = event.text
            assert not event.entities and not read.startswith("/")
            assert read.translate(NARROW) == text.strip().translate(NARROW)
        else:
            read = event.action_text
            assert read == text + " " * (text in DEFAULT_ACTION_NAMES)
            assert project.label_map[read] == "a"
        changed += read != turn.text
    assert changed <= sum(project.substitutions.values())


@given(texts, texts, texts, texts)
@example("[", "a", "](b)", "{0[x]}")
@example(" /", "a\nb", "\\u0041 ${HOME}", "{")
def test_modular_examples_values_and_responses_survive(before, value, after, reply):
    value, reply = f"v{value}v", f"r{reply}"
    span = Span(len(before), len(before) + len(value), "e", value)
    pairs = (("e", value),)
    user = Turn("user", before + value + after, None, (span,), ("null",), pairs, pairs)
    _, domain, story, nlu = round_trip([user, Turn("system", reply, acts=("slot",))], "modular")
    said, stored, answered = story.events
    assert (said.intent_name, said.entities[0]["value"]) == ("null", valid(value))
    assert (stored, answered.action_name) == (SlotSet("e", valid(value)), "utter_slot")
    assert interpolate_text(domain.responses["utter_slot"][0]["text"], {"x": 1}) == valid(reply)
    (message,) = nlu.training_examples
    assert message.get("text").translate(NARROW) == valid(user.text).strip().translate(NARROW)
    (entity,) = message.get("entities")
    assert entity["value"].translate(NARROW) == valid(value).translate(NARROW)


def test_harmless_text_is_left_alone():
    counts = Counter()
    for text in ("a [b] c", "f(x)[0]", "a/b {c}", "x](y"):
        assert Escaper(counts).user(text) == text
    assert not counts
    assert set(DEFAULT_ACTION_NAMES) == DEFAULT_ACTIONS


def test_responses_fill_in_the_slots():
    template = response_template("2 for Emma", [Span(0, 1, "n", "2"), Span(6, 10, "t", "Emma")])
    assert interpolate_text(template, {"n": 5, "t": "Kim"}) == "5 for Kim"


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("name", "mode"),
    [
        *((name, None) for name in SOURCES),
        *((name, "e2e") for name in ("multiwoz", "dstc2/official", "m2m")),
    ],
)
def test_samples_pass_rasas_validation(name, mode, out):
    convert(SOURCES[name], DATA / name, out, mode)
    written = (out / "config.yml").read_bytes()
    importer = RasaFileImporter(*(str(out / p) for p in ("config.yml", "domain.yml")), [str(out)])
    validator = Validator.from_importer(importer)
    assert validator.verify_domain_validity()
    assert validator.verify_actions_in_stories_rules() and validator.verify_forms_in_stories_rules()
    assert validator.verify_form_slots() and validator.verify_slot_mappings()
    assert validator.verify_nlu(ignore_warnings=False)
    assert len(importer.get_conversation_tests().story_steps) == 1
    assert (out / "config.yml").read_bytes() == written


def trackers(project, file="data/stories.yml"):
    domain = Domain.load(project / "domain.yml")
    steps = YAMLStoryReader(domain).read_from_file(project / file, skip_validation=True)
    generator = TrainingDataGenerator(StoryGraph(steps), domain, False, augmentation_factor=0)
    return domain, generator.generate()


def test_multiwoz_slots_are_absent_given_or_dont_care(out):
    convert("multiwoz", DATA / "multiwoz", out)
    domain, _ = trackers(out)
    (slot,) = [slot for slot in domain.slots if slot.name == "restaurant_area"]
    features = []
    for slot.value in (None, "north", "south", "dontcare"):
        features.append(tuple(slot.as_feature()))
    assert features == [(0, 0), (0, 1), (0, 1), (1, 0)]


def test_the_corpus_state_overrules_a_slot_filled_from_an_entity(copy, out):
    source = copy("m2m")
    edit_json(source / "test.json", lambda d: d[0]["turns"][1]["dialogue_state"].pop())
    convert("m2m", source, out)
    domain, (tracker,) = trackers(out, "tests/test_stories.yml")
    assert [sorted(state["slots"]) for state in tracker.past_states(domain)[3:6:2]] == [
        ["movie"],
        ["movie", "num_tickets"],
    ]


def states_and_labels(project, file):
    domain, generated = trackers(project, file)
    return Counter(
        (
            tuple(tracker.past_states_for_hashing(domain)),
            tuple(e.action_name for e in tracker.events if isinstance(e, ActionExecuted)),
            sum(isinstance(event, UserUttered) for event in tracker.events),
        )
        for tracker in generated
    )


def test_redp_equals_the_reference_bot(shared, out):
    convert("redp", shared / "corpora/redp", out)
    for file, count in (("data/stories.yml", 147), ("tests/test_stories.yml", 30)):
        assert len(load(out / file)["stories"]) == count
        assert states_and_labels(out, file) == states_and_labels(shared / "bots/redp", file) != {}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", ["babi", "star"])
def test_an_end_to_end_project_trains_as_written(name, out, monkeypatch):
    convert(name, DATA / name, out)
    monkeypatch.chdir(out)
    with open("config.yml", "a", encoding="utf-8") as config:
        config.write("  max_epochs: 1\n")
    arguments = {"augmentation_factor": 0}
    result = rasa.train("domain.yml", "config.yml", ["data"], core_additional_arguments=arguments)
    assert result.code == 0 and Path(result.model).is_file()
