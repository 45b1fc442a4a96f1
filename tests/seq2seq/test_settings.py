import pytest

from ted_policy.errors import InputError
from ted_policy.seq2seq import Settings


@pytest.mark.parametrize(
    "change, message",
    [
        ({"modle": "lstm"}, "Did you mean 'model'"),
        ({"model": "gpt"}, "one of lstm"),
        ({"attention": "luong"}, "is for lstm-attention and bilstm-attention, not for transformer"),
        ({"heads": 0}, "1 or more"),
        ({"heads": True}, "whole number"),
        ({"dropout": 1}, "below 1"),
        ({"learning_rate": float("inf")}, "a number above 0"),
    ],
)
def test_bad_settings(change, message):
    with pytest.raises(InputError, match=message):
        Settings.preset(**change)
