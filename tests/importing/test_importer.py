import codecs
import random
import shutil

import pytest
from rasa.shared.importers.importer import TrainingDataImporter
from rasa.shared.importers.rasa import RasaFileImporter

from benchmarks.importer import read_bot
from ted_policy import FastImporter
from tests.conftest import ROOT
from tests.importing.bots import DOMAIN, STORIES, outcome, same_outcome, story_with, write_bot

NLU = 'version: "3.1"\nnlu:\n- intent: greet\n  examples: |\n    - hi\t[Bonn](city)\n'


def test_the_example_bot_is_read_like_rasa_without_its_validator(monkeypatch):
    expected = outcome(RasaFileImporter, ROOT / "example_bot")
    monkeypatch.delattr("rasa.shared.utils.validation.validate_yaml_schema")
    assert outcome(FastImporter, ROOT / "example_bot") == expected
    assert expected["stories"] and expected["tests"] and expected["examples"]


@pytest.mark.parametrize(
    "name",
    ["e2ebot", "financial-demo", "helpdesk-assistant", "perfectfit-checkpoints", "sara"],
)
def test_reference_bots(shared, name):
    assert same_outcome(shared / "bots" / name)["stories"]


@pytest.mark.parametrize("name", ["redp", "multiwoz"])
def test_the_start_of_each_corpus(shared, name, tmp_path):
    """Rasa needs minutes for all of them, so benchmarks/importer.py compares the rest."""
    source, marker = shared / "bots" / name, "\n- story:"
    first = marker.join((source / "data" / "stories.yml").read_text().split(marker)[:11])
    shutil.copy(source / "domain.yml", write_bot(tmp_path, {"data/stories.yml": first}))
    assert len(same_outcome(tmp_path)["stories"]) == 10


READABLE = {
    "crlf": STORIES.replace("\n", "\r\n"),
    "bom": codecs.BOM_UTF8 + STORIES.encode(),
    "yaml 1.2 values": story_with("slot_was_set: [city: no, city: 010, city: -1.50, city: ~]"),
    "rarer values": story_with("slot_was_set: [city: 1e3, city: 0x1f, city: 2024-02-01]"),
    "escapes": story_with(r'bot: "\ud83d\ude00"') + r"  - bot: caf\u00e9",
    "alias": story_with("&hello {action: utter_greet}") + "  - *hello",
    "merge": story_with("<<: {action: utter_greet}"),
    "variable": story_with("slot_was_set:\n    - city: ${HOME_TOWN}"),
    "unknown intent": story_with("intent: unheard_of"),
    "or": story_with("or: [intent: greet, intent: inform]") + "  - action: utter_greet",
    "older version": STORIES.replace("3.1", "2.0"),
    "newer version": STORIES.replace("3.1", "9.0"),
}
BROKEN = {
    "indentation": story_with("action: a\n   - action: b"),
    "tab": story_with("action:\tutter_greet"),
    "glued comment": story_with("bot: |# hm\n      hello"),
    "repeated key": story_with("{action: a, action: b}"),
    "misspelt key": story_with("actoin: utter_greet"),
    "number for a name": story_with("action: 7"),
    "version as a number": STORIES.replace('"3.1"', "3.1"),
    "two documents": STORIES + "---\n" + STORIES,
    "undefined alias": story_with("*nothing"),
    "control character": story_with("action: a\x01"),
    "broken escape": story_with(r"bot: C:\users"),
    "half a surrogate": story_with(r'bot: "\ud83d"'),
    "unknown slot": story_with("slot_was_set: [nowhere]"),
    "latin-1": STORIES.encode("latin-1"),
    "python object": story_with("action: !!python/object/apply:os.getcwd []"),
}


@pytest.mark.parametrize("name", [*READABLE, *BROKEN])
def test_story_files(name, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME_TOWN", "Ghent")
    bot = write_bot(tmp_path, {"data/stories.yml": {**READABLE, **BROKEN}[name]})
    assert ("error" in same_outcome(bot)) == (name in BROKEN)


@pytest.mark.parametrize(
    ("files", "sign"),
    [
        ({"domain.yml": ""}, "'version'"),
        ({"domain.yml": "intents: greet"}, "is not a list"),
        ({"domain.yml": "responses: {utter_a: [{image: x}]}"}, "Missing 'text'"),
        ({"domain.yml": "session_config: {session_expiration_time: -1}"}, "less than min"),
        ({"domain.yml": "intents: [a, a]"}, "Using empty domain"),
        ({"domain.yml": DOMAIN.replace("3.1", "9.0")}, "greater format version"),
        ({"domain/a.yml": DOMAIN, "domain/in/b.yaml": "intents: [greet, bye]"}, "duplicated"),
        ({"domain/a.yml": DOMAIN, "domain/b.yml": "intents: [&a bye]"}, "bye"),
        ({"domain/a.yml": DOMAIN, "domain/b.yml": "intents: ["}, "could not be loaded"),
        ({"domain/a.yml": DOMAIN, "domain/b.yml": "intents: 3"}, "is not a list"),
        ({"domain/a.yml": DOMAIN, "domain/b.yml": STORIES, "domain/c.txt": "["}, "utter_greet"),
        ({"data/nlu.yml": NLU}, "Bonn"),
        ({"data/nlu.yml": NLU.replace("examples", "example")}, "was not defined"),
        ({"data/a.json": '{"rasa_nlu_data": {"common_examples": [{"text": "yo"}]}}'}, "yo"),
    ],
)
def test_domains_and_nlu_files(files, sign, tmp_path):
    assert sign in str(same_outcome(write_bot(tmp_path, files)))


def test_a_missing_domain(tmp_path):
    assert "File not found" in str(same_outcome(tmp_path)["warnings"])


def test_a_list_of_domains_or_none(tmp_path):
    write_bot(tmp_path, {"more.yml": "intents: [bye]"})
    paths = [str(tmp_path / "domain.yml"), str(tmp_path / "more.yml")]
    assert {"greet", "bye"} <= set(FastImporter(None, paths).get_domain().intents)
    assert FastImporter().get_domain().is_empty()


@pytest.mark.parametrize(("percentage", "kept"), [(1, 0), (25, 6), (100, 8)])
def test_the_same_stories_are_excluded(percentage, kept, tmp_path, monkeypatch):
    write_bot(tmp_path, {f"data/{n}.yml": STORIES.replace("café", f"s{n}") for n in range(8)})
    names = []
    for kind in (FastImporter, RasaFileImporter):
        # Not `random.seed`: any thread may draw from the global generator.
        monkeypatch.setattr(random, "shuffle", random.Random(0).shuffle)
        importer = kind(None, str(tmp_path / "domain.yml"), str(tmp_path / "data"))
        names.append([step.block_name for step in importer.get_stories(percentage).story_steps])
    assert names[0] == names[1] and len(names[0]) == kept


def test_rasa_loads_it_from_the_config(tmp_path, monkeypatch):
    config = "language: de\nimporters:\n- name: ted_policy.FastImporter\n"
    monkeypatch.chdir(write_bot(tmp_path, {"data/stories.yml": STORIES, "config.yml": config}))
    importer = TrainingDataImporter.load_from_config(
        "config.yml", "domain.yml", ["data"], {"augmentation_factor": 0}
    )
    assert importer.get_config()["language"] == "de"
    assert importer.get_config_file_for_auto_config() == "config.yml"
    monkeypatch.delattr("rasa.shared.utils.validation.validate_yaml_schema")
    assert [step.block_name for step in importer.get_stories().story_steps] == ["café"]


def test_a_file_that_rasa_skips_for_its_bom_is_read(tmp_path):
    nlu = "nlu:\n- intent: greet\n  examples: |\n    - hi\n"
    hidden = {"data/stories.yml": STORIES.partition("\n")[2], "data/nlu.yml": nlu}
    readings = []
    for mark in ("", "\ufeff"):
        write_bot(tmp_path, {name: mark + text for name, text in hidden.items()})
        readings.append(read_bot(FastImporter, tmp_path).comparable())
    assert readings[0] == readings[1] and readings[0]["stories"] and readings[0]["examples"]


def test_the_comparison_notices_a_changed_type(tmp_path):
    readings = []
    for value in ("1", "1.0"):
        write_bot(tmp_path, {"data/s.yml": story_with(f"slot_was_set: [city: {value}]")})
        readings.append(read_bot(FastImporter, tmp_path).comparable())
    assert readings[0] != readings[1]
