"""A network with its vocabulary and labels, which turns histories into scores."""

from __future__ import annotations

import threading
from functools import cached_property
from typing import Any, Callable, Collection, Iterator, Mapping, Sequence, Tuple

import numpy as np
import tensorflow as tf
from scipy.sparse import csr_matrix

from ted_policy.next_action.features.examples import Bags, Dialogues, Example, Packer, as_bags, cut
from ted_policy.next_action.features.state_table import StateTable, recaps
from ted_policy.next_action.features.text import NO_NLU, NluFeatures
from ted_policy.next_action.features.vocabulary import Columns, Vocabulary
from ted_policy.next_action.network import (
    DIALOGUES_SPEC,
    DialogueNetwork,
    Encoder,
    similarities,
)
from ted_policy.next_action.settings import NetworkSettings
from ted_policy.nn.buckets import group_by_length
from ted_policy.nn.tracing import DEVICE, Compiled
from ted_policy.stories.states import State, window

STATES_A_BATCH = 512

BuildEncoder = Callable[[np.random.Generator], Encoder]
Query = Tuple[Sequence[State], Sequence[int]]  # states, and the ascending positions to decide

MAX_KEPT_STATES = 4096
COSINE_TEMPERATURE = 0.1  # a softmax over bare cosines would be nearly flat
# A sparse matrix's arrays by their stored names, in the order of its constructor.
CSR_PARTS = {"values": "data", "columns": "indices", "starts": "indptr"}


class Scorer:
    """Runs a network over examples, in batches of bounded size."""

    def __init__(self, network: DialogueNetwork, labels: Bags) -> None:
        self._network = network
        self._labels = labels
        self._embedded = tf.Variable(network.embed_labels(labels), trainable=False)

    @cached_property
    def _score(self) -> Compiled:
        """The compiled scoring function.

        It is traced on first use: where the guard follows every story, training never scores.
        """
        network, embedded = self._network, self._embedded

        def score(dialogues: Dialogues) -> tuple[tf.Tensor, tf.Tensor]:
            encoded = network(dialogues)
            return similarities(encoded.dialogue, embedded), encoded.attention

        return Compiled(score, DIALOGUES_SPEC)

    @property
    def embeddings(self) -> np.ndarray:
        """The labels' embeddings, [L, D]."""
        return self._embedded.numpy()

    def refresh(self) -> None:
        """Embed the candidates again, after the weights have changed."""
        self._embedded.assign(self._network.embed_labels(self._labels))

    def __call__(
        self, examples: Sequence[Example], pack: Packer
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield for each example, in order, similarities [K, L] and attention [K, padded T]."""
        lengths = np.array([len(example.rows) for example in examples])
        for group in group_by_length(lengths, np.arange(len(examples)), STATES_A_BATCH):
            scores, attention = self._score(pack([examples[index] for index in group]))
            start = 0
            for index in group:
                end = start + len(examples[index].positions)
                yield scores[start:end], attention[start:end]
                start = end


class BotTexts(Mapping[str, Columns]):
    """Features of the `bot:` texts. They are stored, as Rasa offers them in training only."""

    def __init__(self, texts: Sequence[str], bags: csr_matrix) -> None:
        self.bags = bags
        self._rows = {text: row for row, text in enumerate(texts)}

    def __getitem__(self, text: str) -> Columns:
        row = self._rows[text]
        entries = slice(*self.bags.indptr[row : row + 2])
        return self.bags.indices[entries].tolist(), self.bags.data[entries].tolist()

    def __iter__(self) -> Iterator[str]:
        return iter(self._rows)

    def __len__(self) -> int:
        return len(self._rows)


class Predictor:
    """Scores every label for a history: the network, with its vocabulary and its labels."""

    def __init__(
        self,
        vocabulary: Vocabulary,
        labels: Sequence[str],
        label_bags: csr_matrix,
        bot_texts: BotTexts,
        topics: Collection[str],
        settings: NetworkSettings,
        build_encoder: BuildEncoder,
        weights: Mapping[str, np.ndarray] | None = None,
    ) -> None:
        self.vocabulary, self.label_bags, self.bot_texts = vocabulary, label_bags, bot_texts
        self.labels = list(labels)
        self.label_numbers = {label: number for number, label in enumerate(labels)}
        self.topics = frozenset(topics)
        self.history = settings.history
        self._per_thread = threading.local()
        rng = np.random.default_rng(settings.random_seed or 0)
        with tf.device(DEVICE):
            features = len(vocabulary.names)
            self.network = DialogueNetwork(
                rng, features, settings.width, build_encoder(rng), settings.recap
            )
            if weights is not None:
                self.network.set_weights(weights)
            self.scorer = Scorer(self.network, as_bags(label_bags))
        self.temperature = COSINE_TEMPERATURE if self.network.by_cosine else 1.0

    def new_packer(self, nlu: NluFeatures) -> Packer:
        return Packer(StateTable(self.vocabulary, self.bot_texts, nlu), len(self.vocabulary.names))

    def _kept_packer(self) -> Packer:
        """Return this thread's packer, which keeps the few states that conversations repeat."""
        kept = getattr(self._per_thread, "packer", None)
        if kept is None or len(kept.table.parts) > MAX_KEPT_STATES:
            kept = self._per_thread.packer = self.new_packer(NO_NLU)
        return kept

    def dialogue(
        self, table: StateTable, states: Sequence[State], positions: Sequence[int]
    ) -> Example:
        """Return an example with the steps at `positions`, not yet labelled."""
        return Example(
            table.rows(states),
            np.asarray(positions, np.int32),
            table.rows(recaps(states, set(positions), self.topics, self.history)),
            np.zeros(len(positions), np.int32),
            np.ones(len(positions), np.float32),
        )

    def cut(self, dialogue: Example) -> Iterator[Example]:
        return cut(dialogue, self.history, self.network.encoder.slides)

    def score(
        self, queries: Sequence[Query], nlu: NluFeatures = NO_NLU
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield calibrated scores [L] and attention for each position of each query, in order.

        The attention has a weight for each state of the history that ends there.
        """
        # Rasa offers the features of texts for one call only, so states with texts are not kept.
        pack = self.new_packer(nlu) if nlu.has_texts else self._kept_packer()
        examples = [p for query in queries for p in self.cut(self.dialogue(pack.table, *query))]
        scored = self.scorer(examples, pack)
        for example, (scores, attention) in zip(examples, scored):
            for position, step_scores, weights in zip(example.positions, scores, attention):
                seen = window(weights, position, self.history)
                yield step_scores / self.temperature, seen

    def start_from(self, earlier: Predictor) -> None:
        """Take over another predictor's weights. Features that are new keep their random start."""
        weights = earlier.network.get_weights()
        for key, table in self.network.tables().items():
            rows = dict(zip(earlier.vocabulary.names, weights[key]))
            fresh = zip(self.vocabulary.names, table.numpy())
            weights[key] = np.stack([rows.get(name, row) for name, row in fresh])
        self.network.set_weights(weights)

    def to_stored(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        document = {
            "vocabulary": self.vocabulary.to_json(),
            "labels": self.labels,
            "bot_texts": list(self.bot_texts),
            "topics": sorted(self.topics),
            "temperature": self.temperature,
        }
        arrays = {f"network/{name}": array for name, array in self.network.get_weights().items()}
        for name, bags in (("labels", self.label_bags), ("bot_texts", self.bot_texts.bags)):
            arrays.update({f"{name}/{part}": getattr(bags, a) for part, a in CSR_PARTS.items()})
        return document, arrays

    @classmethod
    def from_stored(
        cls,
        document: Mapping[str, Any],
        arrays: Mapping[str, np.ndarray],
        settings: NetworkSettings,
        build_encoder: BuildEncoder,
    ) -> Predictor:
        vocabulary = Vocabulary(**document["vocabulary"])
        label_bags, text_bags = (
            csr_matrix(
                tuple(arrays[f"{name}/{part}"] for part in CSR_PARTS),
                (len(document[name]), len(vocabulary.names)),
            )
            for name in ("labels", "bot_texts")
        )
        weights = {n.partition("/")[2]: a for n, a in arrays.items() if n.startswith("network/")}
        bot_texts = BotTexts(document["bot_texts"], text_bags)
        predictor = cls(
            vocabulary,
            document["labels"],
            label_bags,
            bot_texts,
            document["topics"],
            settings,
            build_encoder,
            weights,
        )
        predictor.temperature = document["temperature"]
        return predictor
