"""What the machine refuses ends any command with one line."""

import errno
import subprocess
import sys
from pathlib import Path

import pytest

from ted_policy.cli import convert
from ted_policy.cli.main import main
from ted_policy.cli.output import printable
from tests.corpora.samples import DATA

COMMAND = ["convert", "m2m", str(DATA / "m2m"), "--out"]


def fail_with(monkeypatch, error, is_wrapped=False):
    def run(arguments):
        if is_wrapped:
            raise RuntimeError("Error running graph component") from error
        raise error

    monkeypatch.setattr(convert, "run", run)


@pytest.mark.parametrize("is_wrapped", [False, True])
@pytest.mark.parametrize(
    ("error", "line"),
    [
        (OSError(errno.ENOSPC, "", "model"), "model: No space left on device."),
        (MemoryError(), "Out of memory."),
        (type("ResourceExhaustedError", (Exception,), {})("OOM\nin a tensor"), "Out of memory."),
    ],
)
def test_one_line_and_status_2(error, line, is_wrapped, monkeypatch, capsys):
    fail_with(monkeypatch, error, is_wrapped)
    assert main([*COMMAND, "unused"]) == 2
    assert capsys.readouterr().err == f"ted-policy: error: {line}\n"


def test_a_fault_of_ours_keeps_its_traceback(monkeypatch):
    fail_with(monkeypatch, KeyError("bug"))
    with pytest.raises(KeyError):
        main([*COMMAND, "unused"])


def test_a_name_too_long(tmp_path, capsys):
    assert main([*COMMAND, str(tmp_path / ("n" * 300))]) == 2
    message = capsys.readouterr().err
    assert "File name too long" in message and message.count("\n") == 1


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs Linux's full device")
def test_output_to_a_full_disk(tmp_path):
    with open("/dev/full", "wb") as full:
        command = [sys.executable, "-m", "ted_policy", *COMMAND, str(tmp_path / "out")]
        ended = subprocess.run(command, stdout=full, stderr=subprocess.PIPE)
    assert (ended.returncode, ended.stderr) == (2, b"ted-policy: error: No space left on device.\n")


def test_spaces_and_joiners_are_text_and_control_characters_are_not():
    text = "10\u00a0€ می\u200cروم こんにちは\u3000世界"
    assert printable(text) == text
    assert printable("\x1b[2J\u202e") == "\\x1b[2J\\u202e"
