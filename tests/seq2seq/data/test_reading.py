import pytest

from ted_policy.errors import InputError
from ted_policy.seq2seq import read_dataset

DOMAIN = """
version: "3.1"
intents: [greet, thank]
entities: [city]
slots:
  city: {type: text, mappings: [{type: from_entity, entity: city}]}
  seat: {type: categorical, values: [Aisle], mappings: [{type: custom}]}
responses:
  utter_check: [{text: "To {city}?"}]
"""
STORIES = """
version: "3.1"
stories:
- story: opening
  steps:
  - user: "a ticket to [Köln](city)"
  - action: utter_check
  - checkpoint: checked
- story: ending
  steps:
  - checkpoint: checked
  - or: [{intent: greet}, {intent: thank}]
  - bot: "Booked for Köln."
- story: nothing to learn
  steps: [{intent: greet}, {action: utter_check}]
"""


def project(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return folder


def test_a_rasa_project_gives_every_path_with_its_templates_as_context(tmp_path, capsys):
    files = {"domain.yml": DOMAIN, "config.yml": "", "data/stories.yml": STORIES}
    files["tests/test_stories.yml"] = STORIES.replace("Köln", "Graz")
    dataset = read_dataset("rasa", project(tmp_path, files))
    assert sorted(dataset.split("train")) == [
        [
            ("user", "a ticket to Köln", True),
            ("system", "To Köln?", False),
            ("user", intent, True),
            ("system", "Booked for Köln.", True),
        ]
        for intent in ("/greet", "/thank")
    ]
    assert len(dataset.split("test")) == 2
    assert "not part of the training data" not in capsys.readouterr().out
    assert dataset.training_values == {"köln", "aisle"} == dataset.entity_values - {"graz"}
    alone = read_dataset("rasa", tmp_path / "data" / "stories.yml")
    assert alone.split("train") == dataset.split("train")


def test_stories_without_bot_text_are_refused(tmp_path):
    stories = STORIES.replace('bot: "Booked for Köln."', "action: utter_check")
    with pytest.raises(InputError, match="no story has a `bot:` step"):
        read_dataset("rasa", project(tmp_path, {"stories.yml": stories}))


def test_babi_rows_are_context_and_a_tenth_is_held_out(tmp_path):
    dialogue = "1 hi\tapi_call x\n2 resto{0} R_phone p{0}\n3 <SILENCE>\ttry resto{0}\n\n"
    name = "dialog-babi-task5-full-dialogs-trn.txt"
    project(tmp_path, {name: "".join(dialogue.format(n) for n in range(50))})
    dataset = read_dataset("babi", tmp_path)
    assert [len(dataset.split(split)) for split in ("train", "dev")] == [45, 5]
    speakers = [turn.speaker for turn in dataset.split("train")[0]]
    assert speakers == ["user", "system", "database", "user", "system"]
    with pytest.raises(InputError, match="no 'test' dialogue"):
        dataset.split("test")
    with pytest.raises(InputError, match="no option 'user_text'"):
        read_dataset("babi", tmp_path, user_text="asr")
