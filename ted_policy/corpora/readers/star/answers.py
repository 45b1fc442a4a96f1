"""What STAR's databases answered, as two slots."""

from __future__ import annotations

import re
from typing import Any, Iterable, Mapping

from ted_policy.corpora.dialogue import Dialogue, OperatorTurn, SlotChanges

RESULT_SLOT, MESSAGE_SLOT = "database_result", "database_message"
FOUND, NOTHING = "found", "nothing"

_MESSAGE_KEY = re.compile(r"Message|Confirmation|\w*Status")
_SENTENCE_END = re.compile(r"[.!](?:\s|$)")


def answer_slots(item: Mapping[str, Any]) -> SlotChanges:
    """Return the message and result slots for a database's `item`, which is empty for no match.

    Both slots are always set, so that no older answer lingers.
    """
    texts = (v for key, v in item.items() if _MESSAGE_KEY.fullmatch(key) and isinstance(v, str))
    # Later sentences hold details, such as the papers to bring to a viewing.
    message = _SENTENCE_END.split(next(texts, ""))[0].strip().lower()
    return (MESSAGE_SLOT, message or None), (RESULT_SLOT, FOUND if item else NOTHING)


def slot_values(dialogues: Iterable[Dialogue]) -> dict[str, tuple[str, ...]]:
    turns = (t for dialogue in dialogues for t in dialogue.turns if isinstance(t, OperatorTurn))
    answers = (answer for turn in turns for answer in turn.answers)
    messages = {dict(answer).get(MESSAGE_SLOT) for answer in answers}
    return {RESULT_SLOT: (FOUND, NOTHING), MESSAGE_SLOT: tuple(sorted(filter(None, messages)))}
