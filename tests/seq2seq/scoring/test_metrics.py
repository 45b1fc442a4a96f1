import sys

import pytest

from ted_policy.errors import InputError, TedPolicyError
from ted_policy.seq2seq import read_dataset, score
from ted_policy.seq2seq.data.text import tokenize
from ted_policy.seq2seq.scoring.evaluation import Questions, nearest_responses
from ted_policy.seq2seq.scoring.line_files import read_aligned
from tests.seq2seq import toy


def test_the_papers_dev_row_from_the_authors_outputs(shared):
    dstc2 = shared / "corpora" / "dstc2"
    names = ["transformer-response-dev", "DSTC2target-dev", "DSTC2diagid-dev"]
    files = read_aligned([dstc2 / "paper-outputs" / f"{name}.txt" for name in names])
    dataset = read_dataset("dstc2", dstc2 / "simplified", user_text="asr")
    theirs = score(*files, dataset.entity_values, scoring="authors")
    figures = [theirs.bleu, theirs.per_turn, theirs.per_dialogue, theirs.entity_f1]
    # 907 of 2,207 turns is 41.097, which the paper cuts off rather than rounds.
    assert figures == pytest.approx([54.18, 100 * 907 / 2207, 0.62, 66.02], abs=0.005)
    assert round(score(*files).per_turn, 2) == 40.69

    ours = Questions.of(dataset, "dev").references
    same = [mine.split() == tokenize(line) for mine, line in zip(ours, files[1])]
    assert len(ours) == 2207 and sum(same) > 0.99 * 2207


def test_strict_scoring_beside_the_authors():
    said = ["go north", "Try the east.", "it is cheap", "at least"]
    true = ["go north now", "Try the east.", "hello", "east or north"]
    arguments = (said, true, [1, 1, 2, 2], ["north", "East", "cheap"])
    strict, loose = score(*arguments), score(*arguments, scoring="authors")
    assert (strict.per_turn, strict.per_dialogue) == (25, 0)
    assert (loose.per_turn, loose.per_dialogue) == (50, 50)
    assert strict.entity_f1 == pytest.approx(100 * 2 * 2 / (3 + 4))  # "cheap" is a false alarm
    assert loose.entity_f1 == pytest.approx(100 * 2 * 3 / (3 + 4))  # "least" holds "east"


def test_bleu_by_hand():
    scores = score(["a b c d x"], ["A b c d e"])
    assert scores.bleu == pytest.approx(100 * (4 / 5 * 3 / 4 * 2 / 3 * 1 / 2) ** 0.25)
    assert scores.per_dialogue is None and scores.entity_f1 is None


def test_scoring_refuses_what_it_cannot_do(monkeypatch):
    with pytest.raises(InputError, match="2 hypotheses for 1 references"):
        score(["a", "b"], ["a"])
    with pytest.raises(InputError, match="no responses"):
        score([], [])
    monkeypatch.setitem(sys.modules, "sacrebleu", None)
    with pytest.raises(TedPolicyError, match=r"\[seq2seq\]"):
        score(["a"], ["a"])


def test_the_floor_repeats_the_nearest_contexts_response():
    known = Questions.of(toy.dataset(), "train")
    contexts = [toy.talk("I am Zed"), toy.talk("I am Zed", "Which colour?", "make it blue")]
    first, second = nearest_responses(known, contexts)
    assert first == "which colour ?" and second.startswith("it is blue")
