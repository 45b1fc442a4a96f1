"""Text that Rasa's readers would change or choke on, and what stands in for it."""

from __future__ import annotations

import json
import re
from collections import Counter
from typing import Container, Sequence

from ted_policy.corpora.dialogue import Span

SILENCE = "<SILENCE>"
DEFAULT_ACTIONS = frozenset(
    {
        "...",
        "action_back",
        "action_deactivate_loop",
        "action_default_ask_affirmation",
        "action_default_ask_rephrase",
        "action_default_fallback",
        "action_extract_slots",
        "action_listen",
        "action_restart",
        "action_revert_fallback_events",
        "action_session_start",
        "action_two_stage_fallback",
        "action_unlikely_intent",
    }
)

_NO_CHARACTER = re.compile("[\ud800-\udfff\ufffe\uffff]")
_ANNOTATION_END = re.compile(r"\][(\[{]")
_WIDE_BRACKETS = str.maketrans("[]", "［］")


class Escaper:
    """Makes text safe for each place in a project, and counts every substitution."""

    def __init__(self, counts: Counter[str]) -> None:
        self._counts = counts

    def characters(self, text: str) -> str:
        safe = _NO_CHARACTER.sub("\ufffd", text)
        return self._counted(text, safe, "invalid Unicode replaced by U+FFFD")

    def user(self, text: str, spans: Sequence[Span] = ()) -> str:
        """Return the text made safe for a `user:` step or NLU example, with the spans annotated."""
        text = self.brackets(self.characters(text), near_annotation=bool(spans))
        if text.lstrip().startswith("/"):
            wide = text.replace("/", "／", 1)
            text = self._counted(text, wide, "leading slash in user text made full-width")
        text = annotate(text, [(s.start, s.end, {"entity": s.entity}) for s in spans])
        if text.strip():
            text = self._counted(text, text.strip(), "white space around user text removed")
        return self._audible(text)

    def brackets(self, text: str, near_annotation: bool) -> str:
        """Keep plain text from being read as an entity annotation, or as part of one."""
        opening = text.find("[")
        if opening < 0 or not (near_annotation or _ANNOTATION_END.search(text, opening)):
            return text
        wide = text.translate(_WIDE_BRACKETS)
        return self._counted(text, wide, "square brackets in user text made full-width")

    def bot(self, text: str, actions: Container[str] = DEFAULT_ACTIONS) -> str:
        """Return the text made safe for a `bot:` step, with a space added if it names an action.

        Rasa keeps these texts and the action names in one list.
        """
        text = self._audible(self.characters(text))
        spaced = f"{text} " if text in actions else text
        return self._counted(text, spaced, "space added to bot text that is an action's name")

    def _audible(self, text: str) -> str:
        audible = text if text.strip() else SILENCE
        return self._counted(text, audible, f"empty text replaced by {SILENCE}")

    def _counted(self, before: str, after: str, substitution: str) -> str:
        if before != after:
            self._counts[substitution] += 1
        return after


def annotate(text: str, entities: Sequence[tuple[int, int, dict[str, str]]]) -> str:
    """Mark each (start, end, attributes). Of two that overlap, the first is kept."""
    pieces, copied = [], 0
    for start, end, attributes in sorted(entities, key=lambda entity: entity[:2]):
        if copied <= start < end:
            if len(attributes) == 1 and re.fullmatch(r"[\w.-]+", attributes["entity"]):
                mark = f"({attributes['entity']})"
            else:
                inner = json.dumps(attributes, ensure_ascii=False)[1:-1]
                mark = "{" + inner.replace("}", "\\u007d") + "}"
            pieces += [text[copied:start], f"[{text[start:end]}]{mark}"]
            copied = end
    return "".join([*pieces, text[copied:]])


def response_template(text: str, slots: Sequence[Span] = ()) -> str:
    """Return a response template that says `text`, with a slot's placeholder for each span."""
    # Rasa's interpolation cannot mix escaped braces, or "0[", with placeholders.
    if "{" in text or "}" in text or "0[" in text:
        return text.replace("{", "{{").replace("}", "}}")
    limit = len(text)
    for span in sorted(slots, reverse=True):
        if span.end <= limit and span.entity.isidentifier():
            text, limit = f"{text[: span.start]}{{{span.entity}}}{text[span.end :]}", span.start
    return text
