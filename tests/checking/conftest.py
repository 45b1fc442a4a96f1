from tests.evaluation.conftest import command  # noqa: F401
