"""Word ids, and the stand-ins through which a word that training never saw can be copied."""

from __future__ import annotations

from collections import Counter
from itertools import chain
from typing import Container, Iterable, Mapping, Sequence

import numpy as np

from ted_policy.corpora.dialogue import SYSTEM
from ted_policy.seq2seq.data.dataset import Conversation
from ted_policy.seq2seq.data.examples import GenerationExample
from ted_policy.seq2seq.data.text import EntityFinder, tokenize

PAD, UNKNOWN, START, END_OF_TURN = range(4)
# Each new word of a context borrows one of these ids, so that the words stay apart.
STAND_INS = range(4, 36)
END = STAND_INS.stop  # ends a response. The ids from here on can be generated.
FIRST_WORD = END + 1

_MOST_WORDS = 20_000


class WordVocabulary:
    """The words of the training conversations, each with its id."""

    def __init__(self, words: Sequence[str]) -> None:
        self.words = list(words)
        self.ids = {word: number for number, word in enumerate(words, FIRST_WORD)}

    def __len__(self) -> int:
        return FIRST_WORD + len(self.words)

    @classmethod
    def learn(cls, conversations: Iterable[Conversation]) -> WordVocabulary:
        return cls._commonest(tokenize(turn.text) for said in conversations for turn in said)

    @classmethod
    def of_examples(cls, examples: Iterable[GenerationExample]) -> WordVocabulary:
        """Build a vocabulary from examples, to include the acts and placeholders of their plans."""
        return cls._commonest(
            words for example in examples for _, words in chain(example.turns, example.responses)
        )

    @classmethod
    def _commonest(cls, texts: Iterable[Sequence[str]]) -> WordVocabulary:
        counts = Counter(word for words in texts for word in words)
        return cls([word for word, _ in counts.most_common(_MOST_WORDS)])

    def stand_ins(
        self,
        example: GenerationExample,
        hidden: Container[str] = (),
        order: Iterable[int] = STAND_INS,
    ) -> dict[str, int]:
        """Assign ids to the example's unknown and hidden words, newest first if ids run out."""
        newest_first = (word for turn in example.turns[::-1] for word in turn.words[::-1])
        new = dict.fromkeys(word for word in newest_first if word not in self.ids or word in hidden)
        return dict(zip(new, order))

    def encode(self, words: Iterable[str], stand_ins: Mapping[str, int]) -> list[int]:
        return [stand_ins.get(word) or self.ids.get(word, UNKNOWN) for word in words]

    def decode(self, ids: Iterable[int], stand_ins: Mapping[str, int]) -> list[str]:
        borrowed = {number: word for word, number in stand_ins.items()}
        return [borrowed.get(number) or self.words[number - FIRST_WORD] for number in ids]


class WordHider:
    """Teaches copying: now and then, a word that the user brings up is treated as never seen.

    Words that mostly occur in entity values are hidden at `rate`. Any other word is hidden the
    more often the fewer dialogues hold it.
    """

    def __init__(
        self, conversations: Iterable[Conversation], entities: EntityFinder, rate: float
    ) -> None:
        dialogues: Counter[str] = Counter()
        in_values: Counter[str] = Counter()
        for conversation in conversations:
            turns = [tokenize(turn.text) for turn in conversation]
            dialogues.update({word for words in turns for word in words})
            values = [value for words in turns for value in entities.find(words)]
            in_values.update({word for value in values for word in value.split()})
        self._chances = {
            word: rate if 2 * in_values[word] > count else rate / count
            for word, count in dialogues.items()
        }

    def choose(self, example: GenerationExample, rng: np.random.Generator) -> set[str]:
        # A word that the system says first cannot be copied, so it is never hidden.
        first_speaker = {word: turn.speaker for turn in example.turns[::-1] for word in turn.words}
        return {
            word
            for (word, speaker), draw in zip(first_speaker.items(), rng.random(len(first_speaker)))
            if speaker != SYSTEM and draw < self._chances.get(word, 0)
        }
