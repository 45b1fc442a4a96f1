"""Response generation: sequence-to-sequence models that write the system's next turn."""

from importlib import import_module
from typing import Any, List

# Resolved on first use, so that scoring and the command line start without TensorFlow.
_DEFINED_IN = {
    "Settings": "settings",
    "Utterance": "data.dataset",
    "Plan": "data.plans",
    "read_dataset": "data.reading",
    "train": "training.loop",
    "grid_search": "training.grid",
    "Generator": "generator",
    "evaluate": "scoring.evaluation",
    "score": "scoring.metrics",
}

__all__ = list(_DEFINED_IN)


def __getattr__(name: str) -> Any:
    if name not in _DEFINED_IN:
        raise AttributeError(f"{__name__} has no '{name}'. It offers: {', '.join(__all__)}.")
    return getattr(import_module(f"{__name__}.{_DEFINED_IN[name]}"), name)


def __dir__() -> List[str]:
    return __all__
