"""Simple next-action predictors, which show how high a bar a published figure is."""

from __future__ import annotations

from collections import Counter, defaultdict
from functools import partial
from typing import Any, Callable, Hashable, Iterator, Mapping, Sequence

from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from ted_policy.experiments.next_action.datasets import BagOfWords, scored_positions
from ted_policy.stories.states import State, Story

History = Sequence[State]
Predictor = Callable[[Sequence[Story]], Iterator[str]]  # a label for each scored position

TABLE_STATES = 3
TABLE_EVIDENCE = 3  # a context seen less often defers to a shorter one
LINEAR_STATES = 3


def _histories(stories: Sequence[Story]) -> list[History]:
    return [
        story.states[: position + 1] for story in stories for position in scored_positions(story)
    ]


def _targets(stories: Sequence[Story], labels: Mapping[str, str]) -> list[str]:
    actions = (
        str(story.labels[position]) for story in stories for position in scored_positions(story)
    )
    return [labels.get(action, action) for action in actions]


def _table(
    contexts: Callable[[History], list[Hashable]],
    training: Sequence[Story],
    labels: Mapping[str, str],
) -> Predictor:
    """The commonest label in the first of a step's `contexts` that has been seen enough."""
    seen: dict[Hashable, Counter[str]] = defaultdict(Counter)
    for history, target in zip(_histories(training), _targets(training, labels)):
        for context in [*enumerate(contexts(history)), None]:
            seen[context][target] += 1

    def choose(history: History) -> str:
        counts = (seen[context] for context in enumerate(contexts(history)))
        enough = (count for count in counts if sum(count.values()) >= TABLE_EVIDENCE)
        return next(enough, seen[None]).most_common(1)[0][0]

    return lambda stories: map(choose, _histories(stories))


def _recent_states(history: History) -> list[Hashable]:
    moves = [(state.action, state.intent, state.entities) for state in history[-TABLE_STATES:]]
    recent = [tuple(moves[-length:]) for length in range(TABLE_STATES, 0, -1)]
    return [*recent, moves[-1][:2]]


def _features(history: History) -> dict[str, float]:
    features = {}
    for back, state in enumerate(reversed(history[-LINEAR_STATES:])):
        names = [f"intent={state.intent}", f"listened={state.follows_message}"]
        names += [f"entity={entity}" for entity in state.entities]
        names += [f"slot={slot}" for slot in state.slots if not back]
        features.update({f"{back}:{name}": 1.0 for name in names})
        features.update(BagOfWords().of_text(f"{back}:user", state.text))
        features.update(BagOfWords().of_text(f"{back}:bot", state.action))
    return features


def _linear(
    classifier: Callable[[], Any], training: Sequence[Story], labels: Mapping[str, str]
) -> Predictor:
    model = make_pipeline(DictVectorizer(), classifier())
    model.fit(list(map(_features, _histories(training))), _targets(training, labels))
    return lambda stories: map(str, model.predict(list(map(_features, _histories(stories)))))


BASELINES: dict[str, Callable[[Sequence[Story], Mapping[str, str]], Predictor]] = {
    "back-off table": partial(_table, _recent_states),
    "logistic regression": partial(_linear, partial(LogisticRegression, max_iter=500)),
    "commonest reply": partial(_table, lambda history: [history[-1].follows_message]),
    "linear SVM": partial(_linear, partial(LinearSVC, C=0.05, random_state=0)),
}
