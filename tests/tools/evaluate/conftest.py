import pytest

from tests.tools.evaluate.bots import MEMOIZATION, RULES, trained_bot


@pytest.fixture(scope="session")
def memorising_archive(tmp_path_factory):
    return trained_bot(tmp_path_factory.mktemp("memorising"), [RULES, MEMOIZATION])
