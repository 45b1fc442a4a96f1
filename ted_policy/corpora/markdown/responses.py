"""Old templates as responses that pass Rasa 3's stricter schema."""

from __future__ import annotations

from collections import Counter
from typing import Any

_KIND_OF_FIELD = {
    **dict.fromkeys(("text", "image", "channel", "button_type", "id"), str),
    **dict.fromkeys(("custom", "attachment"), dict),
    **dict.fromkeys(("buttons", "quick_replies", "elements"), list),
}


def converted_response(old: Any, notes: Counter[str]) -> list[dict[str, Any]]:
    variants = old if isinstance(old, list) else [old]
    return [_variant(variant, notes) for variant in variants if variant is not None]


def _variant(old: Any, notes: Counter[str]) -> dict[str, Any]:
    if not isinstance(old, dict):
        return {"text": _text(old)}
    variant: dict[str, Any] = {}
    misfits = {}
    for key, value in old.items():
        kind = _KIND_OF_FIELD.get(key)
        if value is None:
            continue
        if kind is str and (_is_placeholder(value) or not isinstance(value, (dict, list))):
            variant[key] = _text(value)
        elif kind is dict and isinstance(value, dict):
            variant[key] = value
        elif kind is list and isinstance(value, list) and all(isinstance(v, dict) for v in value):
            variant[key] = value if key == "elements" else list(map(_button, value))
        else:
            misfits[key] = value
    if misfits:
        notes["response fields that Rasa 3 refuses, moved under 'custom'"] += len(misfits)
        variant["custom"] = {**variant.get("custom", {}), **misfits}
    if "custom" not in variant:
        variant.setdefault("text", "")
    return variant


def _button(old: dict[str, Any]) -> dict[str, Any]:
    return {
        key: _text(value) if key in ("title", "payload") else value
        for key, value in old.items()
        if value is not None
    }


def _text(value: Any) -> str:
    return f"{{{next(iter(value))}}}" if _is_placeholder(value) else str(value)


def _is_placeholder(value: Any) -> bool:
    # Unquoted, "{name}" is a YAML mapping, though its author meant the slot.
    return isinstance(value, dict) and list(value.values()) == [None]
