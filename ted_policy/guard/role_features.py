"""Describes each intent by where the stories have it, so that its role can be told in any bot."""

from __future__ import annotations

import re
import zlib
from collections import Counter, defaultdict
from functools import lru_cache
from typing import Iterator, NamedTuple, Sequence

import numpy as np

from ted_policy.stories.actions import ActionKinds
from ted_policy.stories.states import DEACTIVATE, Story
from ted_policy.stories.turns import START, split_turns

NAME_COLUMNS = 2 + 3 * 3  # two scores of the intent's name, then three likenesses in three forms
BUCKETS = 1024  # into which the letter triples of a name are hashed


class Sighting(NamedTuple):
    """One turn of a story or a rule, with its neighbours."""

    prompt: str
    intent: str
    reply: tuple[str, ...]
    entities: tuple[str, ...]
    next_intent: str  # empty at the story's end
    in_form: bool
    is_second: bool  # it is the story's second turn
    in_rule: bool


_BLANK = Sighting(START, "", (), (), "", False, False, False)


def sightings(stories: Sequence[Story], rules: Sequence[Story]) -> Counter[Sighting]:
    return Counter([*_sightings(stories, False), *_sightings(rules, True)])


def _sightings(stories: Sequence[Story], in_rule: bool) -> Iterator[Sighting]:
    for story in stories:
        turns = split_turns(story.states)
        next_intents = [*(turn.intent for turn in turns[1:]), ""]
        for number, (turn, next_intent) in enumerate(zip(turns, next_intents)):
            own = turn.prompt or START, turn.intent, turn.reply, turn.entities, next_intent
            yield Sighting(*own, bool(story.states[turn.start].loop), number == 1, in_rule)


class RoleFeatures:
    """The features of a bot's intents, with one row of `matrix` for each of `intents`."""

    def __init__(self, seen: Counter[Sighting], kinds: ActionKinds) -> None:
        self._seen, self._kinds = seen, kinds
        self._intents_after: dict[str, set[str]] = defaultdict(set)
        self._intents_before: dict[tuple[str, ...], set[str]] = defaultdict(set)
        self._uses: Counter[str] = Counter()  # how often each action ends a turn,
        self._endings: Counter[str] = Counter()  # a story,
        self._greetings: Counter[str] = Counter()  # and a story's first turn
        by_intent: dict[str, list[Sighting]] = defaultdict(list)
        for sighting, count in sorted(seen.items()):
            last = "".join(sighting.reply[-1:])
            by_intent[sighting.intent].append(sighting)
            self._intents_after[sighting.prompt].add(sighting.intent)
            self._intents_before[sighting.reply[:1]].add(sighting.intent)
            self._uses[last] += count
            self._endings[last] += count * (not sighting.next_intent)
            self._greetings[sighting.prompt] += count * sighting.is_second
        self._openers = self._intents_after[START]
        self._long_stories = max(1, sum(self._greetings.values()))
        self._opening_after = {p: len(i & self._openers) for p, i in self._intents_after.items()}
        self.intents = sorted(by_intent)
        of_bot = [len(self._openers) / max(1, len(by_intent)), any(kinds.asks.values())]
        groups = [[_BLANK], *(by_intent[intent] for intent in self.intents)]
        rows = [[*self._row(own), *of_bot] for own in groups]
        self.matrix = np.array(rows, float)[1:]  # the blank gives a bot without intents its columns

    def _row(self, seen: Sequence[Sighting]) -> list[float]:
        each = np.array([self._describe(sighting) for sighting in seen], float)
        mean = np.average(each, 0, [max(1, self._seen[sighting]) for sighting in seen])
        prompts = {s.prompt for s in seen} - {START}
        prompted = {s.reply[:1] for s in seen if s.prompt}
        unprompted = {s.reply[:1] for s in seen if not s.prompt}
        pairs = {(s.prompt, s.reply[:1]) for s in seen}
        counts = [len(prompts), len(prompted), len(unprompted), len(prompted - unprompted)]
        shares = [
            len(prompted) / max(1, len(prompts)),
            len(pairs) / (len(prompts) + bool(unprompted)),
        ]
        return [*np.stack([each.min(0), mean, each.max(0)], 1).ravel(), *counts, *shares]

    def _describe(self, sighting: Sighting) -> list[float]:
        prompt, intent, reply, entities, next_intent, *flags = sighting
        asks, first, last = self._kinds.asks.get, "".join(reply[:1]), "".join(reply[-1:])
        siblings = len(self._intents_after[prompt]) - 1
        return [
            likeness(intent, first),
            likeness(intent, "_".join(reply)),
            likeness(intent, prompt),
            likeness("_".join(entities), prompt),
            prompt == START,
            asks(prompt) is True,
            asks(prompt) is False,
            self._endings[prompt] / max(1, self._uses[prompt]),
            siblings * bool(prompt),
            (self._opening_after[prompt] - (intent in self._openers)) / max(1, siblings),
            self._greetings[prompt] / self._long_stories,
            len(entities),
            *flags,
            not next_intent,
            next_intent in self._openers,
            next_intent == intent,
            next_intent in self._intents_after[prompt] and next_intent not in self._openers,
            last == prompt,
            asks(last) is True,
            last in self._kinds.forms,
            self._kinds.is_custom(first),
            DEACTIVATE in reply,
            len(reply),
            len(self._intents_before[reply[:1]]),
            len(self._intents_before[reply[:1]] - self._openers - {intent}),
        ]


def likeness(name: str, action: str) -> float:
    """Return the share of the letter triples in the name that the action's name has too."""
    own = letter_triples(name)
    return len(own & letter_triples(action.partition("_")[2])) / max(1, len(own))


def hashed_names(names: Sequence[str]) -> np.ndarray:
    """Return for each name a row of length one, with its letter triples hashed into columns."""
    rows = np.zeros((len(names), BUCKETS))
    for row, name in zip(rows, names):
        columns = [zlib.crc32(triple.encode()) % BUCKETS for triple in letter_triples(name)]
        row[columns] = max(1, len(columns)) ** -0.5
    return rows


@lru_cache(4096)
def letter_triples(name: str) -> frozenset[str]:
    words = [f" {word} " for word in re.findall(r"[^\W_]+", name.casefold())]
    return frozenset(map("".join, (t for word in words for t in zip(word, word[1:], word[2:]))))


def without_names(rows: np.ndarray) -> np.ndarray:
    """Return the classifiers' rows as they would be if every intent had a meaningless name."""
    return rows * (np.arange(rows.shape[1]) >= NAME_COLUMNS)
