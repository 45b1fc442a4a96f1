"""What the domain says about actions: which ones ask something, and which run the bot's code."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import Any, Iterable, Mapping

ASK_PREFIX = "utter_ask_"  # Rasa's own convention, by which a form finds its questions
SAFE_PREFIX = "action_ask_"  # the same for a custom action, which is taken only to ask
FORM_QUESTIONS = (ASK_PREFIX, SAFE_PREFIX)
_QUESTION_MARK = re.compile(r"\?(?![A-Za-z0-9_]+=)|[？¿؟]")  # not the one in a link
_PLACEHOLDER = re.compile(r"(?<!\{)\{([^\n{}\"]+)\}")
_RETRIEVED = re.compile(r"utter_\S+/\S+$")


def has_question(text: Any, buttons: Any = None) -> bool:
    return bool(buttons or _QUESTION_MARK.search(str(text or "")))


def _placeholders(variations: Iterable[Mapping[str, Any]]) -> list[str]:
    """Return the names in braces. A variation with a condition looks after its own slots."""
    texts = (str(v.get("text") or "") for v in variations if not v.get("condition"))
    return sorted({name for text in texts for name in _PLACEHOLDER.findall(text)})


@dataclass(frozen=True)
class ActionKinds:
    """What the domain says about each action.

    Any action that is not listed here, and is not named as a response, is a custom action.
    """

    # Whether each response asks something; None where its wording does not tell.
    asks: dict[str, bool | None] = field(default_factory=dict)
    forms: list[str] = field(default_factory=list)
    # What a slot holds before any action has set it, where that is not nothing.
    initial_slots: dict[str, list[float]] = field(default_factory=dict)
    shows: dict[str, list[str]] = field(default_factory=dict)  # the slots in each response's text
    required: dict[str, list[str]] = field(default_factory=dict)  # each form's slots
    discrete: list[str] = field(default_factory=list)  # the bool and categorical slots
    retrieval: list[str] = field(default_factory=list)  # actions that answer the latest message

    @classmethod
    def of(
        cls,
        responses: Mapping[str, Iterable[Mapping[str, Any]]],
        forms: Iterable[str],
        harmless: Iterable[str],
    ) -> ActionKinds:
        """Return the kinds of a domain's responses and forms.

        `harmless` are Rasa's own actions that change nothing outside the conversation.
        """
        asks = {
            name: any(has_question(v.get("text"), v.get("buttons")) for v in variations)
            for name, variations in sorted(responses.items())
        }
        # Texts without a single question among them are placeholders, and tell nothing.
        unknown = [*harmless, *(() if any(asks.values()) else asks)]
        named = dict.fromkeys((name for name in asks if name.startswith(ASK_PREFIX)), True)
        shows = {name: _placeholders(variations) for name, variations in sorted(responses.items())}
        retrieval = sorted({name.partition("/")[0] for name in asks if _RETRIEVED.match(name)})
        return cls(
            {**asks, **dict.fromkeys(unknown), **named},
            sorted(forms),
            shows={name: slots for name, slots in shows.items() if slots},
            retrieval=retrieval,
        )

    def is_custom(self, action: str) -> bool:
        return not (action in self.asks or action in self.forms or action.startswith("utter_"))

    def is_response(self, action: str) -> bool:
        """Return whether the action only sends a message. A `bot:` text is one."""
        return action.startswith("utter_") or (action in self.asks and action[:7] != "action_")
