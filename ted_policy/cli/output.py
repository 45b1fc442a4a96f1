"""What all commands print in the same way."""

from __future__ import annotations

import argparse
import json
import unicodedata
from typing import TYPE_CHECKING, Any, Sequence, TypeVar

from ted_policy.support.files import short_path

if TYPE_CHECKING:
    from ted_policy.tools.results import StepResult

Row = TypeVar("Row")

_SHORT_LIST = 20
_INVISIBLE_TEXT = "\u00ad\u200b\u200c\u200d\u200e\u200f\u2060"  # hyphens, joiners and marks


def add_json_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON document instead")


def print_json(document: Any) -> None:
    print(json.dumps(document, indent=2))


def printable(line: str) -> str:
    """Escape what could steer a terminal or reorder its text, such as control characters.

    Spaces of every kind and the joiners of Persian and of emoji are ordinary text, and stay.
    """

    def is_safe(character: str) -> bool:
        is_space = unicodedata.category(character) == "Zs"
        return character.isprintable() or is_space or character in _INVISIBLE_TEXT

    return "".join(c if is_safe(c) else ascii(c)[1:-1] for c in line)


def add_all_flag(parser: argparse.ArgumentParser) -> None:
    help_text = f"print long lists in full, not only their first {_SHORT_LIST} rows"
    parser.add_argument("--all", action="store_true", help=help_text)


def shortened(rows: Sequence[Row], in_full: bool) -> tuple[Sequence[Row], str]:
    """Return the rows to print, and a line that counts those left out, if any are."""
    if in_full or len(rows) <= _SHORT_LIST:
        return rows, ""
    return rows[:_SHORT_LIST], f"\n... and {len(rows) - _SHORT_LIST} more (--all lists them)"


def out_of(part: int, whole: int) -> str:
    """Return a count and its share as text, such as "3/4 (75.0%)"."""
    return f"{part}/{whole} ({part / whole:.1%})" if whole else "-"


def choice(step: StepResult) -> str:
    """Describe the predicted action, with the policy that chose it and how surely."""
    if step.abstained:
        return f"{step.predicted} (abstained: {step.abstained})"
    if step.guard and not step.fell_back:
        return f"{step.predicted} ({step.policy}'s guard: {step.guard})"
    if step.fell_back and step.learned and step.learned.action != step.predicted:
        return f"{step.predicted} ({step.learned.action} had only {step.learned.confidence:.2f})"
    who = f" ({step.policy} {step.confidence:.2f})" if step.policy else ""
    return step.predicted + who


def place(story: str, source: str, number: int, step: StepResult) -> str:
    """Describe where a step is: its story, its file, its number and the message before it."""
    after = f", after {step.after}" if step.after else ""
    return f"'{story}' ({short_path(source)}), step {number}{after}"
