"""Keys of Rasa's own policies that are accepted, so that a config needs no other change.

None of them has an effect. They were tuned for another network and another kind of batch.
"""

from __future__ import annotations

from typing import Any

NUMBER = (int, float)

# Key -> the types, or the words, that Rasa's policy accepts for it.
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
