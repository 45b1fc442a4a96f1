"""Replacing the values in a text by placeholders such as `_hotel_name_`."""

from __future__ import annotations

import re
from typing import Iterable, Iterator, Sequence

from ted_policy.corpora.readers.multiwoz.database import Database

# Slots as the databases, the belief states and the acts name them.
_KIND_OF_SLOT = {
    slot: kind
    for kind, slots in {
        "{domain}_name": "name",
        "{domain}_type": "type",
        "address": "address addr",
        "area": "area",
        "car": "car",
        "department": "department",
        "food": "food",
        "phone": "phone",
        "place": "departure destination depart dest",
        "postcode": "postcode post",
        "pricerange": "pricerange price",
        "reference": "reference ref",
        "train_id": "trainid id",
        "weekday": "day",
    }.items()
    for slot in slots.split()
}
_COMMON_VALUES = {
    "weekday": "monday tuesday wednesday thursday friday saturday sunday",
    "area": "center",
    "pricerange": "moderately",
    "number": "two three four five six seven eight nine ten",  # "one" is mostly a pronoun
}
# "hotel" and "restaurant" name the topic more often than a type.
_ORDINARY_WORDS = frozenset(
    {"", "hotel", "hotels", "restaurant", "restaurants", "none", "dontcare", "yes", "no", "the"}
)
_TOKEN = re.compile(r"\d{1,2}:\d\d(?!\d)|\d+\.\d+|[^\W_]+")
_WITHIN_VALUE = re.compile(r" ?[-'’&,]? ?")
_SHAPE = re.compile(
    r"(?P<time>\d{1,2}:\d\d|\d{1,2}[ap]m)|(?P<phone>\d{10,11})|(?P<number>\d+(\.\d+)?)"
    r"|(?P<train_id>tr\d{4})|(?P<postcode>(cb|pe)\d{2,3}[a-z]{2})"
    r"|(?P<reference>(?=.*\d)[a-z\d]{8})"
)
_MAX_KEY_LENGTH = 100


class Lexicon:
    """Values by their letters and digits alone, so "King 's College" finds "kings college"."""

    def __init__(self, entries: Iterable[tuple[str, str]]) -> None:
        self.kinds: dict[str, str] = {}
        for kind, value in entries:
            key = "".join(_TOKEN.findall(value.lower()))
            if key not in _ORDINARY_WORDS and len(key) <= _MAX_KEY_LENGTH:
                self.kinds.setdefault(key, kind)
        self.prefixes = {key[:end] for key in self.kinds for end in range(1, len(key) + 1)}

    @classmethod
    def of_database(cls, database: Database) -> Lexicon:
        common = [(kind, word) for kind, words in _COMMON_VALUES.items() for word in words.split()]
        return cls([*common, *_database_entries(database)])

    @classmethod
    def of_annotations(cls, values: Iterable[tuple[str, str, str]]) -> Lexicon:
        """Build a lexicon from a dialogue's (domain, slot, value), which hold its misspellings."""
        entries = ((kind_of(domain, slot), value) for domain, slot, value in values)
        return cls(
            (kind, value)
            for kind, value in entries
            # Annotators mark whole phrases as these, and small numbers as anything.
            if kind and kind not in ("area", "pricerange", "weekday") and len(value) > 2
        )


def kind_of(domain: str, slot: str) -> str:
    """Return the placeholder for a slot's values, or "" if they go by shape or stay as text."""
    if (domain, slot) == ("taxi", "type"):
        return "car"
    if (domain, slot) == ("train", "price") or (slot == "id" and domain != "train"):
        return ""
    return _KIND_OF_SLOT.get(slot.lower(), "").format(domain=domain)


def delexicalise(text: str, lexicons: Sequence[Lexicon]) -> str:
    """Replace the values in `text` by placeholders. The longest wins, then the earlier lexicon."""
    tokens = list(_TOKEN.finditer(text))
    pieces, copied, index = [], 0, 0
    while index < len(tokens):
        last, kind = _longest_value(text, tokens, index, lexicons)
        if not kind and not tokens[index][0].isalpha():
            shape = _SHAPE.fullmatch(tokens[index][0].lower())
            kind = (shape and shape.lastgroup) or ""
        if kind:
            pieces += [text[copied : tokens[index].start()], f"_{kind}_"]
            copied = tokens[last].end()
        index = last + 1
    return "".join([*pieces, text[copied:]])


def _longest_value(
    text: str, tokens: list[re.Match[str]], first: int, lexicons: Sequence[Lexicon]
) -> tuple[int, str]:
    best, key = (first, ""), ""
    for last in range(first, len(tokens)):
        start = tokens[last].start()
        if key and not _WITHIN_VALUE.fullmatch(text, tokens[last - 1].end(), start):
            break
        key += tokens[last][0].lower()
        open_lexicons = [lexicon for lexicon in lexicons if key in lexicon.prefixes]
        if not open_lexicons:
            break
        kinds = [lexicon.kinds[key] for lexicon in open_lexicons if key in lexicon.kinds]
        if kinds:
            best = (last, kinds[0])
    return best


def _database_entries(database: Database) -> Iterator[tuple[str, str]]:
    for domain, rows in database.tables.items():
        for column, value in dict.fromkeys(cell for row in rows for cell in row.items()):
            kind = kind_of(domain, column)
            if column == "name":
                # "ask" and "the place" are venues only where a dialogue's annotation says so.
                short = re.sub(r"^the ", "", value.lower())
                if " " in short:
                    yield from ((kind, value), (kind, short))
            elif kind and value != "free":
                yield kind, value
                if column == "type":
                    yield kind, f"{value}s"
