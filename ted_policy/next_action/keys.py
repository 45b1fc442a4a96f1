"""The config keys with rules of their own: those of Rasa's policies, `repair` and `requires`."""

from __future__ import annotations

from typing import Any, Collection, Iterator, Mapping

from ted_policy.errors import nearest
from ted_policy.support.settings import NAME, Rule, list_of, whole

NUMBER = (int, float)

# Keys of Rasa's own policies are accepted, so that a config needs no other change. None has an
# effect, as they were tuned for another network. Each has the types or the words that it takes.
IGNORED: dict[str, tuple[Any, ...]] = {
    "epochs": (int,),
    "epoch_override": (int,),
    "finetuning_epoch_fraction": NUMBER,
    "learning_rate": NUMBER,
    "batch_size": (int, list),
    "batch_strategy": ("balanced", "sequence"),
    "use_gpu": (bool,),
    "run_eagerly": (bool,),
    "hidden_layers_sizes": (dict,),
    "concat_dimension": (dict, int),
    "dense_dimension": (dict, int),
    "encoding_dimension": (int,),
    "embedding_dimension": (int,),
    "transformer_size": (dict, int),
    "number_of_transformer_layers": (dict, int),
    "number_of_attention_heads": (int,),
    "use_key_relative_attention": (bool,),
    "use_value_relative_attention": (bool,),
    "max_relative_position": (int,),
    "unidirectional_encoder": (bool,),
    "connection_density": NUMBER,
    "loss_type": ("cross_entropy", "softmax", "margin"),
    "similarity_type": ("auto", "inner", "cosine"),
    "model_confidence": ("softmax", "auto"),
    "number_of_negative_examples": (int,),
    "scale_loss": (bool,),
    "constrain_similarities": (bool,),
    "maximum_positive_similarity": NUMBER,
    "maximum_negative_similarity": NUMBER,
    "use_maximum_negative_similarity": (bool,),
    "negative_margin_scale": NUMBER,
    "regularization_constant": NUMBER,
    "drop_rate": NUMBER,
    "drop_rate_dialogue": NUMBER,
    "drop_rate_attention": NUMBER,
    "drop_rate_label": NUMBER,
    "use_sparse_input_dropout": (bool,),
    "use_dense_input_dropout": (bool,),
    "use_masked_language_model": (bool,),
    "evaluate_on_number_of_examples": (int,),
    "evaluate_every_number_of_epochs": (int,),
    "checkpoint_model": (bool,),
    "tensorboard_log_directory": (str,),
    "tensorboard_log_level": ("epoch", "batch", "minibatch"),
    "BILOU_flag": (bool,),
}

NAMES = Rule(lambda v: bool(v) and list_of(NAME).accepts(v), "a list of one or more names")
SLOT_VALUES = Rule(
    lambda v: bool(v) and isinstance(v, dict) and all(map(NAME.accepts, v)),
    "one or more slots with their values, such as {logged_in: true}",
)
REPAIR_KEYS: Mapping[str, Mapping[str, Rule]] = {
    "cancel": {"intents": NAMES, "action": NAME},
    "repeat": {"intents": NAMES},
    "resume": {"action": NAME},
    "give_up": {"after": whole(1), "action": NAME},
}
REQUIREMENT_KEYS = {"slots": SLOT_VALUES, "for": NAMES, "otherwise": NAME}


def repair_faults(repair: Mapping[str, Any]) -> Iterator[str]:
    yield from _unknown_keys("repair", repair, REPAIR_KEYS)
    for name, rules in REPAIR_KEYS.items():
        if name in repair:
            yield from _faults(f"repair.{name}", repair[name], rules)


def requirement_faults(requirements: Collection[Any]) -> Iterator[str]:
    for number, requirement in enumerate(requirements):
        yield from _faults(f"requires[{number}]", requirement, REQUIREMENT_KEYS)


def _faults(place: str, given: Any, rules: Mapping[str, Rule]) -> Iterator[str]:
    if not isinstance(given, dict):
        yield f"'{place}' is {given!r}, but must have the keys {', '.join(rules)}."
        return
    unknown = list(_unknown_keys(place, given, rules))
    yield from unknown
    for key, rule in rules.items():
        if key in given and not rule.accepts(given[key]):
            yield f"'{place}.{key}' is {given[key]!r}, but must be {rule.wanted}."
        elif key not in given and not unknown:
            yield f"'{place}' lacks the key '{key}', which must be {rule.wanted}."


def _unknown_keys(place: str, given: Mapping[Any, Any], known: Collection[str]) -> Iterator[str]:
    for key in given:
        if key not in known:
            meant = nearest(str(key), known)
            yield f"'{place}' has the unknown key '{key}'. Did you mean '{meant}'?"
