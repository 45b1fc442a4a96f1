"""How a turn can go wrong, and the record of one that did."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Collection, Mapping, NamedTuple, Sequence

LISTEN, FALLBACK = "action_listen", "action_default_fallback"
APOLOGY = "utter_default"  # the fallback's words, without its undoing of the turn

RIGHT = "right"
WRONG_CUSTOM = "wrong custom"
WRONG_OTHER = "wrong other"
NEEDLESS_FALLBACK = "needless fallback"
OTHER_FALLBACK = "other fallback"
SILENCE = "silence"
FAULTS = (WRONG_CUSTOM, WRONG_OTHER, NEEDLESS_FALLBACK, OTHER_FALLBACK, SILENCE)


class Chosen(NamedTuple):
    """The action that won, with what the measured policy itself proposed."""

    action: str
    policy: str = ""
    confidence: float = 1.0
    proposed: str = ""
    abstained: Any = None


@dataclass(frozen=True)
class Judge:
    """Knows which intents and actions occur in training, rules included."""

    intents: Collection[str]
    actions: Collection[str]
    custom_actions: Collection[str]

    def knows(self, intent: str | None, actions: Sequence[str]) -> bool:
        """The intent is None where a form takes the message, so that no story needs it."""
        knows_intent = intent is None or intent in self.intents
        return knows_intent and all(action in self.actions for action in set(actions) - {LISTEN})

    def fault(self, intent: str | None, wanted: str, got: str) -> str:
        if got in (FALLBACK, APOLOGY):
            return NEEDLESS_FALLBACK if self.knows(intent, [wanted]) else OTHER_FALLBACK
        if got == LISTEN:
            return SILENCE
        return WRONG_CUSTOM if got in self.custom_actions else WRONG_OTHER


def failure(kind: str, title: str, history: Sequence[str], wanted: str, got: Chosen) -> dict:
    """`history` has a line for each turn, the last one up to the bad step."""
    return {
        "kind": kind,
        "title": title,
        "history": list(history),
        "wanted": wanted,
        **got._asdict(),
    }


def describe(failure: Mapping[str, Any], turns: int) -> str:
    history = failure["history"]
    shown = history if len(history) <= turns else ["...", *history[-turns:]]
    verdict = "wanted {wanted}, got {action} ({policy} {confidence:.2f})".format(**failure)
    if failure["proposed"]:
        verdict += f"; proposed {failure['proposed']}"
    if failure["abstained"]:
        verdict += f"; abstained: {failure['abstained']}"
    return "\n    ".join([f"{failure['title']}: {failure['kind']}", *shown, verdict])
