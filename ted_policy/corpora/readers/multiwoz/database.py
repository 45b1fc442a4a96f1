"""The venues and trains that the wizards looked up."""

from __future__ import annotations

import re
from collections import Counter
from typing import Mapping

from ted_policy.corpora.dialogue import AVAILABLE, UNIQUE, status_of
from ted_policy.corpora.fields import expect
from ted_policy.corpora.readers.collecting import DONT_CARE
from ted_policy.corpora.source import File, Source
from ted_policy.errors import InputError

# The released taxi_db.json is no table, so it is never read.
_REQUIRED, _OPTIONAL = ("attraction", "hotel", "restaurant", "train"), ("hospital", "police")
_SYNONYMS = {"center": "centre", "free": "yes", "moderately": "moderate", "theater": "theatre"}
_TIME = re.compile(r"(\d{1,2}):?(\d\d)")


class Database:
    def __init__(self, tables: Mapping[str, list[dict[str, str]]]) -> None:
        self.tables = tables
        self._matches: dict[tuple[str, str, str], frozenset[int]] = {}

    @classmethod
    def read(cls, tree: Source, notes: Counter[str]) -> Database:
        tables = {}
        for domain in _REQUIRED + _OPTIONAL:
            file = tree.companion(rf"{domain}_db\.json")
            if file is None and domain in _REQUIRED:
                raise InputError(
                    f"{tree.name}: {domain}_db.json is missing, and the status slots need it. "
                    "If the databases are elsewhere, give their folder with --db."
                )
            try:
                if file:
                    tables[domain] = _table(file)
            except InputError:
                if domain in _REQUIRED:
                    raise
                notes[f"{domain}_db.json not used, as it is no JSON table"] += 1
        return cls(tables)

    def status(self, domain: str, constraints: Mapping[str, str]) -> str:
        """Return the status that says whether no, one or several rows meet the constraints."""
        if domain not in self.tables:  # a taxi always comes, once the ride is clear
            timed = "leaveAt" in constraints or "arriveBy" in constraints
            is_clear = timed and "departure" in constraints and "destination" in constraints
            return UNIQUE if is_clear else AVAILABLE
        wanted = {column: value for column, value in constraints.items() if value != DONT_CARE}
        if "name" in wanted:  # it overrides what the user asked for earlier
            wanted = {"name": wanted["name"]}
        matches = [self._rows_with(domain, column, value) for column, value in wanted.items()]
        if not matches:
            return status_of(len(self.tables[domain]))
        return status_of(len(frozenset.intersection(*matches)))

    def _rows_with(self, domain: str, column: str, value: str) -> frozenset[int]:
        key = (domain, column, value)
        if key not in self._matches:
            cells = [row.get(column, "") for row in self.tables[domain]]
            accepted = _accepted(column, value, set(cells))
            self._matches[key] = frozenset(i for i, cell in enumerate(cells) if cell in accepted)
        return self._matches[key]


def _accepted(column: str, value: str, cells: set[str]) -> set[str]:
    if column in ("leaveAt", "arriveBy"):
        limit = _minutes(value)
        if limit is None:  # "afternoon"
            return cells
        sign = 1 if column == "leaveAt" else -1
        return {cell for cell in cells if sign * ((_minutes(cell) or 0) - limit) >= 0}
    options = {_comparable(option) for option in re.split(r"[|<>]", value)} - {""}
    exact = {cell for cell in cells if _comparable(cell) in options}
    # Wizards shorten names: "gonville", "kings cross".
    return exact or {cell for cell in cells if any(part in _comparable(cell) for part in options)}


def _comparable(value: str) -> str:
    words = re.findall(r"[^\W_]+", value.lower())
    return "".join(_SYNONYMS.get(word, word) for word in words if word != "the")


def _minutes(value: str) -> int | None:
    match = _TIME.search(value)
    return 60 * int(match[1]) + int(match[2]) if match else None


def _table(file: File) -> list[dict[str, str]]:
    rows = expect(file.json(), list, file.name, "a database")
    cells = (expect(row, dict, file.name, "a row").items() for row in rows)
    return [{column: value for column, value in row if isinstance(value, str)} for row in cells]
