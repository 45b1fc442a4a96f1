"""Finds entities in `user:` text: a linear tagger over a token, its neighbours and the prompt."""

from __future__ import annotations

import re
import warnings
from typing import Any, Mapping, NamedTuple, Sequence

import numpy as np

from ted_policy.next_action.features.text import NluFeatures
from ted_policy.next_action.features.vocabulary import Bag

OUTSIDE = ("", "", "", "")  # a tag is (B or I, entity, role, group)


class UserText(NamedTuple):
    """A `user:` text, the bot's action before it, and the entities marked in it."""

    text: str
    prompt: str
    entities: Sequence[Mapping[str, Any]] = ()


class EntityTagger:
    def __init__(self, names: Sequence[str], tags: Sequence[Sequence[str]], weights: np.ndarray):
        self.names, self.tags, self.weights = list(names), [tuple(tag) for tag in tags], weights
        self._rows = {name: row for row, name in enumerate(self.names)}

    @classmethod
    def fit(cls, messages: Sequence[UserText], nlu: NluFeatures) -> EntityTagger | None:
        """Return a tagger fitted on the messages, or None if no text has an entity marked in it."""
        if not any(message.entities for message in messages):
            return None
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.feature_extraction import DictVectorizer
        from sklearn.linear_model import LogisticRegression

        bags = [bag for message in messages for bag in _token_bags(message, nlu)]
        truth = [tag for message in messages for tag in _tags(message, nlu.tokens(message.text))]
        tags = sorted({OUTSIDE, *truth})
        if len(tags) == 1:
            return None
        numbers = {tag: number for number, tag in enumerate(tags)}
        vectorizer = DictVectorizer(dtype=np.float32)
        # A token with nothing known about it is outside, even if every token shown is inside.
        features = vectorizer.fit_transform([*bags, {"bias": 1.0}])
        model = LogisticRegression(C=10, fit_intercept=False, multi_class="multinomial")
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            model.fit(features, [numbers[tag] for tag in [*truth, OUTSIDE]])
        weights = model.coef_.T if len(tags) > 2 else np.hstack([-model.coef_.T, model.coef_.T])
        return cls(vectorizer.feature_names_, tags, weights.astype(np.float32))

    def extract(
        self, message: UserText, nlu: NluFeatures, split_at_comma: Mapping[str, bool] | bool
    ) -> list[dict[str, Any]]:
        entities: list[dict[str, Any]] = []
        previous: tuple[str, ...] = OUTSIDE
        for token, bag in zip(nlu.tokens(message.text), _token_bags(message, nlu)):
            known = [name for name in bag if name in self._rows]
            scores = (
                np.array([bag[n] for n in known]) @ self.weights[[self._rows[n] for n in known]]
            )
            tag = self.tags[int(scores.argmax())]
            edge, kind, role, group = tag
            if kind:
                goes_on = edge == "I" and tag[1:] == previous[1:]
                if goes_on and "," in message.text[entities[-1]["end"] : token.start]:
                    goes_on = not _splits(split_at_comma, kind)
                if not goes_on:
                    confidence = float(1 / np.exp(scores - scores.max()).sum())
                    details = {"role": role, "group": group, "confidence_entity": confidence}
                    entities.append({"entity": kind, "start": token.start})
                    entities[-1].update((key, value) for key, value in details.items() if value)
                value = message.text[entities[-1]["start"] : token.end]
                entities[-1].update(end=token.end, value=value)
            previous = tag
        return entities


def _splits(split_at_comma: Mapping[str, bool] | bool, kind: str) -> bool:
    return split_at_comma if isinstance(split_at_comma, bool) else split_at_comma.get(kind, True)


def _tags(message: UserText, tokens: Sequence[Any]) -> list[tuple[str, ...]]:
    tags: list[tuple[str, ...]] = [OUTSIDE] * len(tokens)
    for entity in message.entities:
        inside = [
            index
            for index, token in enumerate(tokens)
            if token.start < entity["end"] and token.end > entity["start"]
        ]
        kind = [entity.get(part) or "" for part in ("entity", "role", "group")]
        for index in inside:
            tags[index] = ("B" if index == inside[0] else "I", *kind)
    return tags


def _token_bags(message: UserText, nlu: NluFeatures) -> list[Bag]:
    written = [token.text for token in nlu.tokens(message.text)]
    words = ["<", "<", *(word.lower() for word in written), ">", ">"]
    bags = nlu.of_tokens(message.text)
    for index, (bag, word) in enumerate(zip(bags, written)):
        shape = "A" if word[:1].isupper() else re.sub(r"[^\W\d]+", "a", re.sub(r"\d+", "0", word))
        names = ["bias", f"prompt={message.prompt}", f"shape={shape}", f"end={word[-3:].lower()}"]
        names += [f"{offset}={words[index + 2 + offset]}" for offset in range(-2, 3)]
        bag.update(dict.fromkeys(names, 1.0))
    return bags
