"""Refusal of YAML that would take a reader unbounded time or memory."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Iterable, Iterator

from ruamel.yaml import events as yaml_events

from ted_policy.errors import InputError

MAX_DEPTH = 100
MAX_REPEATED = 5_000_000  # values that aliases may add to a file
CHARACTERS_A_VALUE = 64  # a long text counts as many values

TOO_DEEP = f"nested more than {MAX_DEPTH} levels deep."


@dataclass
class _Extent:
    """How large and how deep a value is with its aliases written out."""

    size: int = 1
    height: int = 0
    is_complete: bool = True


def within_limits(
    events: Iterable[yaml_events.Event], path: str, error: type[InputError] = InputError
) -> Iterator[yaml_events.Event]:
    """Pass a parser's events on, and raise `error` at the first that exceeds a limit."""
    anchors: dict[str, _Extent] = {}
    parents = [_Extent()]
    repeated = 0

    def refusal(cause: str) -> InputError:
        return error(f"{path}, line {event.start_mark.line + 1}: {cause}")

    for event in events:
        ended = None
        if isinstance(event, yaml_events.ScalarEvent):
            ended = _Extent(size=1 + len(event.value) // CHARACTERS_A_VALUE)
            if event.anchor:
                anchors[event.anchor] = ended
        elif isinstance(event, yaml_events.CollectionStartEvent):
            if len(parents) > MAX_DEPTH:
                raise refusal(TOO_DEEP)
            parents.append(_Extent(height=1, is_complete=False))
            if event.anchor:
                anchors[event.anchor] = parents[-1]
        elif isinstance(event, yaml_events.CollectionEndEvent):
            ended = parents.pop()
            ended.is_complete = True
        elif isinstance(event, yaml_events.AliasEvent):
            ended = anchors.get(event.anchor, _Extent())  # the loader reports an undefined one
            repeated += ended.size
            if not ended.is_complete:
                raise refusal(f"the alias *{event.anchor} contains itself.")
            if len(parents) - 1 + ended.height > MAX_DEPTH:
                raise refusal(TOO_DEEP)
            if repeated > MAX_REPEATED:
                raise refusal(f"aliases repeat more than {MAX_REPEATED:,} values.")
        if ended is not None:
            parents[-1].size += ended.size
            parents[-1].height = max(parents[-1].height, ended.height + 1)
        yield event
