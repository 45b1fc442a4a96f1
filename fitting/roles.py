"""Fits the classifiers of intents to the model-labelled roles in roles.yml."""

from __future__ import annotations

from dataclasses import replace
from functools import lru_cache
from random import Random
from typing import Iterator, NamedTuple, Sequence

import numpy as np
import yaml
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold

from fitting.boosting import fit_trees
from fitting.catalogue import HERE
from fitting.generating import GeneratedBot
from ted_policy.guard.role_features import RoleFeatures, hashed_names, sightings, without_names
from ted_policy.guard.trees import Trees
from ted_policy.stories.actions import ActionKinds
from ted_policy.stories.states import LISTEN, State, Story

GENERATED_WEIGHT = 0.3  # such bots are many, and all alike
VERSIONS = 24  # of each bot, as other builders might have written it
LEAST_BOTS = 4  # a letter triple counts only if so many bots have it, so that none is memorised
TREES = {
    "max_depth": 5,
    "max_iter": 120,
    "learning_rate": 0.08,
    "min_samples_leaf": 200,
    "l2_regularization": 30,
    "max_bins": 31,
}


class RoleRows(NamedTuple):
    intents: np.ndarray
    rows: np.ndarray
    is_request: np.ndarray
    is_leaving: np.ndarray
    weights: np.ndarray


@lru_cache(maxsize=None)
def roles_of(bot: str) -> dict[str, str]:
    """Return "answer", "refusal" or "leaving" by intent. Any other intent is a request."""
    if bot.startswith("generated-"):
        return GeneratedBot(int(bot.partition("-")[2])).roles
    labels = yaml.safe_load((HERE / "roles.yml").read_text("utf-8"))[bot]
    return {intent: role for role, intents in labels.items() for intent in intents}


def role_rows(
    bot: str, stories: Sequence[Story], rules: Sequence[Story], kinds: ActionKinds
) -> RoleRows:
    """Return a row for each intent in each version of the bot. The first is the bot as it is."""
    roles, random = roles_of(bot), Random(0)
    versions = [
        (stories, kinds),
        *(_version(stories, kinds, roles, random) for _ in range(VERSIONS)),
    ]
    described = [RoleFeatures(sightings(own, rules), known) for own, known in versions]
    intents = np.array([intent for features in described for intent in features.intents])
    labels = [roles.get(intent, "request") for intent in intents]
    return RoleRows(
        intents,
        np.vstack([features.matrix for features in described if features.intents]),
        np.isin(labels, ["request", "leaving"]),
        np.isin(labels, ["refusal", "leaving"]),
        np.full(
            len(intents),
            len(intents) ** -0.5 * (GENERATED_WEIGHT if bot.startswith("generated-") else 1),
        ),
    )


def _version(
    stories: Sequence[Story], kinds: ActionKinds, roles: dict[str, str], random: Random
) -> tuple[list[Story], ActionKinds]:
    """Return fewer stories, perhaps chained, behind a greeting, or with placeholders for texts."""
    count = round(len(stories) ** random.uniform(0.4, 1))
    chosen = random.sample(list(stories), min(count, len(stories), 100))
    if random.random() < 0.3:
        chosen = list(_chained(chosen, roles, random))
    if random.random() < 0.25:
        hello = State(), State(LISTEN, "greet"), State("utter_hello")
        greeting = Story(hello, (LISTEN, "utter_hello", LISTEN))
        chosen = [_joined(greeting, s) if _opens(s, roles) else s for s in chosen]
        kinds = replace(kinds, asks={**kinds.asks, "utter_hello": random.random() < 0.7})
    if random.random() < 0.1:
        kinds = replace(kinds, asks=dict.fromkeys(kinds.asks))
    return chosen, kinds


def _chained(stories: Sequence[Story], roles: dict[str, str], random: Random) -> Iterator[Story]:
    openers = [story for story in stories if _opens(story, roles)]
    for story in stories:
        for _ in range(random.randint(0, 3) if openers else 0):
            story = _joined(story, random.choice(openers))
        yield story


def _opens(story: Story, roles: dict[str, str]) -> bool:
    return any(state.intent and state.intent not in roles for state in story.states[1:2])


def _joined(first: Story, second: Story) -> Story:
    return Story((*first.states, *second.states[1:]), (*first.labels, *second.labels[1:]))


def fit_roles(bots: Sequence[RoleRows]) -> tuple[np.ndarray, Trees, Trees]:
    """Return the weights of names, and the classifiers of requests and of leaving.

    The trees learn from scores of names that were fitted on other bots, and also without names.
    """
    intents, rows, is_request, is_leaving, weights = map(np.concatenate, zip(*bots))
    groups = np.repeat(np.arange(len(bots)), [len(bot.intents) for bot in bots])
    scores = np.zeros((len(rows), 2))
    for fitted, scored in GroupKFold(5).split(rows, groups=groups):
        names, places = np.unique(intents[scored], return_inverse=True)
        of_names = _fit_names([bots[number] for number in np.unique(groups[fitted])])
        scores[scored] = (hashed_names(names) @ of_names)[places]
    named = np.hstack([scores, rows])
    is_hidden = np.random.default_rng(0).random(len(rows)) < 0.5
    named[is_hidden] = without_names(named[is_hidden])
    trees = [fit_trees(named, labels, weights, **TREES) for labels in (is_request, is_leaving)]
    return _fit_names(bots), *trees


def _fit_names(bots: Sequence[RoleRows]) -> np.ndarray:
    examples = [
        e for bot in bots for e in sorted({*zip(bot.intents, bot.is_request, bot.is_leaving)})
    ]
    names, *targets = zip(*examples)
    in_bots = sum(hashed_names(np.unique(bot.intents)).any(0) for bot in bots)
    rows = hashed_names(names) * (in_bots >= LEAST_BOTS)
    models = [LogisticRegression(C=3, max_iter=1000).fit(rows, labels) for labels in targets]
    return np.vstack([model.coef_ for model in models]).T.astype(np.float32)
