"""Features of user and bot texts, taken from the bot's NLU featurizers."""

from __future__ import annotations

from typing import Any, Sequence

import numpy as np
from scipy import sparse

from ted_policy.next_action.features.vocabulary import Bag

USER_TEXT = "text"
BOT_TEXT = "action_text"

# A text weighs about as much as an intent with its name's tokens.
TEXT_NORM = 2.0


class NluFeatures:
    """Reads Rasa's `precomputations`, keeping to the `featurizers` aliases if there are any."""

    def __init__(self, precomputations: Any, aliases: Sequence[str] = ()) -> None:
        self._precomputations = precomputations
        self._aliases = aliases

    @property
    def has_texts(self) -> bool:
        return self._precomputations is not None

    def of_text(self, attribute: str, text: str) -> Bag:
        """Return the text's features, with one vector for each featurizer.

        Each has the same length, so that none drowns the others.
        """
        vectors: dict[str, Any] = {}
        for features in self._lookup(attribute, text):
            source = f"{attribute}:{features.origin}:{features.is_sparse():d}"
            # A featurizer without a sentence vector, such as the lexical one, is summed.
            if features.type == "sentence" or source not in vectors:
                vectors[source] = features.features
        bag: Bag = {}
        for source, matrix in vectors.items():
            columns, values = _column_sums(matrix)
            scale = TEXT_NORM / max(float(np.linalg.norm(values)), 1e-9)
            bag.update((f"{source}:{c}", v * scale) for c, v in zip(columns, values.tolist()))
        return bag

    def tokens(self, text: str) -> list[Any]:
        try:
            return self._precomputations.lookup_message(text).get("text_tokens") or []
        except (AttributeError, ValueError):
            return []

    def of_tokens(self, text: str) -> list[Bag]:
        bags: list[Bag] = [{} for _ in self.tokens(text)]
        for features in self._lookup(USER_TEXT, text):
            if features.type == "sequence" and features.features.shape[0] == len(bags):
                cells = sparse.coo_matrix(features.features)
                norms = np.sqrt(np.bincount(cells.row, cells.data.astype(float) ** 2))
                for row, column, value in zip(cells.row, cells.col, cells.data):
                    if value:
                        bags[row][f"{features.origin}:{column}"] = float(value / norms[row])
        return bags

    def _lookup(self, attribute: str, text: str) -> list[Any]:
        if self._precomputations is None:
            return []
        try:
            found = self._precomputations.collect_features({attribute: text}, [attribute])
        except ValueError:  # at prediction it holds only the texts of this conversation
            return []
        return [f for f in found[attribute] if not self._aliases or f.origin in self._aliases]


def _column_sums(matrix: Any) -> tuple[list[int], np.ndarray]:
    if sparse.issparse(matrix):
        cells = matrix.tocoo()
        columns, positions = np.unique(cells.col, return_inverse=True)
        return columns.tolist(), np.bincount(positions, cells.data, len(columns))
    sums = np.atleast_2d(matrix).sum(0)
    columns = np.flatnonzero(sums)
    return columns.tolist(), sums[columns]


NO_NLU = NluFeatures(None)
