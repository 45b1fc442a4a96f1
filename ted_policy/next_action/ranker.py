"""A network together with its vocabulary and labels: histories in, similarities out."""

from __future__ import annotations

import threading
from typing import Any, Callable, Collection, Iterator, Mapping, Sequence, Tuple

import numpy as np
import tensorflow as tf

from ted_policy.features.batching import BagMatrix, Packer
from ted_policy.features.examples import Example, cut
from ted_policy.features.recap import recaps
from ted_policy.features.state_table import StateTable
from ted_policy.features.text import NluFeatures
from ted_policy.features.vocabulary import Columns, Vocabulary
from ted_policy.next_action.network import DialogueNetwork, Encoder
from ted_policy.next_action.scorer import Scorer
from ted_policy.next_action.settings import NetworkSettings
from ted_policy.next_action.training.scoring import score_examples
from ted_policy.nn.tracing import DEVICE
from ted_policy.stories.states import State

BuildEncoder = Callable[[np.random.Generator], Encoder]
Request = Tuple[Sequence[State], Sequence[int]]  # states, and the ascending places to decide

NO_NLU = NluFeatures(None)
MAX_KEPT_STATES = 4096


class BotTexts(Mapping[str, Columns]):
    """Features of the `bot:` texts. They are stored, as Rasa offers them in training only."""

    def __init__(self, texts: Sequence[str], bags: BagMatrix) -> None:
        self.bags = bags
        self._rows = {text: row for row, text in enumerate(texts)}

    def __getitem__(self, text: str) -> Columns:
        return self.bags[self._rows[text]]

    def __iter__(self) -> Iterator[str]:
        return iter(self._rows)

    def __len__(self) -> int:
        return len(self._rows)


class Ranker:
    def __init__(
        self,
        vocabulary: Vocabulary,
        labels: Sequence[str],
        label_bags: BagMatrix,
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
        self.temperature = 1.0
        self._per_thread = threading.local()
        rng = np.random.default_rng(settings.random_seed or 0)
        with tf.device(DEVICE):
            features = len(vocabulary.names)
            self.network = DialogueNetwork(
                rng, features, settings.width, build_encoder(rng), settings.recap
            )
            if weights is not None:
                self.network.set_weights(weights)
            self.scorer = Scorer(self.network, label_bags.select(np.arange(len(labels))))

    def new_table(self, nlu: NluFeatures) -> tuple[StateTable, Packer]:
        table = StateTable(self.vocabulary, self.bot_texts, nlu)
        return table, Packer(table, len(self.vocabulary.names))

    def _kept_table(self) -> tuple[StateTable, Packer]:
        """Live conversations repeat the same few states. Each thread keeps those it has seen."""
        kept = getattr(self._per_thread, "table", None)
        if kept is None or len(kept[0].parts) > MAX_KEPT_STATES:
            kept = self._per_thread.table = self.new_table(NO_NLU)
        return kept

    def dialogue(
        self, table: StateTable, states: Sequence[State], places: Sequence[int]
    ) -> Example:
        """The steps at `places`, not yet labelled."""
        return Example(
            table.rows(states),
            np.asarray(places, np.int32),
            table.rows(recaps(states, set(places), self.topics, self.history)),
            np.zeros(len(places), np.int32),
            np.ones(len(places), np.float32),
        )

    def cut(self, dialogue: Example) -> Iterator[Example]:
        return cut(dialogue, self.history, self.network.encoder.slides)

    def score(
        self, requests: Sequence[Request], nlu: NluFeatures = NO_NLU
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """For each place of each request, in order: calibrated scores [L], and the attention
        paid to each state of the history that ends there."""
        # Rasa offers the features of texts for one call only, so states with texts are not kept.
        table, pack = self.new_table(nlu) if nlu.has_texts else self._kept_table()
        examples = [p for request in requests for p in self.cut(self.dialogue(table, *request))]
        scored = score_examples(self.scorer, pack, examples)
        for example, (scores, attention) in zip(examples, scored):
            for place, step_scores, weights in zip(example.places, scores, attention):
                seen = weights[max(0, place + 1 - self.history) : place + 1]
                yield step_scores / self.temperature, seen

    def start_from(self, earlier: Ranker) -> None:
        """Takes over another ranker's weights. Features that are new keep their random start."""
        weights = earlier.network.get_weights()
        rows = dict(zip(earlier.vocabulary.names, weights["embeddings"]))
        fresh = zip(self.vocabulary.names, self.network.embeddings.numpy())
        weights["embeddings"] = np.stack([rows.get(name, row) for name, row in fresh])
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
            arrays.update({f"{name}/{part}": getattr(bags, part) for part in BagMatrix.PARTS})
        return document, arrays

    @classmethod
    def from_stored(
        cls,
        document: Mapping[str, Any],
        arrays: Mapping[str, np.ndarray],
        settings: NetworkSettings,
        build_encoder: BuildEncoder,
    ) -> Ranker:
        vocabulary = Vocabulary(**document["vocabulary"])
        label_bags, text_bags = (
            BagMatrix(len(vocabulary.names), *(arrays[f"{name}/{p}"] for p in BagMatrix.PARTS))
            for name in ("labels", "bot_texts")
        )
        weights = {n.partition("/")[2]: a for n, a in arrays.items() if n.startswith("network/")}
        bot_texts = BotTexts(document["bot_texts"], text_bags)
        ranker = cls(
            vocabulary,
            document["labels"],
            label_bags,
            bot_texts,
            document["topics"],
            settings,
            build_encoder,
            weights,
        )
        ranker.temperature = document["temperature"]
        return ranker
