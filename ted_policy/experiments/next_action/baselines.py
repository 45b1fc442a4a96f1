"""Simple predictors of the next action: the bar that the policies have to clear."""

from __future__ import annotations

from collections import Counter, defaultdict
from functools import partial
from itertools import takewhile
from typing import Any, Callable, Collection, Dict, Hashable, List, Mapping, Sequence, Tuple

import numpy as np
from sklearn.dummy import DummyClassifier
from sklearn.feature_extraction import DictVectorizer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import LinearSVC

from ted_policy.experiments.next_action.datasets import BagOfWords, scored_steps
from ted_policy.stories.conflicts import StoryStep
from ted_policy.stories.states import LISTEN, State, Story
from ted_policy.tools.results import Choice

History = Sequence[State]
Features = Dict[str, float]
Example = Tuple[History, str, int]  # with the right label, and the number of its story
Classifier = Callable[[Sequence[History]], List[Choice]]
Chooser = Callable[[Sequence[StoryStep]], List[Choice]]

RECENT_STATES = 3
STRENGTHS = (0.03, 0.1, 0.3, 1, 3, 10)  # of C, the inverse of the penalty
FOLDS = 5
ENOUGH_STEPS = 5000  # with so many, the first fold alone chooses C, among the smaller ones
TABLE_EVIDENCE = 3  # in a back-off table, a context seen less often defers to a shorter one
SAME_PROMPT = 0.35  # what the same previous action adds to the cosine of two messages


def recent_states(history: History) -> Features:
    features = {}
    for back, state in enumerate(reversed(history[-RECENT_STATES:])):
        names = [f"intent={state.intent}", f"listened={state.follows_message}"]
        names += [f"entity={entity}" for entity in state.entities]
        names += [f"slot={slot}" for slot in state.slots if not back]
        features.update({f"{back}:{name}": 1.0 for name in names})
        features.update(BagOfWords().of_text(f"{back}:user", state.text))
        features.update(BagOfWords().of_text(f"{back}:bot", state.action))
    return features


def _whole_turn(history: History) -> Features:
    """Return features of the recent states, the latest message, and the actions around it."""
    turn = list(takewhile(lambda state: not state.follows_message, reversed(history)))
    earlier = history[: len(history) - len(turn)] or [State()]
    message, last = earlier[-1], history[-1].action
    names = [f"last={last}", f"message={message.intent}", f"pair={last},{message.intent}"]
    names += [f"message entity={entity}" for entity in message.entities]
    names += [f"done={state.action}" for state in turn]
    names += [f"prompt={state.action}" for state in earlier[-2:-1]]
    names += [f"earlier={state.action}" for state in earlier]
    if not turn:
        names += [f"replying with={slot}" for slot in message.slots]
    return {**recent_states(history), **dict.fromkeys(names, 1.0)}


def _last_actions(history: History, with_earlier: bool) -> Features:
    """Return features of the last two actions, and of the slots if the last has just set them."""
    actions = [state.action for state in reversed(history) if state.action != LISTEN]
    names = [f"{back}={action}" for back, action in enumerate(actions[:2])]
    if not history[-1].follows_message:
        names += ["answered", *(f"slot={slot}" for slot in history[-1].slots)]
    if with_earlier:
        names += [f"earlier={action}" for action in actions]
    return dict.fromkeys(names, 1.0)


def _unanswered_text(history: History) -> str:
    return history[-1].text


def _each(read: Callable[[History], Any], vectorizer: Any) -> Any:
    return make_pipeline(FunctionTransformer(lambda items: list(map(read, items))), vectorizer)


def _fit(features: Any, classifier: Any, examples: Sequence[Example]) -> Classifier:
    histories, targets, _ = zip(*examples)
    model = classifier if len(set(targets)) > 1 else DummyClassifier()
    model.fit(features.fit_transform(histories), targets)

    def choose(tested: Sequence[History]) -> list[Choice]:
        rows = features.transform(tested)
        if hasattr(model, "predict_proba"):
            scores = model.predict_proba(rows)
        else:  # margins; with two labels, only the second one's
            scores = model.decision_function(rows)
            scores = np.stack([-scores, scores], 1) if scores.ndim == 1 else scores
        return [Choice(str(model.classes_[row.argmax()]), float(row.max())) for row in scores]

    return choose


def logistic_regression(examples: Sequence[Example]) -> Classifier:
    """Fit a regression for intents and named actions. C is chosen on held-out training stories."""
    _, targets, stories = zip(*examples)
    classifier = LogisticRegression(max_iter=1000, tol=0.1)
    if len(set(stories)) >= FOLDS:
        folds = list(GroupKFold(FOLDS).split(targets, groups=stories))
        is_large = len(examples) >= ENOUGH_STEPS
        strengths, folds = (STRENGTHS[:3], folds[:1]) if is_large else (STRENGTHS, folds)
        classifier = GridSearchCV(classifier, {"C": strengths}, cv=folds)
    return _fit(_each(_whole_turn, DictVectorizer()), classifier, examples)


def linear_svm(examples: Sequence[Example]) -> Classifier:
    """Fit an SVM for texts on both sides, where there are too many labels for a softmax."""
    classifier = LinearSVC(C=0.05, random_state=0)
    return _fit(_each(recent_states, DictVectorizer()), classifier, examples)


def text_regression(examples: Sequence[Example], with_earlier: bool = False) -> Classifier:
    """Fit a regression for messages in text and named actions."""
    features = make_union(
        _each(partial(_last_actions, with_earlier=with_earlier), DictVectorizer()),
        _each(_unanswered_text, TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)),
    )
    return _fit(features, LogisticRegression(C=10, max_iter=2000), examples)


def nearest_edge(examples: Sequence[Example]) -> Classifier:
    """Return a classifier that gives the most similar step's action, with that similarity.

    It is meant for a few written stories.
    """
    edges, targets, _ = zip(*examples)
    characters = TfidfVectorizer(analyzer="char", ngram_range=(2, 5), sublinear_tf=True)
    texts = _each(_unanswered_text, characters)
    known = texts.fit_transform(edges)

    def choose(tested: Sequence[History]) -> list[Choice]:
        scores = (texts.transform(tested) @ known.T).toarray()
        scores += [[_same_place(history, edge) for edge in edges] for history in tested]
        return [Choice(targets[row.argmax()], float(row.max())) for row in scores]

    return choose


def _same_place(history: History, edge: History) -> float:
    """Return what a like prompt, action or slots add to the similarity of two steps.

    A message is compared with messages, and a database's answer with answers.
    """
    own, other = history[-1], edge[-1]
    if own.follows_message != other.follows_message:
        return -1
    if own.follows_message:
        return SAME_PROMPT * (history[-2].action == edge[-2].action)
    shared = len(set(own.slots) & set(other.slots)) / max(len({*own.slots, *other.slots}), 1)
    return shared + SAME_PROMPT * (own.action == other.action)


def back_off_table(
    contexts: Callable[[History], list[Hashable]], examples: Sequence[Example]
) -> Classifier:
    """Return a classifier that takes the commonest label in the first of `contexts` seen enough."""
    seen: dict[Hashable, Counter[str]] = defaultdict(Counter)
    for history, target, _ in examples:
        for context in [*enumerate(contexts(history)), None]:
            seen[context][target] += 1

    def choose(history: History) -> Choice:
        counts = (seen[context] for context in enumerate(contexts(history)))
        enough = (count for count in counts if sum(count.values()) >= TABLE_EVIDENCE)
        return Choice(next(enough, seen[None]).most_common(1)[0][0], 1.0)

    return lambda histories: list(map(choose, histories))


def _recent_moves(history: History) -> list[Hashable]:
    moves = [(state.action, state.intent, state.entities) for state in history[-RECENT_STATES:]]
    recent = [tuple(moves[-length:]) for length in range(RECENT_STATES, 0, -1)]
    return [*recent, moves[-1][:2]]


BASELINES: dict[str, Callable[[Sequence[Example]], Classifier]] = {
    "back-off table": partial(back_off_table, _recent_moves),
    "commonest reply": partial(back_off_table, lambda history: [history[-1].follows_message]),
    "logistic regression": logistic_regression,
    "linear SVM": linear_svm,
    "TF-IDF regression": text_regression,
    "TF-IDF regression with earlier actions": partial(text_regression, with_earlier=True),
    "nearest edge": nearest_edge,
}


def fit_baseline(
    name: str, stories: Sequence[Story], labels: Mapping[str, str], unscored: Collection[str] = ()
) -> Chooser:
    """Fit one of the `BASELINES`. It learns the label of each bot text that has one."""

    def history(step: StoryStep) -> History:
        return step.story.states[: step.position + 1]

    examples = [
        (history(step), labels.get(step.action, step.action), number)
        for number, story in enumerate(stories)
        for step in scored_steps([story], unscored)
    ]
    classify = BASELINES[name](examples)
    return lambda steps: classify(list(map(history, steps)))
