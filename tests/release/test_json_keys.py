"""Each command runs on input that fills its lists, so that every key shows."""

import shutil

import pytest

from tests.conftest import ROOT
from tests.release.json_keys import assert_pinned
from tests.tools.evaluate.bots import write_stories
from tests.tools.evaluate.conftest import memorising_archive  # noqa: F401

WRONG = {"wrong": "/hours utter_hours /greet utter_hello /order:small utter_large"}


@pytest.fixture
def document(our_archive, tmp_path, monkeypatch, command):
    monkeypatch.chdir(shutil.copytree(our_archive.parent.parent, tmp_path / "cafe"))
    write_stories(tmp_path / "cafe/tests/test_wrong.yml", WRONG)
    write_stories(tmp_path / "cafe/data/conflict.yml", {"other": "/order:small utter_large"})

    def run(*words):
        status, printed, messages = command(*words, "--json")
        assert status < 2, messages
        return printed

    return run


@pytest.mark.parametrize("name", ["check", "evaluate", "explain"])
def test_a_bots_commands(name, document):
    assert_pinned(name, document(name))


def test_diff(document, memorising_archive):  # noqa: F811
    assert_pinned("diff", document("diff", memorising_archive, "models"))


def test_convert(document):
    summaries = [
        document("convert", kind, ROOT / "data" / kind, "--out", kind)
        for kind in ("markdown", "multiwoz")
    ]
    assert_pinned("convert", summaries)


def test_the_generators_commands(document):
    small = ["--model", "lstm", "--width", "8", "--epochs", "1", "--out", "model"]
    source = ["--format", "m2m", "--conditioned", ROOT / "data/m2m"]
    assert_pinned("seq2seq-train", document("seq2seq", "train", *source, *small))
    assert_pinned("seq2seq-evaluate", document("seq2seq", "evaluate", "model", "--out", "said"))
    scored = document("seq2seq", "score", "--hypotheses", "said", "--references", "said")
    assert_pinned("seq2seq-score", scored)
