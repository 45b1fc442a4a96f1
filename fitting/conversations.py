"""Labelled conversations: their text format, and the verdict on a reply. README.md has both."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any, Collection, Iterator, NamedTuple, Sequence

from benchmarks.harness import outcomes
from benchmarks.scripted.program import Turn

FALLBACK, ANYTHING = "FALLBACK", "*"


class Line(NamedTuple):
    """Something that the user or the HTTP API does, and the replies that are right."""

    message: str
    replies: Sequence[Sequence[str]] | None  # None if the reply is not judged
    effects: dict[str, list[dict[str, Any]]]  # from here on, what each custom action's calls do


class Conversation(NamedTuple):
    title: str
    lines: Sequence[Line]
    is_case: bool = False  # it came with the test data, and is none of ours


def read_conversations(file: Path) -> Iterator[Conversation]:
    for block in file.read_text("utf-8").strip().split("\n\n"):
        title, *rows = block.splitlines()
        lines, effects = [], {}
        for row in rows:
            if row.startswith("!"):
                action, _, text = row[1:].partition(" ")
                calls = json.loads(text)
                effects[action] = calls if isinstance(calls, list) else [calls]
            else:
                message, arrow, wanted = row.partition("=>")
                replies = [_plain(reply.split()) for reply in wanted.split("|")]
                lines.append(Line(message.strip(), replies if arrow else None, effects))
                effects = {}
        yield Conversation(title.lstrip("# "), lines, "cases" in file.parts)


def from_script(title: str, turns: Sequence[Turn]) -> Conversation:
    """Return a scripted bot's conversation, in which only the program's own reply is right."""
    lines = [
        Line(str(message), [[act.name for act in acts]], {act.name: [act.slots] for act in acts})
        for message, acts, _ in turns
    ]
    return Conversation(title, lines)


def judge(
    ran: Sequence[str],
    replies: Sequence[Sequence[str]],
    asked: Collection[str],
    custom: Collection[str],
) -> str:
    """Return the outcome of a turn. A question may come again after or for a fallback."""
    ran = _plain(ran)
    forms = [ran]
    if ran[-1:] and ran[-1] in asked:
        forms.append(ran[:-1] if ran[-2:-1] == [FALLBACK] else [FALLBACK] * (len(ran) == 1) or ran)
    for reply in map(list, replies):
        is_begun = reply[-1:] == [ANYTHING] and ran[: len(reply) - 1] == reply[:-1]
        if reply in forms or (is_begun and FALLBACK not in ran):
            return outcomes.RIGHT
    allowed = {action for reply in replies for action in reply}
    if set(ran).intersection(custom) - allowed and ANYTHING not in allowed:
        return outcomes.WRONG_CUSTOM
    if FALLBACK in ran:
        return outcomes.NEEDLESS_FALLBACK
    return outcomes.WRONG_OTHER if ran else outcomes.SILENCE


def _plain(actions: Sequence[str]) -> list[str]:
    return [FALLBACK if a in (outcomes.FALLBACK, outcomes.APOLOGY) else a for a in actions]
