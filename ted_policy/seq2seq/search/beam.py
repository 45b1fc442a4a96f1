"""Batched beam search over any model of the next word. A beam of 1 is greedy search."""

from __future__ import annotations

from typing import Callable, NamedTuple, Protocol

import numpy as np
import tensorflow as tf

from ted_policy.seq2seq.data.vocabulary import END, START

LENGTH_PENALTY = 0.6  # the finished hypotheses are ranked by log-probability / length ** this
KEPT_SHARE = 0.75  # dropping finished contexts is worth the copying once only so many are left


class Decoding(Protocol):
    """K hypotheses for each of B contexts."""

    def advance(self, words: np.ndarray, parents: np.ndarray) -> np.ndarray:
        """Add `words` [B, K] to hypotheses `parents` [B, K]; return log-probabilities [B, K, V]."""

    def keep(self, rows: np.ndarray) -> None:
        """Go on with these contexts only."""


class Hypothesis(NamedTuple):
    """A finished response that the search has found."""

    words: list[int]  # without END
    log_probability: float  # with END

    @property
    def rank(self) -> float:
        return self.log_probability / (len(self.words) + 1) ** LENGTH_PENALTY


def beam_search(
    decoding: Decoding,
    count: int,
    beams: int,
    max_words: int,
    accepts: Callable[[int, list[int]], bool] = lambda context, words: True,
) -> list[Hypothesis]:
    """Return the best response, of 1 to `max_words` words, to each of `count` contexts.

    A finished hypothesis keeps its place in the beam until a likelier one pushes it out. Only one
    that `accepts` passes can be the best. Where there is none, the response has no words.
    """
    best = [Hypothesis([], -np.inf)] * count
    contexts = np.arange(count)
    totals = np.full((count, beams), -np.inf, np.float32)
    totals[:, 0] = 0
    said = np.full((count, beams, 1), START, np.int32)
    parents = np.zeros((count, beams), np.int32)
    ended = np.zeros((count, beams), bool)

    for length in range(max_words + 1):
        scores = np.array(decoding.advance(said[:, :, -1], parents))
        ending = np.where(ended, 0.0, scores[:, :, END] if length else -np.inf)
        scores[ended | (length == max_words)] = -np.inf
        scores[:, :, END] = ending

        totals, parents, words = _likeliest(totals[:, :, None] + scores)
        rows = np.arange(len(contexts))[:, None]
        said = np.concatenate([said[rows, parents], words[:, :, None]], 2)
        for row, beam in zip(*np.nonzero((words == END) & ~ended[rows, parents])):
            found = Hypothesis(said[row, beam, 1:-1].tolist(), float(totals[row, beam]))
            if found.rank > best[contexts[row]].rank and accepts(contexts[row], found.words):
                best[contexts[row]] = found
        ended = (words == END) | np.isneginf(totals)

        # More words only lower a total, so a hypothesis ranks best if the rest cost nothing.
        hopes = np.where(ended, -np.inf, totals).max(1) / (max_words + 1) ** LENGTH_PENALTY
        unfinished = np.flatnonzero(hopes > [best[context].rank for context in contexts])
        if not unfinished.size:
            break
        if unfinished.size <= KEPT_SHARE * len(contexts):
            decoding.keep(unfinished)
            contexts, totals, said, parents, ended = (
                array[unfinished] for array in (contexts, totals, said, parents, ended)
            )
    return best


def _likeliest(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the scores, hypotheses and words of the top K entries of each [K, V]."""
    count, beams, size = scores.shape
    totals, entries = tf.math.top_k(scores.reshape(count, -1), beams)
    parents, words = np.divmod(entries.numpy(), size)
    return totals.numpy(), parents, words
