"""Answering every turn of a split from its true context, and scoring the answers."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Sequence

from ted_policy.corpora.dialogue import TEST
from ted_policy.seq2seq.data.dataset import Conversation, Dataset, responses
from ted_policy.seq2seq.data.text import tokenize
from ted_policy.seq2seq.scoring.metrics import STRICT, GenerationScores, check_scoring, score

if TYPE_CHECKING:
    from ted_policy.seq2seq.generator import Generator


@dataclass(frozen=True)
class Questions:
    """A split's responses, each with what was said before it."""

    contexts: Sequence[Conversation]
    references: Sequence[str]  # words joined by spaces
    dialogue_ids: Sequence[int]
    entities: frozenset[str]

    @classmethod
    def of(cls, dataset: Dataset, split: str) -> Questions:
        dialogues = dataset.split(split)
        places = [(n, turn) for n, said in enumerate(dialogues) for turn in responses(said)]
        return cls(
            [dialogues[n][:turn] for n, turn in places],
            [" ".join(tokenize(dialogues[n][turn].text)) for n, turn in places],
            [n for n, _ in places],
            dataset.entity_values,
        )

    def ask(self, generator: Generator, beam_size: int) -> list[str]:
        return [" ".join(reply.words) for reply in generator.respond_all(self.contexts, beam_size)]

    def score(self, answers: Sequence[str], scoring: str = STRICT) -> GenerationScores:
        return score(answers, self.references, self.dialogue_ids, self.entities, scoring)


def evaluate(
    generator: Generator,
    dataset: Dataset,
    split: str = TEST,
    beam_size: int = 1,
    scoring: str = STRICT,
) -> GenerationScores:
    check_scoring(scoring)
    questions = Questions.of(dataset, split)
    return questions.score(questions.ask(generator, beam_size), scoring)
