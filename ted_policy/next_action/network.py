"""The network of the Dialogue Transformers paper (Figure 1), around any dialogue encoder.

Shapes: B sequences, T states, D width, N steps to decide, L labels.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import tensorflow as tf

from ted_policy.next_action.features.examples import PARTS, Bags, Dialogues
from ted_policy.nn.layers import NO_DROPOUT, Dense, Dropout, Layer, random_variable

BAGS_SPEC = Bags(
    tf.TensorSpec([None, 2], tf.int64), tf.TensorSpec([None]), tf.TensorSpec([2], tf.int64)
)
DIALOGUES_SPEC = Dialogues(
    BAGS_SPEC,
    tf.TensorSpec([PARTS, None, None], tf.int32),
    tf.TensorSpec([None], tf.int32),
    tf.TensorSpec([None, PARTS], tf.int32),
)


class EmbeddedStates(NamedTuple):
    """The three parts of each state, each [B, T, D]. A part that a state lacks is exactly zero."""

    user: tf.Tensor
    action: tf.Tensor  # in the space of the candidates, with which it shares its embedding
    context: tf.Tensor

    def summed(self) -> tf.Tensor:
        return tf.add_n(list(self))


class Encoded(NamedTuple):
    dialogue: tf.Tensor  # [N, D]
    attention: tf.Tensor  # [N, T]: the weight of each state in each decision; zero if it has none
    copy_loss: tf.Tensor | float = 0.0  # [N]: what REDP adds to its margin loss


class Encoder(Layer):
    """Reads states in order. The three policies differ only in this."""

    # Whether it keeps to its history limit by itself, however long a sequence it is given.
    # If not, each step past the limit is given a window of its own.
    slides = False
    # If set, the width of its output, where labels are embedded by a table of their own.
    label_width: int | None = None
    # Whether labels are ranked by the cosine, and not by the dot product.
    by_cosine = False

    def __call__(self, embedded: EmbeddedStates, wanted: tf.Tensor, dropout: Dropout) -> Encoded:
        raise NotImplementedError


class RecapLayer(Layer):
    """Beyond the paper: corrects the encoder's output from the step's own state and its recap.

    An encoder can learn to find the topic and the open question, but not from a few stories.
    """

    def __init__(self, rng: np.random.Generator, width: int) -> None:
        super().__init__()
        self.expand = Dense(rng, (PARTS + 2) * width, 2 * width)
        self.contract = Dense(rng, 2 * width, width, gain=0.5)
        self.direct = Dense(rng, PARTS * width, width)

    def __call__(
        self, dialogue: tf.Tensor, state: tf.Tensor, recap: tf.Tensor, dropout: Dropout
    ) -> tf.Tensor:
        """[N, D], [N, D] and [N, PARTS * D] -> [N, D]."""
        # Embeddings are small beside the encoder's normalised output, hence the 2.
        hidden = tf.nn.relu(self.expand(tf.concat([dialogue, 2 * state, 2 * recap], 1)))
        return dialogue + self.contract(dropout(hidden)) + self.direct(recap)


class DialogueNetwork(Layer):
    """Embeds dialogues and labels in one space, where the dot product ranks the labels."""

    def __init__(
        self,
        rng: np.random.Generator,
        features: int,
        width: int,
        encoder: Encoder,
        recap: bool = False,
    ) -> None:
        super().__init__()
        self.embeddings = random_variable(rng, (features, width), width**-0.5)
        self.encoder, self.by_cosine = encoder, encoder.by_cosine
        self.label_embeddings = None
        if encoder.label_width:
            self.label_embeddings = random_variable(rng, (features, encoder.label_width), 0.1)
        self.recap = RecapLayer(rng, width) if recap else None

    def tables(self) -> dict[str, tf.Variable]:
        """Return the weights that have a row for each feature, by their stored names."""
        tables = {"embeddings": self.embeddings, "label_embeddings": self.label_embeddings}
        return {name: table for name, table in tables.items() if table is not None}

    def embed_labels(self, bags: Bags) -> tf.Tensor:
        own = self.label_embeddings
        embedded = _embed(bags, self.embeddings if own is None else own)
        return tf.math.l2_normalize(embedded, 1) if self.by_cosine else embedded

    def __call__(self, dialogues: Dialogues, dropout: Dropout = NO_DROPOUT) -> Encoded:
        bags, width = _embed(dialogues.bags, self.embeddings), self.embeddings.shape[1]
        embedded = EmbeddedStates(*tf.unstack(tf.gather(bags, dialogues.parts), PARTS))
        encoded = self.encoder(embedded, dialogues.wanted, dropout)
        if self.by_cosine:
            return encoded._replace(dialogue=tf.math.l2_normalize(encoded.dialogue, 1))
        if self.recap is None:
            return encoded
        states = tf.reshape(embedded.summed(), [-1, width])
        state = tf.gather(states, dialogues.wanted)
        recap = tf.reshape(tf.gather(bags, dialogues.recaps), [-1, PARTS * width])
        return Encoded(self.recap(encoded.dialogue, state, recap, dropout), encoded.attention)


def _embed(bags: Bags, table: tf.Variable) -> tf.Tensor:
    """Return the sum of each bag's feature embeddings, [rows, D]."""
    summed = tf.raw_ops.SparseTensorDenseMatMul(
        a_indices=bags.cells, a_values=bags.values, a_shape=bags.shape, b=table
    )
    return tf.ensure_shape(summed, [None, table.shape[1]])


def similarities(dialogue: tf.Tensor, labels: tf.Tensor) -> tf.Tensor:
    """S = h_dialogue . h_action: [N, D] and [L, D] -> [N, L]."""
    return tf.matmul(dialogue, labels, transpose_b=True)
