"""The samples in data/, and ways to look at a converted project."""

import json
from pathlib import Path

import yaml

DATA = Path(__file__).resolve().parents[2] / "data"
STORY = "## s\n* hi\n- utter_hi\n"

SOURCES = {
    "redp": "redp",
    "markdown": "markdown",
    "multiwoz": "multiwoz",
    "multiwoz-2.2": "multiwoz",
    "dstc2/official": "dstc2",
    "dstc2/simplified": "dstc2",
    "babi": "babi",
    "m2m": "m2m",
    "star": "star",
}


def contents(folder):
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def load(path):
    return yaml.safe_load(path.read_text(encoding="utf-8"))


def steps(out, story=0, file="data/stories.yml"):
    return load(out / file)["stories"][story]["steps"]


def edit_json(path, change):
    document = json.loads(path.read_text(encoding="utf-8"))
    change(document)
    path.write_text(json.dumps(document), encoding="utf-8")


def replace_in(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new, 1), encoding="utf-8")
