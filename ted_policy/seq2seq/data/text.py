"""Turns text into the lower-case words that models and metrics see, and finds entities in them."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Dict, Iterable, Iterator, Mapping, Sequence

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # kana and Chinese characters: a word each
_MARKS = "\u0300-\u036f\u0483-\u0489\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0966-\u0e4e"
_LETTERS = rf"(?:[^\W{_UNSPACED}]|[{_MARKS}])+"
# Times, prices and addresses stay whole, so that each is copied as one word.
_WORD = re.compile(
    rf"\b[a-z]+(?=n['’]t\b)|n['’]t\b|['’](?:s|m|re|ve|ll|d)\b"
    rf"|{_LETTERS}(?:(?:[-:/@]|\.(?-i:(?![A-Z][a-z]))|(?<=\d),(?=\d{{3}}\b)){_LETTERS})*|\S",
    re.IGNORECASE,
)
# In a wording: an escaped brace, or a placeholder and its name.
FIELD = re.compile(r"\{\{|\}\}|\{([^\n{}]+)\}")
_FIELD_OR_WORD = re.compile(f"{FIELD.pattern}|{_WORD.pattern}", re.IGNORECASE)


def tokenize(text: str) -> list[str]:
    return [word for word, _ in written_words(text)]


def tokenize_wording(text: str) -> list[str]:
    """Split a wording into lower-case words. Each placeholder is one word, and keeps its case."""
    return [word for word, _ in written_words(text, wording=True)]


def written_words(text: str, wording: bool = False) -> Iterator[tuple[str, str]]:
    """Yield each word and how it is written: in its own case, after a space if there is one."""
    text = " " + unicodedata.normalize("NFC", text)
    for match in (_FIELD_OR_WORD if wording else _WORD).finditer(text):
        space = " " * text[match.start() - 1].isspace()
        word = match[0] if match.lastindex else match[0].lower().replace("’", "'")
        yield word, space + match[0]


@dataclass(frozen=True)
class Speller:
    """Gives words the capitals and spacing that they have in the training responses."""

    usual: Dict[str, str]  # word -> how it is written inside a sentence, unless " word"
    openers: Sequence[str]  # words with no space after them, such as "(" and "$"
    pairs: Dict[str, str]  # "previous word" -> how it is written there, where that is unusual

    @classmethod
    def learn(cls, texts: Iterable[str], wordings: bool = False) -> Speller:
        inside: dict[str, Counter[str]] = defaultdict(Counter)
        after: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        joins: Counter[str] = Counter()
        for text in texts:
            previous = ""
            for word, written in written_words(text, wordings):
                after[previous, word][written] += 1
                if _is_word(word) and not previous.isalnum():
                    joins[previous] += -1 if written[0] == " " else 1
                    written = " " + written.lstrip()
                if previous not in ("", ".", "?", "!") or not _is_word(word):
                    inside[word][written] += 1
                previous = word
        usual = {word: _commonest(ways) for word, ways in inside.items()}
        usual = {word: written for word, written in usual.items() if written != " " + word}
        general = cls(usual, sorted(word for word, joined in joins.items() if joined > 0), {})
        pairs = {
            f"{previous} {word}": _commonest(ways)
            for (previous, word), ways in after.items()
            if _commonest(ways) != general._write(previous, word, {})
        }
        return cls(usual, general.openers, pairs)

    def join(self, words: Sequence[str], new_words: Mapping[str, str]) -> str:
        """Join words into a text, with the capitals and spacing learned in training.

        `new_words` says how the conversation wrote the words that training never saw.
        """
        pairs = zip(["", *words], words)
        return "".join(self._write(previous, word, new_words) for previous, word in pairs).strip()

    def _write(self, previous: str, word: str, new_words: Mapping[str, str]) -> str:
        if f"{previous} {word}" in self.pairs:
            return self.pairs[f"{previous} {word}"]
        written = self.usual.get(word) or " " + new_words.get(word, word)
        return written.lstrip() if previous in self.openers else written


def _is_word(word: str) -> bool:
    return word[0].isalnum() or (word[0] == "{" and word[-1] == "}")


def _commonest(counts: Counter[str]) -> str:
    return counts.most_common(1)[0][0]


class EntityFinder:
    """Looks for a fixed set of entity values in text."""

    def __init__(self, values: Iterable[str]) -> None:
        self._by_first_word: dict[str, list[tuple[str, ...]]] = defaultdict(list)
        for words in sorted({tuple(tokenize(value)) for value in values}, key=len, reverse=True):
            if words:
                self._by_first_word[words[0]].append(words)

    def find(self, words: Sequence[str]) -> list[str]:
        """Return the entity values that occur in `words` as whole words.

        The longest value wins: "north american" holds no "north".
        """
        found, start = [], 0
        while start < len(words):
            candidates = self._by_first_word.get(words[start], ())
            match = next((c for c in candidates if tuple(words[start : start + len(c)]) == c), ())
            if match:
                found.append(" ".join(match))
            start += len(match) or 1
        return found

    def unsupported(self, text: str, evidence: Iterable[str]) -> list[str]:
        """Return the values and numbers that `text` states and no piece of `evidence` does."""
        words = tokenize(text)
        stated = self.find(words) + [word for word in words if any(map(str.isdigit, word))]
        known = "\n".join(f" {' '.join(tokenize(piece))} " for piece in evidence)
        return [value for value in dict.fromkeys(stated) if f" {value} " not in known]
