"""The policies' settings in the experiments. A later change of defaults does not move them."""

from __future__ import annotations

from typing import Any

# The name in tables -> the class in `ted_policy`, and the settings of its encoder.
POLICIES: dict[str, tuple[str, dict[str, Any]]] = {
    "TED": ("TransformerPolicy", {"layers": 1, "heads": 4}),
    "LSTM": ("LSTMPolicy", {"units": 128}),
    "REDP": (
        "REDPPolicy",
        {"units": 64, "attention_units": 20, "shift_range": 5, "memory_span": 38},
    ),
}
QUICK_EPOCHS = 3

# Our networks with the paper's method, the same with our additions, and the papers' networks.
OURS, BEYOND_THE_PAPER, AS_PUBLISHED = "", " beyond", " as published"

_SHARED = {
    "width": 64,
    "calibrate": False,
    "linear_model": False,
    "entity_recognition": False,
    "ignore_stray_entities": False,
    "abstain": False,
    "prevent_loops": False,
    "min_confidence": 0,
}
# Dropout, step size and states a batch, chosen on held-out training stories.
# REDP steps through a dialogue, so a wider batch costs it little more.
_TUNED = {
    "stories": {"TED": (0.45, 0.003, 120), "LSTM": (0.2, 0.01, 320), "REDP": (0.1, 0.005, 320)},
    "corpus": {"TED": (0.35, 0.002, 320), "LSTM": (0.35, 0.005, 320), "REDP": (0.2, 0.005, 960)},
}
_FOR_PUBLISHED = {"TED": (0.4, 0.003, 320), "LSTM": (0.4, 0.003, 320), "REDP": (0.1, 0.01, 320)}
_WITH_VARIATIONS = (0.05, 0.005, 320)
_VARIATIONS = ["topics", "digressions", "slots", "entities"]


def settings_of(
    policy: str, data_kind: str, history: int, seed: int, method: str, quick: bool
) -> dict[str, Any]:
    """Return a policy's config.

    Going beyond the paper adds the recap and, for stories, variations.
    """
    beyond, published = method == BEYOND_THE_PAPER, method == AS_PUBLISHED
    is_varied = beyond and data_kind == "stories"
    tuned = _FOR_PUBLISHED if published else _TUNED[data_kind]
    dropout, step_size, batch = _WITH_VARIATIONS if is_varied else tuned[policy]
    return {
        **_SHARED,
        **POLICIES[policy][1],
        "as_published": published,
        # The authors' config for MultiWOZ does not balance its batches.
        "balance_actions": not (published and data_kind == "corpus"),
        "data_kind": data_kind,
        "dropout": dropout,
        "step_size": step_size,
        "states_per_batch": batch,
        "max_history": history,
        "max_epochs": QUICK_EPOCHS if quick else None,
        "random_seed": seed,
        "recap": beyond,
        "variations": _VARIATIONS if is_varied else [],
    }


POLICY = "default policy"  # the name of the runs for which nothing is pinned
