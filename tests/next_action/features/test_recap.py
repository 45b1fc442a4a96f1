import pytest

from ted_policy.next_action.features.state_table import Recap, recaps
from ted_policy.stories.states import LISTEN, Message, State

STATES = [
    State(),
    State(LISTEN, "book", entities=("day",)),
    State("utter_ask_city"),
    State(LISTEN, "inform", entities=("city",)),
    State("utter_confirm"),
    State(LISTEN, "hours"),
]
BOOK, INFORM = Message("book", "", ("day",)), Message("inform", "", ("city",))
TOPICS = {"book", "hours"}


def test_a_topic_gathers_entities_until_the_next_one_opens():
    assert list(recaps(STATES, {0, 2, 4, 5}, TOPICS, history=9)) == [
        Recap(Message(), "", Message()),
        Recap(BOOK, "", BOOK),
        Recap(Message("book", "", ("city", "day")), "utter_ask_city", INFORM),
        Recap(Message("hours"), "utter_confirm", Message("hours")),
    ]


@pytest.mark.parametrize(
    "history, expected",
    [
        (4, Recap(Message("book", "", ("city", "day")), "utter_ask_city", INFORM)),
        (3, Recap(Message("", "", ("city",)), "utter_ask_city", INFORM)),
        (2, Recap(Message("", "", ("city",)), "", INFORM)),
        (1, Recap(Message(), "", Message())),
    ],
)
def test_nothing_older_than_the_history_is_recalled(history, expected):
    assert list(recaps(STATES, {4}, TOPICS, history)) == [expected]
