"""The floor for any generator: repeat the response to the most similar training context."""

from __future__ import annotations

from typing import Sequence

from sklearn.feature_extraction.text import TfidfVectorizer

from ted_policy.seq2seq.data.dataset import Conversation
from ted_policy.seq2seq.data.text import tokenize
from ted_policy.seq2seq.scoring.evaluation import Questions

_RECENT_TURNS = 2
_CHUNK = 256  # contexts compared at a time, to bound memory


def nearest_responses(training: Questions, contexts: Sequence[Conversation]) -> list[str]:
    """Return the response to the training context nearest to each context, by TF-IDF cosine."""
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
