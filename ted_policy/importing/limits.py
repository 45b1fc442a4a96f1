"""Refusal of files that would take a YAML reader unbounded time or memory."""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import Iterable, Iterator

from rasa.shared.exceptions import RasaException
from ruamel.yaml import events as yaml_events

from ted_policy.errors import InputError

MAX_MEGABYTES = 200
MAX_DEPTH = 100
# What aliases may add to a file: one for each value, and one for each character of its text.
MAX_REPEATED = 5_000_000


class LimitError(InputError, RasaException):
    """Also one of Rasa's errors, so that `rasa train` shows it without a traceback."""


@dataclass
class _Extent:
    """How large and how deep a value is with its aliases written out."""

    size: int = 1
    height: int = 0
    is_complete: bool = True


def check_size(path: str) -> None:
    if os.path.getsize(path) > MAX_MEGABYTES * 1_000_000:
        raise LimitError(f"{path}: larger than {MAX_MEGABYTES} MB. Split the file.")


def too_deep(place: str) -> LimitError:
    return LimitError(f"{place}: nested more than {MAX_DEPTH} levels deep.")


def within_limits(events: Iterable[yaml_events.Event], path: str) -> Iterator[yaml_events.Event]:
    """Pass a parser's events on, and stop at the first that exceeds a limit."""
    anchors: dict[str, _Extent] = {}
    parents = [_Extent()]
    repeated = 0

    def place() -> str:
        return f"{path}, line {event.start_mark.line + 1}"

    for event in events:
        ended = None
        if isinstance(event, yaml_events.ScalarEvent):
            ended = _Extent(size=1 + len(event.value))
            if event.anchor:
                anchors[event.anchor] = ended
        elif isinstance(event, yaml_events.CollectionStartEvent):
            if len(parents) > MAX_DEPTH:
                raise too_deep(place())
            parents.append(_Extent(height=1, is_complete=False))
            if event.anchor:
                anchors[event.anchor] = parents[-1]
        elif isinstance(event, yaml_events.CollectionEndEvent):
            ended = parents.pop()
            ended.is_complete = True
        elif isinstance(event, yaml_events.AliasEvent):
            ended = anchors.get(event.anchor, _Extent())  # Rasa reports an undefined one
            repeated += ended.size
            if not ended.is_complete:
                raise LimitError(f"{place()}: the alias *{event.anchor} contains itself.")
            if len(parents) - 1 + ended.height > MAX_DEPTH:
                raise too_deep(place())
            if repeated > MAX_REPEATED:
                raise LimitError(
                    f"{place()}: aliases repeat more than {MAX_REPEATED:,} values and characters."
                )
        if ended is not None:
            parents[-1].size += ended.size
            parents[-1].height = max(parents[-1].height, ended.height + 1)
        yield event
