import codecs
import json
import os
import shutil
import subprocess
import sys

import pytest

from ted_policy.cli.main import main
from ted_policy.corpora import convert
from ted_policy.corpora.project import writing
from tests.corpora.samples import DATA, SOURCES, contents


def run(format, source, out, *flags):
    return main(["convert", format, str(source), "--out", str(out), *flags])


def test_summary_ends_with_the_commands(out, capsys):
    assert run("multiwoz", DATA / "multiwoz", out) == 0
    printed = capsys.readouterr().out
    assert "1  incompletely annotated: no acts" in printed
    assert printed.endswith("rasa train --augmentation 0\n  rasa test core --stories tests\n")


def test_further_splits_lie_where_rasa_does_not_look(out, capsys):
    run("babi", DATA / "babi", out, "--json")
    assert json.loads(capsys.readouterr().out)["story_files"] == {
        "data/stories.yml": "train",
        "dev/stories.yml": "dev",
        "test_oov/stories.yml": "test_oov",
        "tests/test_stories.yml": "test",
    }


def test_dev_stands_in_for_an_absent_test_split(copy, out, capsys):
    source = copy("m2m")
    (source / "test.json").unlink()
    run("m2m", source, out)
    assert "repeats the dev split" in capsys.readouterr().out
    assert contents(out)["tests/test_stories.yml"] == contents(out)["dev/stories.yml"]


@pytest.mark.parametrize("format", sorted(set(SOURCES.values())))
def test_the_wrong_corpus_or_none_gets_one_message(format, tmp_path, out, capsys):
    (tmp_path / "empty").mkdir()
    (tmp_path / "empty.json").touch()
    others = [DATA / name for name in SOURCES if SOURCES[name] != format and name != "redp"]
    for source in (*others, tmp_path / "empty", tmp_path / "empty.json", tmp_path / "absent"):
        assert run(format, source, out) == 2
        message = capsys.readouterr().err
        assert str(source) in message and message.count("\n") == 1
        assert not out.exists()


@pytest.mark.parametrize(
    ("name", "flags", "message"),
    [
        ("babi", "--mode modular", "cannot serve --mode modular"),
        ("dstc2/simplified", "--mode modular", "cannot serve --mode modular"),
        ("redp", "--mode e2e", "cannot serve --mode e2e"),
        ("m2m", "--task 5", "--task is for babi and star only"),
        ("babi", "--task five", "--task is a number for babi"),
        ("star", "--task kayak", "Did you mean 'kayak_hire'?"),
        ("star", "--mode modular", "it has no intents"),
        ("m2m", "--train-split x", "has no split 'x'"),
        ("m2m", "--test-fraction nan", "between 0 and 1"),
        ("redp", "--test-fraction 0.5 --train-split test", "not both"),
    ],
)
def test_flags_that_cannot_be_met(name, flags, message, out, capsys):
    assert run(SOURCES[name], DATA / name, out, *flags.split()) == 2
    assert message in capsys.readouterr().err


def test_only_force_replaces_a_folder_and_never_the_source(copy, tmp_path, out, capsys):
    source = copy("m2m")
    out.mkdir()
    (out / "mine.txt").write_text("keep")
    assert run("m2m", source, out) == 2
    assert run("babi", source, out, "--force") == 2
    assert contents(out) == {"mine.txt": b"keep"}
    for target in (source, tmp_path, out / "mine.txt", out / "mine.txt/below"):
        assert run("m2m", source, target, "--force") == 2
    assert contents(source) == contents(DATA / "m2m")
    assert run("m2m", source, out, "--force") == 0
    assert "mine.txt" not in contents(out)


def test_a_full_disk_leaves_the_earlier_result(tmp_path, out, monkeypatch, capsys):
    convert("m2m", DATA / "m2m", out)
    before = contents(tmp_path)

    def fill_up(path, document):
        path.write_text("half")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(writing, "write_yaml", fill_up)
    assert run("babi", DATA / "babi", out, "--force") == 2
    assert "No space left on device" in capsys.readouterr().err
    assert contents(tmp_path) == before


CONVERT_ALL = """
import json, sys
from ted_policy.cli.main import main
for arguments in json.loads(sys.argv[1]):
    assert main(["convert", *arguments]) == 0
assert not {"rasa", "tensorflow"} & set(sys.modules)
"""


def test_same_bytes_from_every_process_and_neither_rasa_nor_tensorflow(tmp_path):
    for seed in ("1", "2"):
        jobs = [
            [format, str(DATA / name), "--out", str(tmp_path / seed / name)]
            for name, format in SOURCES.items()
        ]
        command = [sys.executable, "-c", CONVERT_ALL, json.dumps(jobs)]
        subprocess.run(command, env={**os.environ, "PYTHONHASHSEED": seed}, check=True)
    assert contents(tmp_path / "1") == contents(tmp_path / "2") != {}


@pytest.mark.parametrize("name", SOURCES)
def test_archives_and_files_saved_on_windows_read_like_the_folder(name, copy, tmp_path, out):
    convert(SOURCES[name], DATA / name, tmp_path / "expected")
    source = copy(name)
    for path, data in contents(source).items():
        (source / path).write_bytes(codecs.BOM_UTF8 + b"\r\n" + data.replace(b"\n", b" \r\n"))
    (source / "__MACOSX").mkdir()
    (source / "__MACOSX/data.json").write_bytes(b"\0")
    archives = [
        shutil.make_archive(str(tmp_path / "packed"), kind, tmp_path, "source")
        for kind in ("zip", "gztar")
    ]
    for variant in (source, *archives):
        convert(SOURCES[name], variant, out, force=True)
        assert contents(out) == contents(tmp_path / "expected")


@pytest.mark.parametrize(
    ("name", "file"),
    [
        ("multiwoz", "valListFile.txt"),
        ("babi", "dialog-babi-task5-full-dialogs-tst.txt"),
        ("redp", "train/hotel_happy.md"),
    ],
)
def test_an_emptied_file_does_not_pass_for_a_smaller_corpus(name, file, copy, out, capsys):
    source = copy(name)
    (source / file).write_text("\n")
    assert run(name, source, out) == 2
    assert str(source / file) in capsys.readouterr().err
