import pytest

from ted_policy.rasa_io.archives import TrainedModel
from ted_policy.rasa_io.reading import read_bot
from ted_policy.tools.review.model import ReviewedModel
from tests.tools.evaluate.conftest import memorising_archive  # noqa: F401
from tests.tools.review.shop import write_shop


@pytest.fixture(scope="session")
def shop_folder(tmp_path_factory):
    return write_shop(tmp_path_factory.mktemp("shop"))


@pytest.fixture(scope="session")
def shop(shop_folder):
    """With a model of no policies: finding and drafting need only the stories."""
    bot = read_bot(shop_folder / "domain.yml", shop_folder / "data")
    model = TrainedModel(shop_folder, bot.domain, [], {}, None)
    return ReviewedModel(bot.domain, bot.guard, model)
