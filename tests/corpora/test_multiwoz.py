import json
import shutil
from collections import Counter

import pytest

from ted_policy.corpora import convert, read_multiwoz
from ted_policy.corpora.readers.multiwoz.database import Database
from ted_policy.corpora.readers.multiwoz.delexicalising import Lexicon, delexicalise
from ted_policy.corpora.source import Source
from ted_policy.errors import InputError
from tests.corpora.samples import DATA, load, replace_in, steps

SAMPLE = DATA / "multiwoz"


@pytest.fixture(scope="module")
def database():
    with Source(SAMPLE) as tree:
        return Database.read(tree, Counter())


def test_modular_story(out):
    summary = convert("multiwoz", SAMPLE, out)
    food, area = {"restaurant_food": "thai"}, {"restaurant_area": "north"}
    price = {"restaurant_pricerange": "dontcare"}
    details = [{"restaurant_people": "3"}, {"restaurant_time": "19:30"}]
    assert steps(out) == [
        {"intent": "inform", "entities": [food]},
        {"slot_was_set": [food, {"restaurant_status": "available"}]},
        {"action": "utter_inform_restaurant"},
        {"action": "utter_request_restaurant"},
        {"intent": "inform", "entities": [area, price]},
        {"slot_was_set": [area, price, {"restaurant_status": "unique"}]},
        {"action": "utter_inform_booking_restaurant"},
        {"action": "utter_inform_restaurant"},
        {"intent": "inform", "entities": details},
        {"slot_was_set": details},
        {"action": "utter_book_restaurant"},
        {"slot_was_set": [{"restaurant_status": "booked"}]},
        {"action": "utter_book_booking_restaurant"},
        {"intent": "bye"},
        {"action": "utter_bye_general"},
    ]
    assert summary["splits"]["train"] == {
        "dialogues": {"read": 3, "written": 2, "skipped": 1},
        "turns": {"read": 16, "written": 14, "skipped": 2},
    }
    assert summary["skipped"][0]["id"] == "SNG9003"
    examples = load(out / "data/nlu.yml")["nlu"][1]["examples"]
    assert "[4](hotel_stay) nights at a [4](hotel_stars) star" in examples
    assert steps(out, file="dev/stories.yml")[-3]["intent"] == "inform"  # informative, so no bye


def test_end_to_end_story_and_label_map(out):
    convert("multiwoz", SAMPLE, out, "e2e")
    assert steps(out)[:9] == [
        {"user": "Is there a _food_ restaurant?"},
        {"slot_was_set": [{"restaurant_status": "available"}]},
        {"bot": "There are _number_ of them. Which part of town?"},
        {"user": "The _area_, at any price."},
        {"slot_was_set": [{"restaurant_status": "unique"}]},
        {"bot": "_restaurant_name_ is at _address_. Shall I book?"},
        {"user": "Yes, for _number_ people at _time_."},
        {"slot_was_set": [{"restaurant_status": "booked"}]},
        {"bot": "Done. Your reference is _reference_."},
    ]
    labels = json.loads((out / "label_map.json").read_text())
    assert labels[steps(out)[2]["bot"]] == "inform_restaurant_request_restaurant"


@pytest.mark.parametrize(
    ("domain", "constraints", "status"),
    [
        ("hotel", {"stars": "4"}, "available"),
        ("hotel", {"stars": "4", "area": "dontcare"}, "available"),
        ("hotel", {"type": "guest house", "parking": "free"}, "unique"),
        ("hotel", {"area": "west"}, "NA"),
        ("hotel", {"area": "west|east"}, "unique"),
        ("hotel", {"area": "west", "name": "the heron"}, "unique"),
        ("train", {"leaveAt": "8:10"}, "available"),
        ("train", {"leaveAt": "08:11"}, "unique"),
        ("train", {"arriveBy": "08:59"}, "NA"),
        ("train", {"arriveBy": "evening"}, "available"),
        ("taxi", {"departure": "a"}, "available"),
        ("taxi", {"departure": "a", "destination": "b", "leaveAt": "10:00"}, "unique"),
    ],
)
def test_status(database, domain, constraints, status):
    assert database.status(domain, constraints) == status


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Weaver 's Hall and WEAVERS HALL", "_attraction_name_ and _attraction_name_"),
        ("a guest house, not a hotel", "a _hotel_type_, not a hotel"),
        ("TR7777 at 9:05 for 12.50, CB99AB", "_train_id_ at _time_ for _number_, _postcode_"),
        ("one northern heron. Lodge there", "one northern heron. Lodge there"),
    ],
)
def test_delexicalising(database, text, expected):
    assert delexicalise(text, [Lexicon.of_database(database)]) == expected


def test_release_2_0_keeps_its_acts_apart(copy):
    source = copy("multiwoz")
    dialogues = json.loads((source / "data.json").read_text())
    acts = {
        key[: -len(".json")]: {
            str(number): turn.pop("dialog_act") or "No Annotation"
            for number, turn in enumerate(dialogue["log"][1::2], 1)
        }
        for key, dialogue in dialogues.items()
    }
    (source / "data.json").write_text(json.dumps(dialogues))
    (source / "taxi_db.json").write_text("['not', JSON")
    (source / "valListFile.txt").rename(source / "valListFile.json")
    with pytest.raises(InputError, match=r"no acts, inline or in dialogue_acts.json"):
        read_multiwoz(source)
    (source / "dialogue_acts.json").write_text(json.dumps(acts))
    (source / "hospital_db.json").write_text("A heading\n[]")
    corpus = read_multiwoz(source)
    assert corpus.dialogues == read_multiwoz(SAMPLE).dialogues
    assert corpus.notes == {"hospital_db.json not used, as it is no JSON table": 1}


def test_zipped_files_by_split_need_a_choice_of_training_split(tmp_path, out):
    dialogues = list(json.loads((SAMPLE / "data.json").read_text()).items())
    source = tmp_path / "source"
    for name, part in (("val.json", dialogues[:3]), ("test.json", dialogues[3:])):
        (tmp_path / name).write_text(json.dumps(dict(part)))
        shutil.make_archive(str(source / name), "zip", tmp_path, name)
    with pytest.raises(InputError, match=r"no training split, only: dev, test.*--train-split dev"):
        convert("multiwoz", source, out, db=SAMPLE)
    splits = convert("multiwoz", source, out, db=SAMPLE, train_split="val")["splits"]
    assert {name: counts["dialogues"]["read"] for name, counts in splits.items()} == {
        "train": 3,
        "test": 2,
    }


def test_release_2_2_gives_the_story_that_2_1_gives(tmp_path, out):
    convert("multiwoz", SAMPLE, tmp_path / "earlier")
    summary = convert("multiwoz", DATA / "multiwoz-2.2", out, db=SAMPLE)
    assert steps(out) == steps(tmp_path / "earlier")
    assert [item["id"] for item in summary["skipped"]] == ["SNG9013"]
    # The time is reworded in the second turn, which changes nothing.
    ride = steps(out, file="tests/test_stories.yml")
    assert [step.get("entities") for step in ride if "intent" in step] == [
        [{"taxi_leaveAt": "17:00"}],
        [{"taxi_departure": "the green kettle"}, {"taxi_destination": "weir lane"}],
    ]
    assert ride[-3:-1] == [
        {"action": "utter_book_taxi"},
        {"slot_was_set": [{"taxi_status": "booked"}]},
    ]


def test_release_2_2_needs_its_acts_but_no_databases(copy):
    source = copy("multiwoz-2.2")
    corpus = read_multiwoz(source)
    turns = corpus.split("train")[0].turns
    assert [v for turn in turns for slot, v in turn.slots if "status" in slot] == ["booked"]
    assert "--db" in next(iter(corpus.notes))
    (source / "dialog_acts.json").unlink()
    with pytest.raises(InputError, match=r"dialog_acts\.json, which holds the actions, is missing"):
        read_multiwoz(source)


def test_states_may_list_their_wordings(copy):
    source = copy("multiwoz")
    replace_in(source / "data.json", '"food": "thai"', '"food": ["thai", "thai food"], "name": []')
    assert read_multiwoz(source).dialogues == read_multiwoz(SAMPLE).dialogues
