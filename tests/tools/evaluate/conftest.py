import json

import pytest

from ted_policy.cli.main import main
from tests.tools.evaluate.bots import MEMOIZATION, RULES, trained_bot


@pytest.fixture(scope="session")
def memorising_archive(tmp_path_factory):
    return trained_bot(tmp_path_factory.mktemp("memorising"), [RULES, MEMOIZATION])


@pytest.fixture
def command(capsys, caplog):
    """Runs `ted-policy ...`. Returns its status, its output (parsed if JSON) and its messages."""

    def run(*words):
        capsys.readouterr()
        status = main([str(word) for word in words])
        out, err = capsys.readouterr()
        return status, json.loads(out) if "--json" in words and out else out, err + caplog.text

    return run
