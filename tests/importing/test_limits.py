import pytest
from rasa.shared.exceptions import RasaException
from rasa.shared.utils.io import read_yaml
from ruamel.yaml import YAMLError

from benchmarks.importer import read_bot
from ted_policy import FastImporter
from ted_policy.errors import InputError
from ted_policy.importing import parsing
from ted_policy.importing.parsing import parse_plain
from tests.importing.bots import STORIES, write_bot

BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))
LADDER = "a0: &a0 []\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(200))
# Rasa's Python parser reads this line, and its C parser does not.
ONLY_FOR_PYTHON = "%YAML 1.2\n---\nodd: [?x, :y]\n"

REFUSED = {
    "bomb": (BOMB, "line 21: aliases repeat"),
    "bomb behind a parser's error": (ONLY_FOR_PYTHON + BOMB, "aliases repeat"),
    "bomb in escapes": (BOMB.replace("*", r"\u002a"), "aliases repeat"),
    "long text repeated": (f"a: &a {'x' * 100_000}\nb: [{'*a, ' * 4000}]\n", "aliases repeat"),
    "cycle": ("a: &a [*a]\n", "line 1: the alias .a contains itself"),
    "brackets": ("a: " + "[" * 200_000 + "\n", "line 1: nested more than 100"),
    "dashes": ("a:\n" + "- " * 200_000 + "\n", "line 2: nested more than 100"),
    "depth through aliases": (LADDER, "nested more than 100"),
}
ENDINGS = {
    "data/stories.yml": "stories: []",
    "data/nlu.yml": "nlu: []",
    "domain.yml": "intents: []",
    "domain/part.yml": "intents: []",
}


@pytest.mark.parametrize("file", ENDINGS)
@pytest.mark.parametrize("name", REFUSED)
def test_refusal(name, file, tmp_path):
    text, message = REFUSED[name]
    with pytest.raises(InputError, match=f"{file}.*{message}") as caught:
        read_bot(FastImporter, write_bot(tmp_path, {file: text + ENDINGS[file]}))
    assert isinstance(caught.value, RasaException)  # which Rasa prints without a traceback


def test_the_two_parsers_still_differ_where_a_test_above_needs_it():
    read_yaml(ONLY_FOR_PYTHON, ["safe", "rt"])
    with pytest.raises(YAMLError):
        read_yaml(ONLY_FOR_PYTHON)


def test_the_limit_on_depth_is_exact():
    assert parse_plain("a: " + "[" * 99 + "]" * 99, "file.yml")
    with pytest.raises(parsing.LimitError):
        parse_plain("a: " + "[" * 100 + "]" * 100, "file.yml")


def test_deep_json(tmp_path):
    with pytest.raises(InputError, match=r"nlu\.json: nested"):
        read_bot(FastImporter, write_bot(tmp_path, {"data/nlu.json": "[" * 200_000}))


def test_a_huge_file_is_not_read(tmp_path):
    write_bot(tmp_path, {"data/stories.yml": STORIES})
    with open(tmp_path / "data" / "stories.yml", "r+b") as file:
        file.truncate(parsing.MAX_MEGABYTES * 1_000_000 + 1)  # sparse: it takes no disk
    with pytest.raises(InputError, match=r"stories\.yml: larger than 200 MB"):
        read_bot(FastImporter, tmp_path)
