"""Answering every turn of a split from its true context, and scoring the answers."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Sequence

from ted_policy.corpora.dialogue import TEST
from ted_policy.seq2seq.data.dataset import Conversation, Dataset, responses
from ted_policy.seq2seq.data.plans import Plan, PlannedResponse
from ted_policy.seq2seq.data.text import tokenize
from ted_policy.seq2seq.scoring.metrics import (
    STRICT,
    ConditionedScores,
    GenerationScores,
    check_scoring,
    score,
)

if TYPE_CHECKING:
    from ted_policy.seq2seq.generator import Generator, Reply

_RECENT_TURNS = 2
_CHUNK = 256  # contexts compared at a time, to bound memory


@dataclass(frozen=True)
class Questions:
    """A split's responses, each with what was said before it."""

    contexts: Sequence[Conversation]
    references: Sequence[str]  # words joined by spaces
    dialogue_ids: Sequence[int]
    entities: frozenset[str]
    plans: Sequence[Plan] = ()  # for a conditioned generator

    @classmethod
    def of(cls, dataset: Dataset, split: str) -> Questions:
        dialogues = dataset.split(split)
        places = [(n, turn) for n, said in enumerate(dialogues) for turn in responses(said)]
        turns = [dialogues[n][turn] for n, turn in places]
        return cls(
            [dialogues[n][:turn] for n, turn in places],
            [" ".join(tokenize(turn.text)) for turn in turns],
            [n for n, _ in places],
            dataset.entity_values,
            [turn.plan for turn in turns if isinstance(turn, PlannedResponse)],
        )

    def ask(self, generator: Generator, beam_size: int) -> list[Reply]:
        told = [[*said, plan] for said, plan in zip(self.contexts, self.plans)]
        return generator.respond_all(told or self.contexts, beam_size)

    def score(self, answers: Sequence[str], scoring: str = STRICT) -> GenerationScores:
        return score(answers, self.references, self.dialogue_ids, self.entities, scoring)

    def score_replies(
        self, replies: Sequence[Reply], generator: Generator, scoring: str = STRICT
    ) -> GenerationScores:
        answers = [" ".join(reply.words) for reply in replies]
        scores = self.score(answers, scoring)
        if not self.plans:
            return scores
        seen = set(generator.entity_values)
        unseen = [
            n
            for n, plan in enumerate(self.plans)
            if not seen.issuperset(value.lower() for value in plan.values.values())
        ]
        said, true = ([side[n] for n in unseen] for side in (answers, self.references))
        return ConditionedScores(
            **asdict(scores),
            fallbacks=100 * sum(bool(reply.faults) for reply in replies) / len(replies),
            unseen_turns=len(unseen),
            unseen_entity_f1=score(said, true, None, self.entities, scoring).entity_f1
            if unseen
            else None,
        )


def evaluate(
    generator: Generator,
    dataset: Dataset,
    split: str = TEST,
    beam_size: int = 1,
    scoring: str = STRICT,
) -> GenerationScores:
    check_scoring(scoring)
    questions = Questions.of(dataset, split)
    return questions.score_replies(questions.ask(generator, beam_size), generator, scoring)


def nearest_responses(training: Questions, contexts: Sequence[Conversation]) -> list[str]:
    """Return the response to the training context nearest to each context, by TF-IDF cosine."""
    from sklearn.feature_extraction.text import TfidfVectorizer  # slow to import

    vectorizer = TfidfVectorizer(analyzer=_features)
    known = vectorizer.fit_transform(training.contexts).T.tocsr()
    asked = vectorizer.transform(contexts)
    return [
        training.references[index]
        for start in range(0, len(contexts), _CHUNK)
        for index in (asked[start : start + _CHUNK] @ known).toarray().argmax(1)
    ]


def _features(context: Conversation) -> list[str]:
    """Return the words of the last turns, each tagged with how many turns ago it was said."""
    recent = enumerate(context[::-1][:_RECENT_TURNS])
    return [f"{age} {word}" for age, turn in recent for word in ["", *tokenize(turn.text)]]
