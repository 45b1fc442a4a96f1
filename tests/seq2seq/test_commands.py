import io
import subprocess
import sys

import pytest

from ted_policy.seq2seq import Generator

SMALL = ["--model", "lstm", "--width", "8", "--no-copy", "--epochs", "2"]


def test_train_then_evaluate(run, corpora, tmp_path, eagerly):
    source, out = corpora / "dstc2" / "simplified", tmp_path / "model"
    flags = ["--format", "dstc2", "--preset", "paper", *SMALL]
    record = run("seq2seq", "train", source, "--out", out, *flags, "--json")
    settings = Generator.load(out).settings
    assert (settings.schedule, settings.width, record["epochs"]) == ("noam", 8, 2)
    said = tmp_path / "said.txt"
    figures = run("seq2seq", "evaluate", out, "--split", "dev", "--out", said, "--json")
    assert figures["turns"] == len(said.read_text().splitlines()) == 10
    assert (figures["dev_loss"], figures["scoring"]) == (record["dev_loss"], "strict")


def test_evaluate_on_other_data(run, model_folder, corpora, eagerly):
    assert "--format and --source" in run("seq2seq", "evaluate", model_folder, status=2)
    other = ["--format", "m2m", "--source", corpora / "m2m" / "sim-M"]
    lines = [line.split() for line in run("seq2seq", "evaluate", model_folder, *other).splitlines()]
    assert ["BLEU", "100.00"] in lines and ["entity", "F1", "100.00"] in lines


def test_chat(run, model_folder, monkeypatch, eagerly):
    typed = "I am Bo\n/restart\nI am Di\r\nred please\n\n/stop\nunheard\n"
    monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
    answers = run("seq2seq", "chat", model_folder).splitlines()
    assert answers[:3] == ["Which colour?", "Which colour?", "It is red, Di."] and len(answers) == 4


def test_score_reads_files_as_people_save_them(run, tmp_path):
    said, true, ids, values = (tmp_path / name for name in ("said", "true", "ids", "values"))
    said.write_bytes("\ufeffUn café, s'il vous plaît\r\n\r\n\r\n\r\n".encode())
    true.write_bytes("un cafe\u0301 , s'il vous plaît\nmerci".encode("utf-16"))
    ids.write_text("a\nb\n\n")
    values.write_text("\nCafé \nmerci\n", encoding="utf-8")
    command = ["seq2seq", "score", "--hypotheses", said, "--references", true]
    figures = run(*command, "--dialogue-ids", ids, "--entities", values, "--json")
    assert (figures["turns"], figures["per_turn"], figures["per_dialogue"]) == (2, 50, 50)
    assert figures["entity_f1"] == pytest.approx(200 / 3)
    said.write_text("one\n")
    assert f"{said} has 1 lines, but {true} has 2" in run(*command, status=2)


@pytest.mark.parametrize(
    "flags, message",
    [
        (["--heads", "many"], "'heads' is 'many', but must be a whole number"),
        (["--grid", "heads"], "as in heads=1,4"),
        (["--grid", "head=1,2"], "Did you mean 'heads'"),
        (["--workers", "2"], "add --grid"),
        (["--task", "5"], "no option 'task'"),
    ],
)
def test_bad_flags_write_nothing(run, corpora, tmp_path, flags, message):
    command = ["seq2seq", "train", corpora / "m2m" / "sim-M", "--format", "m2m"]
    assert message in run(*command, "--out", tmp_path / "model", *flags, status=2)
    assert not list(tmp_path.iterdir())


def test_help_needs_no_tensorflow():
    code = "import sys, ted_policy.cli.seq2seq; assert not {'tensorflow', 'rasa'} & {*sys.modules}"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_grid_search_keeps_the_lowest_dev_loss(run, corpora, tmp_path, scheduler, eagerly):
    command = ["seq2seq", "train", corpora / "m2m" / "sim-M", "--format", "m2m", "--out", tmp_path]
    grid = ["--warmup-steps", "1", "--grid", "learning-rate=1e-6,0.02", "--scheduler", scheduler]
    runs = run(*command, *SMALL, *grid, "--json")
    assert [one["settings"] for one in runs] == [{"learning_rate": 0.02}, {"learning_rate": 1e-6}]
    assert runs[0]["dev_loss"] < runs[1]["dev_loss"]
    assert Generator.load(tmp_path).settings.learning_rate == 0.02
