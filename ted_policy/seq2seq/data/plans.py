"""What a conditioned generator is told to say, and wordings with placeholders for its values.

A wording is written like a Rasa response: `{name}` stands for a value and `{{` for a brace. The
network reads and writes only placeholders (delexicalisation, Wen et al. 2015), so a value that
training never saw is no harder than any other.
"""

from __future__ import annotations

import re
from types import MappingProxyType
from typing import Iterable, Mapping, NamedTuple, Sequence

from ted_policy.corpora.dialogue import SYSTEM, Span
from ted_policy.seq2seq.data.text import FIELD

_NOTHING: Mapping[str, str] = MappingProxyType({})


class Plan(NamedTuple):
    """What the next response must say."""

    acts: Sequence[str]  # an action's name, or a turn's dialogue acts
    values: Mapping[str, str] = _NOTHING  # each must be stated
    slots: Mapping[str, str] = _NOTHING  # may sway the wording, and are not stated


class PlannedResponse(NamedTuple):
    """A system turn to learn from its plan. In a conversation it stands for an utterance."""

    plan: Plan
    wording: str
    speaker: str = SYSTEM
    learn: bool = True

    @property
    def text(self) -> str:
        return fill(self.wording, self.plan.values)


def placeholder(name: str) -> str:
    return f"{{{name}}}"


def placeholders(wording: str) -> list[str]:
    """Return the names of the values that `wording` states."""
    return list(dict.fromkeys(name for name in FIELD.findall(wording) if name))


def fill(wording: str, values: Mapping[str, str]) -> str:
    """Put `values` in the place of a wording's placeholders. One without a value stays as it is."""
    return FIELD.sub(
        lambda field: values.get(field[1], field[0]) if field[1] else field[0][0], wording
    )


def delexicalise(text: str, values: Mapping[str, str]) -> str:
    """Put placeholders where `text` has `values` as whole words. The longest value wins."""
    names = sorted((n for n in values if values[n].strip()), key=lambda n: -len(values[n]))
    if not names:
        return text
    anything = "|".join(f"({re.escape(values[name].strip())})" for name in names)
    # Neither the "7" of "7:50" nor a word inside a placeholder is a value.
    pattern = rf"{FIELD.pattern}|(?<!\w)(?<!\d[:.,])(?:{anything})(?!\w|[:.,]\d)"

    def replace(found: re.Match[str]) -> str:
        group = found.lastindex or 0  # the first is FIELD's
        return placeholder(names[group - 2]) if group > 1 else found[0]

    return re.sub(pattern, replace, text, flags=re.IGNORECASE)


def from_annotations(text: str, acts: Sequence[str], spans: Iterable[Span]) -> PlannedResponse:
    """Return a corpus's turn as a planned response, with a placeholder for each span.

    Further values of one type are named `time_2`, `time_3` and so on.
    """
    names: dict[tuple[str, str], str] = {}
    wording, done = "", 0
    for span in sorted(spans):
        if span.start >= done:
            count = 1 + sum(entity == span.entity for entity, _ in names)
            name = span.entity if count == 1 else f"{span.entity}_{count}"
            name = names.setdefault((span.entity, text[span.start : span.end]), name)
            wording += _escaped(text[done : span.start]) + placeholder(name)
            done = span.end
    values = {name: value for (_, value), name in names.items()}
    return PlannedResponse(Plan(acts, values, {}), wording + _escaped(text[done:]))


def _escaped(text: str) -> str:
    return text.replace("{", "{{").replace("}", "}}")
