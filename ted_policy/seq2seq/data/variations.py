"""A Rasa response's variations as acts and plans, alike in training and in a running bot."""

from __future__ import annotations

from typing import Any, Mapping, Sequence

from rasa.core.nlg.generator import ResponseVariationFilter

from ted_policy.seq2seq.data.plans import placeholders

Variation = Mapping[str, Any]
Responses = Mapping[str, Sequence[Variation]]


def act_of(name: str, variation: Variation) -> str:
    """Return a variation's act: the response's name, with any conditions and channel appended.

    A variation under a condition, or for a channel, may say something that the others do not.
    """
    conditions = sorted(
        f"[{condition['name']}={condition['value']}]"
        for condition in variation.get("condition") or ()
    )
    channel = f"@{variation['channel']}" if variation.get("channel") else ""
    return "".join([name, *conditions, channel])


def text_of(variation: Variation) -> str:
    return str(variation.get("text") or "")


def templates_by_act(responses: Responses) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for name, variations in responses.items():
        for variation in variations:
            if text_of(variation).strip():
                found.setdefault(act_of(name, variation), []).append(text_of(variation))
    return found


def as_values(given: Mapping[str, Any]) -> dict[str, str]:
    """Return the slots or arguments that are set, as a template would write them."""
    return {name: str(value) for name, value in given.items() if value not in (None, "")}


def best_variations(
    responses: Responses,
    name: str,
    channel: str,
    slots: Mapping[str, Any],
    values: Mapping[str, str],
) -> list[Variation]:
    """Return the variations that lack the fewest values and, among those, state the most.

    Only the variations that Rasa would choose among are considered.
    """
    if name not in responses:
        return []
    allowed = ResponseVariationFilter(responses).responses_for_utter_action(name, channel, slots)

    def fit(variation: Variation) -> tuple[int, int]:
        names = set(placeholders(text_of(variation)))
        return -len(names - values.keys()), len(names)

    best = max(map(fit, allowed), default=None)
    return [variation for variation in allowed if fit(variation) == best]
