"""The policies' settings in the experiments. A later change of defaults does not move them."""

from __future__ import annotations

from typing import Any

# The name in tables -> the class in `ted_policy`, and the settings of its encoder.
POLICIES: dict[str, tuple[str, dict[str, Any]]] = {
    "TED": ("TransformerPolicy", {"layers": 1, "heads": 4}),
    "LSTM": ("LSTMPolicy", {"units": 64}),
    "REDP": (
        "REDPPolicy",
        {"units": 64, "attention_units": 20, "shift_range": 5, "memory_span": 38},
    ),
}
QUICK_EPOCHS = 3

_SHARED = {
    "width": 64,
    "step_size": 0.005,
    "states_per_batch": 320,
    "balance_actions": True,
    "calibrate": False,
    "entity_recognition": False,
    "ignore_stray_entities": False,
    "abstain": False,
    "prevent_loops": False,
    "min_confidence": 0,
}
_DROPOUT = {"stories": 0.1, "corpus": 0.2}
_VARIATIONS = ["topics", "digressions", "slots", "entities"]


def settings_of(
    policy: str, data_kind: str, history: int, seed: int, beyond: bool, quick: bool
) -> dict[str, Any]:
    """`beyond` adds what the paper's method lacks: the recap and, for stories, variations."""
    return {
        **_SHARED,
        **POLICIES[policy][1],
        "data_kind": data_kind,
        "dropout": _DROPOUT[data_kind],
        "max_history": history,
        "max_epochs": QUICK_EPOCHS if quick else None,
        "random_seed": seed,
        "recap": beyond,
        "variations": _VARIATIONS if beyond and data_kind == "stories" else [],
    }
