"""Reads files of test cases, and refuses with its line whatever cannot be checked."""

from __future__ import annotations

import re
from dataclasses import replace
from pathlib import Path
from typing import Any, Collection, Iterable, Iterator, Sequence

from ted_policy.errors import InputError, nearest
from ted_policy.rasa_io.bot_files import data_files
from ted_policy.rasa_io.config import parse_yaml
from ted_policy.rasa_io.lines import LineFinder
from ted_policy.support.files import read_text
from ted_policy.tools.stores.events import fault_of, is_of_unknown_kind
from ted_policy.tools.testing.cases import ANY_VALUE, Assertion, Case, CaseTurn

_TOP_KEY = re.compile(r"""^["']?(\w+)["']?\s*:""", re.M)
_SECTIONS = {"test_cases", "fixtures", "metadata", "stub_custom_actions"}
_SLOT_KEYS = {"slot_was_set": True, "slot_was_not_set": False}
_ACTION_KEYS = {"action_executed": True, "action_not_executed": False}
_RESPONSE_KEYS = {"bot_uttered": True, "bot_did_not_utter": False}
_USER_KEYS = ("user", "assertions", "assertion_order_enabled", "metadata")
_OF_RASA_PRO = ("flow_", "pattern_", "generative_")  # how the other assertions' names begin


def has_cases(path: Path) -> bool:
    return any("test_cases" in _TOP_KEY.findall(read_text(file)) for file in data_files(path))


def read_cases(paths: Iterable[Path]) -> list[Case]:
    """Return the cases in the files and under the folders. Files without any are passed over.

    A case may use the fixtures, the metadata and its own `case::action` stubs of any of them.
    """
    texts = {file: read_text(file) for path in paths for file in data_files(path)}
    files = [_File(file, text) for file, text in texts.items() if _is_for_cases(text)]
    cases = [case for file in files for case in file.cases(files)]
    names = {case.name for case in cases}
    for file in files:
        for key in file.stubs:
            name, is_scoped, _ = key.rpartition("::")
            if is_scoped and name not in names:
                raise file.fault(("stub_custom_actions", key), _unknown("test case", name, names))
    return cases


def _is_for_cases(text: str) -> bool:
    """Return whether a file has test cases, or nothing but what test cases use."""
    keys = set(_TOP_KEY.findall(text)) - {"version"}
    return "test_cases" in keys or (bool(keys) and keys <= _SECTIONS)


class _File:
    """One parsed file. A `path` leads through its keys and list positions to one value."""

    def __init__(self, file: Path, text: str) -> None:
        self._document = parse_yaml(text, str(file))
        self._lines = LineFinder(str(file), text)
        self._mapping((), (*sorted(_SECTIONS), "version"))
        self.named = {section: self._named(section) for section in ("fixtures", "metadata")}
        keys = self._mapping(("stub_custom_actions",))
        self.stubs = {str(key): self._stub(("stub_custom_actions", key)) for key in keys}

    def fault(self, path: tuple, cause: str) -> InputError:
        """Return an error that names the line of the value at `path`."""
        return InputError(f"{self._lines.place(*path)}: {cause}")

    def cases(self, files: Sequence[_File]) -> Iterator[Case]:
        for path in self._items(("test_cases",)):
            item = self._mapping(path, ("test_case", "steps", "fixtures", "metadata"))
            name = self._text((*path, "test_case"))
            slots: dict[str, Any] = {}
            for fixture in self._items((*path, "fixtures")):
                slots.update(self._find("fixtures", fixture, files))
            stubs = {key: stub for key, stub in self.stubs.items() if "::" not in key}
            for key, stub in (pair for file in (*files, self) for pair in file.stubs.items()):
                if key.rpartition("::")[0] == name:
                    stubs[key.rpartition("::")[2]] = stub
            turns = self._turns(path, files)
            if "metadata" in item:
                shared = self._find("metadata", (*path, "metadata"), files)
                turns = [replace(turn, metadata={**shared, **turn.metadata}) for turn in turns]
            yield Case(name, self._lines.place(*path), turns, slots, stubs)

    def _turns(self, case: tuple, files: Sequence[_File]) -> list[CaseTurn]:
        turns = [CaseTurn(self._lines.place(*case), None)]
        steps = self._items((*case, "steps"))
        if not steps:
            raise self.fault(case, "this test case has no steps.")
        for path in steps:
            if "user" not in self._mapping(path):
                turns[-1].steps += self._step(path)
                continue
            step = self._mapping(path, _USER_KEYS)
            turn = CaseTurn(
                self._lines.place(*path), self._text((*path, "user"), may_be_empty=True)
            )
            if "metadata" in step:
                turn.metadata = self._find("metadata", (*path, "metadata"), files)
            for assertion in self._items((*path, "assertions")):
                turn.assertions += self._assertions(assertion)
            turn.is_ordered = bool(step.get("assertion_order_enabled"))
            turns.append(turn)
        return turns

    def _step(self, path: tuple) -> Iterator[Assertion]:
        step = self._mapping(path, ("bot", "utter", *_SLOT_KEYS, *_USER_KEYS[:1]))
        place = self._lines.place(*path)
        if not step:
            raise self.fault(path, "this step is empty.")
        if "bot" in step:
            yield Assertion(place, "response", True, text=self._text((*path, "bot")))
        if "utter" in step:
            yield Assertion(place, "response", True, self._text((*path, "utter")))
        for key in step.keys() & _SLOT_KEYS:
            own = (*path, key)
            for item in self._items(own) if isinstance(step[key], list) else [own]:
                given = self._get(item)
                slots = given if isinstance(given, dict) else {self._text(item): ANY_VALUE}
                for name, value in slots.items():
                    yield Assertion(self._lines.place(*item), "slot", _SLOT_KEYS[key], name, value)

    def _assertions(self, path: tuple) -> Iterator[Assertion]:
        for key in self._mapping(path):
            if str(key).startswith(_OF_RASA_PRO):
                cause = "checks flows or generated text, which only Rasa Pro has. Remove it."
                raise self.fault(path, f"the assertion '{key}' {cause}")
        keys = self._mapping(path, (*_ACTION_KEYS, *_RESPONSE_KEYS, *_SLOT_KEYS))
        if not keys:
            raise self.fault(path, "this assertion is empty.")
        for key in keys:
            own, place = (*path, key), self._lines.place(*path, key)
            if key in _ACTION_KEYS:
                yield Assertion(place, "action", _ACTION_KEYS[key], self._text(own))
            elif key in _RESPONSE_KEYS:
                yield self._response(own, _RESPONSE_KEYS[key])
            elif not self._items(own):
                raise self.fault(own, f"'{key}' names no slot.")
            for item in self._items(own) if key in _SLOT_KEYS else ():
                value = self._mapping(item, ("name", "value")).get("value", ANY_VALUE)
                name = self._text((*item, "name"))
                yield Assertion(self._lines.place(*item), "slot", _SLOT_KEYS[key], name, value)

    def _response(self, path: tuple, is_wanted: bool) -> Assertion:
        given = self._mapping(path, ("utter_name", "text_matches", "buttons"))
        if not given:
            raise self.fault(path, f"'{path[-1]}' needs utter_name, text_matches or buttons.")
        name, pattern = (
            self._text((*path, key)) if key in given else None
            for key in ("utter_name", "text_matches")
        )
        try:
            re.compile(pattern or "")
        except re.error as error:
            cause = f"'text_matches' is no regular expression: {error}."
            raise self.fault((*path, "text_matches"), cause) from None
        items = self._items((*path, "buttons"))
        buttons = [self._mapping(item, ("title", "payload")) for item in items] or None
        place = self._lines.place(*path)
        return Assertion(place, "response", is_wanted, name or "", pattern=pattern, buttons=buttons)

    def _stub(self, path: tuple) -> dict[str, Any]:
        self._mapping(path, ("events", "responses"))
        stub = {key: self._items((*path, key)) for key in ("events", "responses")}
        for item in stub["events"]:
            event = self._mapping(item)
            if is_of_unknown_kind(event):
                raise self.fault(item, f"Rasa has no event '{event['event']}'.")
            if cause := fault_of(event):
                raise self.fault(item, f"this is no event: {cause}.")
        return {key: list(map(self._mapping, items)) for key, items in stub.items()}

    def _named(self, section: str) -> dict[str, dict[str, Any]]:
        """Return each fixture's slots, or each set of metadata, by its name."""
        named: dict[str, dict[str, Any]] = {}
        for item in self._items((section,)):
            for name, given in self._mapping(item).items():
                parts = self._items((*item, name)) if isinstance(given, list) else [(*item, name)]
                named[name] = {k: v for part in parts for k, v in self._mapping(part).items()}
        return named

    def _find(self, section: str, path: tuple, files: Sequence[_File]) -> dict[str, Any]:
        name = self._text(path)
        known = {k: v for file in (*files, self) for k, v in file.named[section].items()}
        if name not in known:
            raise self.fault(path, _unknown(f"entry under '{section}' named", name, known))
        return known[name]

    def _get(self, path: tuple) -> Any:
        value = self._document
        for part in path:
            value = value[part] if isinstance(value, list) else (value or {}).get(part)
        return value

    def _mapping(self, path: tuple, keys: Sequence[str] = ()) -> dict[Any, Any]:
        """Return the mapping at the path. If `keys` are given, it may have no others."""
        value = self._get(path)
        if not isinstance(value, (dict, type(None))):
            raise self.fault(path, "this must be a mapping of keys to values.")
        for key in value or () if keys else ():
            if key not in keys:
                raise self.fault((*path, key), _unknown("key", str(key), keys))
        return value or {}

    def _items(self, path: tuple) -> list[tuple]:
        """Return the path of each item in the list at `path`."""
        value = self._get(path)
        if not isinstance(value, (list, type(None))):
            raise self.fault(path, f"'{path[-1]}' must be a list.")
        return [(*path, number) for number in range(len(value or ()))]

    def _text(self, path: tuple, may_be_empty: bool = False) -> str:
        value = self._get(path)
        if isinstance(value, bool) or not isinstance(value, (str, int, float)):
            what = f"'{path[-1]}'" if isinstance(path[-1], str) else "this item"
            raise self.fault(path, f"{what} must be a text. Write one, in quotes.")
        if value == "" and not may_be_empty:
            raise self.fault(path, "this text is empty.")
        return str(value)


def _unknown(kind: str, name: str, known: Collection[str]) -> str:
    hint = f" Did you mean '{nearest(name, map(str, known))}'?" if known else ""
    return f"there is no {kind} '{name}'.{hint}"
