from dataclasses import dataclass

import pytest

from ted_policy.errors import InputError
from ted_policy.support.settings import FLAG, NAME, build_settings, list_of, number, setting


@dataclass(frozen=True)
class Toy:
    rate: float = setting(0.5, number(0, 1))
    names: tuple = setting((), list_of(NAME))


def test_lists_are_frozen_and_ignored_keys_are_dropped():
    given = {"rate": 1, "names": ["a"], "old": True}
    assert build_settings(Toy, given, {"old": FLAG, "rate": FLAG}) == Toy(1, ("a",))


@pytest.mark.parametrize(
    "given, message",
    [
        ({"rate": False}, "'rate' is False, but must be a number from 0 to 1."),
        ({"rate": "0.5"}, "'rate' is '0.5', but must be a number from 0 to 1."),
        ({"names": "ab"}, "'names' is 'ab', but must be a list, each item a name."),
        ({"old": 1}, "'old' is 1, but must be true or false."),
        ({"odl": 1}, "unknown key 'odl'. Did you mean 'old'?"),
    ],
)
def test_no_value_is_converted_to_fit(given, message):
    with pytest.raises(InputError) as caught:
        build_settings(Toy, given, {"old": FLAG})
    assert str(caught.value) == message
