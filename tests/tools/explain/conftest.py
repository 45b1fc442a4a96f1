import pytest

from ted_policy.tools.explain.explaining import load_explainer
from tests.tools.evaluate.bots import DOMAIN as CAFE
from tests.tools.evaluate.bots import FORM, trained_bot

WHEN_ASKED = {
    "type": "from_text",
    "conditions": [{"active_loop": "name_form", "requested_slot": "name"}],
}
DOMAIN = {
    **CAFE,
    "intents": [*CAFE["intents"], "joke"],
    "slots": {**CAFE["slots"], "name": {"type": "text", "mappings": [WHEN_ASKED]}},
}
THANKS = "/thank utter_welcome /thank utter_welcome"
STORIES = {
    "small": "/order:small utter_noted /inform utter_small",
    "large": "/order:large utter_noted /inform utter_large",
    "greeted": f"/greet utter_hello {THANKS} /greet utter_hello",
    "refused": f"/order utter_sorry {THANKS} /greet utter_sorry",
    "polite": "/thank utter_welcome",
    "curt": "/thank utter_sorry",
    "interrupted": f"{FORM} /thank utter_welcome name_form loop= utter_noted",
}
POLICIES = [
    {"name": "RulePolicy"},
    {"name": "ted_policy.TransformerPolicy", "max_history": 4, "data_kind": "stories"},
]


@pytest.fixture(scope="session")
def archive(tmp_path_factory):
    """'polite' and 'curt' conflict. 'greeted' and 'refused' differ six states back."""
    return trained_bot(
        tmp_path_factory.mktemp("cafe"), POLICIES, stories=STORIES, domain=DOMAIN, tests=None
    )


@pytest.fixture(scope="session")
def explainer(archive):
    return load_explainer(archive)


@pytest.fixture
def explain(command, archive, explainer, monkeypatch):
    """Runs the command in the bot's folder, on a model that is loaded once."""
    monkeypatch.chdir(archive.parent.parent)
    monkeypatch.setattr(
        "ted_policy.tools.explain.explaining.load_explainer", lambda path: explainer
    )
    return lambda *words: command("explain", *words)
