"""Teaches a conditioned generator to follow its plan, whatever the conversation suggests."""

from __future__ import annotations

from dataclasses import replace
from typing import Sequence

import numpy as np

from ted_policy.seq2seq.data.examples import GenerationExample, TokenizedTurn

_SWAP_RATE = 0.2
_LONGEST_NOISE = 12  # words
_UNSEEN = ""  # in no vocabulary


class Distractor:
    """Swaps or blurs an example's context, so that the generator learns to follow its plan.

    In stories the conversation gives the response away, but a live policy may choose any response.
    """

    def __init__(
        self, examples: Sequence[GenerationExample], words: Sequence[str], hide_rate: float
    ) -> None:
        self._examples, self._words, self._hide_rate = examples, words, hide_rate

    def __call__(self, example: GenerationExample, rng: np.random.Generator) -> GenerationExample:
        *context, plan = example.turns
        # A template has no conversation of its own.
        if rng.random() < _SWAP_RATE or not any(turn.words for turn in context):
            context = list(self._examples[rng.integers(len(self._examples))].turns[:-1])
            if rng.random() < 0.5:
                context = [self._noise(turn, rng) for turn in context]
        turns = [*(self._blurred(turn, rng) for turn in context), plan]
        responses = [response._replace(sees=len(turns)) for response in example.responses]
        return replace(example, turns=turns, responses=responses)

    def _noise(self, turn: TokenizedTurn, rng: np.random.Generator) -> TokenizedTurn:
        drawn = rng.integers(2 * len(self._words), size=rng.integers(_LONGEST_NOISE + 1))
        return turn._replace(words=[self._words[n // 2] if n % 2 else _UNSEEN for n in drawn])

    def _blurred(self, turn: TokenizedTurn, rng: np.random.Generator) -> TokenizedTurn:
        hidden = rng.random(len(turn.words)) < self._hide_rate
        return turn._replace(words=[_UNSEEN if h else w for w, h in zip(turn.words, hidden)])
