from itertools import product

import numpy as np

from ted_policy.seq2seq.data.vocabulary import END, START
from ted_policy.seq2seq.search.beam import Hypothesis, beam_search


class Chains:
    """For each context, a random table of the next word given the last."""

    def __init__(self, count):
        weights = np.random.default_rng(0).random((count, END + 6, END + 6)) ** 3
        weights[:, :, :END] = 0
        with np.errstate(divide="ignore"):
            self.tables = np.log(weights / weights.sum(2, keepdims=True)).astype(np.float32)

    def advance(self, words, parents):
        return self.tables[np.arange(len(words))[:, None], words]

    def keep(self, rows):
        self.tables = self.tables[rows]


def test_a_beam_of_one_is_greedy_and_a_wider_one_finds_more():
    def greedy(table):
        words = [END + 1 + table[START, END + 1 :].argmax()]
        while len(words) < 6 and table[words[-1]].argmax() != END:
            words.append(table[words[-1]].argmax())
        return words

    narrow, wide = (beam_search(Chains(40), 40, beams, max_words=6) for beams in (1, 4))
    assert [found.words for found in narrow] == [greedy(table) for table in Chains(40).tables]
    assert len({len(found.words) for found in narrow}) > 2
    assert sum(found.rank for found in wide) > sum(found.rank for found in narrow)


def test_a_beam_as_wide_as_all_responses_finds_the_best_though_it_stops_early():
    def ranks(table):
        for length in (1, 2, 3):
            for words in product(range(END + 1, END + 6), repeat=length):
                total = sum(table[step] for step in zip((START, *words), (*words, END)))
                yield Hypothesis(list(words), total).rank

    found = beam_search(Chains(20), 20, beams=160, max_words=3)
    best = [max(ranks(table)) for table in Chains(20).tables]
    np.testing.assert_allclose([each.rank for each in found], best, rtol=1e-5)
