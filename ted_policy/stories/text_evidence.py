"""What the stories' texts show: how close a message is to them, and which replies never vary."""

from __future__ import annotations

import math
import re
from collections import defaultdict
from typing import Iterable, Mapping, Sequence

from ted_policy.stories.actions import ActionKinds
from ted_policy.stories.states import LISTEN, Story
from ted_policy.stories.turns import START, split_turns

# Cosines of character trigrams. Unlike a featurizer's vectors, they mean the same in every bot.
SAME = 0.9
NEAR = 0.7
RELATED = 0.4

SENTENCE_WORDS = 4
# Scripts that are written without spaces, with about how many characters make a word.
_UNSPACED = {
    re.compile("[\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff]"): 2,  # Chinese and Japanese
    re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]"): 4,  # Thai, Lao, Burmese and Khmer
}


def is_sentence(text: str) -> bool:
    """Return whether the text is long enough to mean the same after any prompt."""
    words = 0.0
    for script, length in _UNSPACED.items():
        text, characters = script.subn(" ", text)
        words += characters / length
    return words + sum(any(map(str.isalnum, word)) for word in text.split()) >= SENTENCE_WORDS


class TextEvidence:
    def __init__(self, texts_by_prompt: Mapping[str, Sequence[str]]) -> None:
        self.texts_by_prompt = texts_by_prompt
        self._trigrams: dict[str, list[frozenset[str]]] = {}

    @classmethod
    def of(cls, stories: Iterable[Story]) -> TextEvidence:
        texts = defaultdict(set)
        for story in stories:
            for turn in split_turns(story.states):
                if story.states[turn.start].text:
                    texts[turn.prompt or START].add(story.states[turn.start].text)
        return cls({prompt: sorted(texts[prompt]) for prompt in sorted(texts)})

    def similarity(self, text: str, prompt: str | None) -> float:
        """Return the similarity to the nearest text after `prompt` or at a story's start.

        If `prompt` is None, all of the stories' texts count.
        """
        prompts = self.texts_by_prompt if prompt is None else (prompt, START)
        given = _trigrams(text)
        return max(
            (
                len(given & shown) / math.sqrt(len(given) * len(shown) or 1)
                for known in prompts
                for shown in self._after(known)
            ),
            default=0.0,
        )

    def _after(self, prompt: str) -> list[frozenset[str]]:
        if prompt in self.texts_by_prompt and prompt not in self._trigrams:
            self._trigrams[prompt] = [_trigrams(text) for text in self.texts_by_prompt[prompt]]
        return self._trigrams.get(prompt, [])


def _trigrams(text: str) -> frozenset[str]:
    words = [f" {word} " for word in re.findall(r"\w+", text.casefold()) or text.split()]
    return frozenset(word[i : i + 3] for word in words for i in range(len(word) - 2))


def sole_replies(stories: Sequence[Story], kinds: ActionKinds) -> dict[str, str]:
    """Return the questions whose answers all get one response, with that response."""
    replies: dict[str, set[str]] = {}
    for story in stories:
        for before, state, action in zip(story.states, story.states[1:], story.labels[1:]):
            if action and state.follows_message and kinds.asks.get(before.action):
                replies.setdefault(before.action, set()).add(action)
    sole = {question: min(actions) for question, actions in replies.items() if len(actions) == 1}
    return {question: a for question, a in sole.items() if a != LISTEN and not kinds.is_custom(a)}
