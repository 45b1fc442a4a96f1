from tests.tools.evaluate.conftest import command  # noqa: F401
