"""Generated input against Rasa's parser, its validator and its whole importer."""

import copy
import json
from functools import reduce
from operator import getitem

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from rasa.shared.constants import DOMAIN_SCHEMA_FILE
from rasa.shared.core.training_data.story_reader.yaml_story_reader import CORE_SCHEMA_FILE
from rasa.shared.nlu.training_data.formats.rasa_yaml import NLU_SCHEMA_FILE
from rasa.shared.utils.io import read_yaml
from rasa.shared.utils.validation import validate_yaml_schema

from ted_policy.importing.parsing import NotPlain, parse_plain
from ted_policy.importing.schemas import compile_rule, schema_check
from tests.importing.bots import same_outcome, write_bot

STORIES = """version: "3.1"
stories:
- story: one  # a comment
  metadata: {by: me}
  steps:
  - checkpoint: start
    slot_was_set: [{city: Köln}]
  - intent: inform
    entities:
    - city: 'Bonn'
      role: home
  - slot_was_set:
    - city: 2.5
  - or: [{intent: greet}, {slot_was_set: [city]}]
  - user: |
      to [Ulm](city)
  - bot: >-
      very
      well
  - checkpoint: start
rules:
- rule: two
  condition: [{active_loop: null}]
  steps: [{intent: greet}, {action: utter_greet}]
  wait_for_user_input: false
"""
DOMAIN = """
intents: [a, b: {use_entities: []}]
entities: [e: {roles: [r]}]
actions: [x, y: {send_domain: true}]
slots:
  s: {type: float, min_value: 0, mappings: [{type: custom, conditions: [active_loop: f]}]}
forms: {f: {required_slots: [s]}}
responses: {utter_a: [{text: t, buttons: [title: b]}, custom: {k: v}]}
session_config: {session_expiration_time: 60}
"""
NLU = """
nlu:
- {intent: a, examples: "- x"}
- {intent: b, examples: [text: y]}
- {synonym: s, examples: "- z"}
responses: {utter_a/b: [text: t]}
"""
SCRAPS = [
    *" \n\t:-?[]{},'\"|>%&*!=~\\+._0é😀\x85\ufeff",
    *["", "  ", ": ", "- ", " # ", "---", "<<", "no", "null", "True", "1e3", "${X}", "\\u00e9"],
]
KEYS = st.sampled_from(["intent", "action", "text", "type", "steps", "role", "mappings", "9", ""])
VALUES = st.recursive(
    st.sampled_from([None, True, 0, -1, 2.5, "", "word", "7"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=2),
    max_leaves=3,
)


@st.composite
def mistyped(draw, text):
    generator = draw(st.randoms(use_true_random=True))  # seeded, and not drawn to the start
    for _ in range(generator.randint(1, 2)):
        place = generator.randrange(len(text))
        text = text[:place] + generator.choice(SCRAPS) + text[place + generator.randint(0, 1) :]
    return text


def places(value, path=()):
    if isinstance(value, (dict, list)):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield (*path, key)
            yield from places(value[key], (*path, key))


@st.composite
def restructured(draw, document):
    document = copy.deepcopy(document)
    *path, key = draw(st.sampled_from(list(places(document))))
    parent = reduce(getitem, path, document)
    change = draw(st.sampled_from(["replace", "remove", "add"]))
    if change == "remove":
        del parent[key]
    else:
        parent[draw(KEYS) if change == "add" and isinstance(parent, dict) else key] = draw(VALUES)
    return document


def is_plain_and_equal(text):
    try:
        document = parse_plain(text, "file.yml")
    except NotPlain:
        return False
    assert repr(document) == repr(read_yaml(text))
    read_yaml(text, ["safe", "rt"])  # the parser that Rasa validates with accepts it too
    return True


@settings(max_examples=100)
@given(mistyped(STORIES))
def test_what_is_parsed_is_parsed_like_rasa(text):
    assume(is_plain_and_equal(text))


@settings(max_examples=100)
@given(st.text("0123456789+-._:eExob~= ", max_size=5) | st.sampled_from(SCRAPS))
def test_unquoted_values_get_rasas_types(value):
    assume(is_plain_and_equal(f"key: {value}"))


@pytest.mark.parametrize(
    ("text", "schema"),
    [(STORIES, CORE_SCHEMA_FILE), (DOMAIN, DOMAIN_SCHEMA_FILE), (NLU, NLU_SCHEMA_FILE)],
    ids=["stories", "domain", "nlu"],
)
@given(st.data())
def test_what_passes_our_check_passes_rasas(text, schema, data):
    original = parse_plain(text, "file.yml")
    assert schema_check(schema)(original)
    document = data.draw(restructured(original))
    assume(schema_check(schema)(document))
    validate_yaml_schema(json.dumps(document), schema)


@given(
    text=mistyped(STORIES)
    | restructured(read_yaml(STORIES))
    .map(json.dumps)
    .map(
        lambda text: text.replace('"stories":', "\nstories:")  # where Rasa looks for it
    )
)
def test_any_story_file_has_the_same_outcome(text, tmp_path):
    same_outcome(write_bot(tmp_path, {"data/stories.yml": text}))


def test_a_schema_keyword_that_is_not_implemented_passes_nothing():
    assert compile_rule({"type": "str"})("a")
    assert not compile_rule({"type": "str", "enum": ["a"]})("a")
