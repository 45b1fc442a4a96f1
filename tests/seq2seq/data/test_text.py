import pytest

from ted_policy.seq2seq.data.text import EntityFinder, Speller, tokenize


@pytest.mark.parametrize(
    "text, words",
    [
        ("I don’t know, it's 7:30pm!", "i do n't know , it 's 7:30pm !"),
        ("Zoe\u0308 paid $1,200.50 (a@b.org)", "zoë paid $ 1,200.50 ( a@b.org )"),
        ("Done.Next: 1,2", "done . next : 1 , 2"),
        ("नमस्ते 你好", "नमस्ते 你 好"),
    ],
)
def test_words(text, words):
    assert tokenize(text) == words.split() == tokenize(words)


def test_the_speller_writes_as_the_training_responses_do():
    texts = ["The fee is $20 (for Ann).", "I don't know the fee, Ann!"]
    speller = Speller.learn(texts)
    assert [speller.join(tokenize(text), {}) for text in texts] == texts
    words = tokenize("the fee for mcfly is $35, ann.")
    assert speller.join(words, {"mcfly": "McFly"}) == "The fee for McFly is $35, Ann."


def test_values_and_numbers_need_evidence():
    finder = EntityFinder(["North", "north american", "Ann"])
    assert finder.find(tokenize("North American, north of Anna")) == ["north american", "north"]
    assert finder.unsupported("Ann, north at 7:30 for 2", ["ANN at 7:30", "northern 12"]) == [
        "north",
        "2",
    ]
