import json
import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from ted_policy.cli.main import main

os.environ["RASA_TELEMETRY_ENABLED"] = "false"
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=30,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

ROOT = Path(__file__).resolve().parent.parent


@pytest.fixture(scope="session")
def shared():
    """The folder of reference bots and corpora beside the checkout."""
    folder = ROOT.parent / "shared"
    if not (folder / "bots").is_dir():
        pytest.skip("needs the reference bots and corpora in ../shared")
    return folder


@pytest.fixture(scope="session")
def our_archive(tmp_path_factory):
    """Trained once, for the tests of evaluation and of the benchmarks."""
    from tests.tools.evaluate.bots import MEMOIZATION, OURS, RULES, trained_bot  # imports Rasa

    return trained_bot(tmp_path_factory.mktemp("ours"), [RULES, MEMOIZATION, OURS])


@pytest.fixture
def command(capsys, caplog):
    """Runs `ted-policy ...`. Returns its status, its output (parsed if JSON) and its messages."""

    def run(*words):
        capsys.readouterr()
        status = main([str(word) for word in words])
        out, err = capsys.readouterr()
        return status, json.loads(out) if "--json" in words and out else out, err + caplog.text

    return run
