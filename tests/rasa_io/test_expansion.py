"""A bot with many slots is expanded in groups, which must give the paths of one expansion."""

import pytest

from ted_policy.rasa_io import expansion
from ted_policy.rasa_io.reading import read_bot
from tests.conftest import ROOT


@pytest.mark.parametrize("stories_a_group", [1, 4])
def test_groups_give_the_same_stories_and_rules(monkeypatch, stories_a_group):
    def paths():
        bot = read_bot(ROOT / "example_bot" / "domain.yml", ROOT / "example_bot" / "data")
        return sorted((s.states, str(s.labels), s.name) for s in (*bot.stories, *bot.rules))

    whole = paths()
    monkeypatch.setattr(expansion, "MANY_SLOTS", 0)
    monkeypatch.setattr(expansion, "STORIES_A_GROUP", stories_a_group)
    assert paths() == whole
