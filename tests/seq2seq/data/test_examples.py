import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ted_policy.seq2seq.data.batches import group_by_size, target_arrays
from ted_policy.seq2seq.data.dataset import Utterance
from ted_policy.seq2seq.data.examples import context_example, training_examples
from ted_policy.seq2seq.data.text import EntityFinder
from ted_policy.seq2seq.data.vocabulary import END, PAD, STAND_INS, WordHider, WordVocabulary
from ted_policy.seq2seq.settings import Settings
from tests.seq2seq.toy import talk


def test_the_oldest_turns_are_dropped_and_a_huge_turn_keeps_its_end():
    def kept(*texts):
        return [" ".join(turn.words) for turn in context_example(talk(*texts), 8).turns]

    assert kept("a b", "c d", "e f") == ["c d", "e f"]
    assert kept("a", "b", "x " * 100_000 + "y z") == ["a", "b", "x y z"]
    assert kept() == [""]


@pytest.mark.parametrize("encoder", ["dialogue", "turn"])
@given(lengths=st.lists(st.integers(1, 12), min_size=2, max_size=20), limit=st.integers(8, 60))
def test_each_response_is_learned_once_after_its_own_context(encoder, lengths, limit):
    said = talk(*(f"w{n} " * length for n, length in enumerate(lengths)))
    examples = training_examples([said], Settings(encoder=encoder, max_context=limit))
    pairs = [(e.turns[r.sees - 1].words[0], r.words[0]) for e in examples for r in e.responses]
    assert pairs == [(f"w{n - 1}", f"w{n}") for n in range(1, len(lengths), 2)]
    assert all(example.source_size <= limit for example in examples)
    if encoder == "dialogue" and sum(lengths) + len(lengths) <= limit:
        assert len(examples) == 1


def test_greetings_and_template_turns_are_not_targets():
    said = [Utterance("system", "hi"), *talk("a"), Utterance("system", "b", False), *talk("c", "d")]
    (example,) = training_examples([said], Settings())
    assert [turn.words for turn in example.turns] == [["a"], ["b"], ["c"]]
    assert example.responses == [(3, ["d"])]


def test_a_new_word_is_a_target_only_once_it_has_been_said():
    vocabulary = WordVocabulary(["hi"])
    (example,) = training_examples([talk("hi", "zed", "hi", "zed")], Settings())
    target = target_arrays([example], [vocabulary.stand_ins(example)], vocabulary)
    assert target.outputs.tolist() == [[PAD, END, STAND_INS[0], END]]


def test_only_words_that_can_be_copied_are_hidden():
    said = talk("ann here", "bob here", "bob and ann", "fine")
    hider = WordHider([said] * 1000, EntityFinder(["ann", "bob"]), rate=0.999)
    (example,) = training_examples([said], Settings())
    assert hider.choose(example, np.random.default_rng(0)) == {"ann"}


@given(st.lists(st.integers(1, 50), min_size=1), st.integers(1, 100))
def test_batches_hold_each_example_once_within_the_limit(sizes, tokens):
    groups = group_by_size(sizes, tokens, np.random.default_rng(0))
    assert sorted(index for group in groups for index in group) == list(range(len(sizes)))
    assert all(len(g) == 1 or len(g) * max(sizes[i] for i in g) <= tokens for g in groups)
