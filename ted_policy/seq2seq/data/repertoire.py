"""The wordings that a conditioned generator learned, and the check of a reply against its plan."""

from __future__ import annotations

from collections import Counter, defaultdict
from typing import Iterable, Mapping, Sequence

from ted_policy.seq2seq.data.plans import Plan, PlannedResponse, placeholder, placeholders
from ted_policy.seq2seq.data.text import FIELD, EntityFinder, tokenize_wording


class Repertoire:
    """For each act, its wordings, and those of them that are a bot's own templates."""

    def __init__(
        self, wordings: Mapping[str, Sequence[str]], templates: Mapping[str, Sequence[str]]
    ) -> None:
        self.wordings, self.templates = dict(wordings), dict(templates)
        self._pairs: dict[str, set[tuple[str, str, int]]] = {act: set() for act in wordings}
        self._written: dict[tuple[str, ...], str] = {}
        for act, known in wordings.items():
            for wording in known:
                words = tokenize_wording(wording)
                self._pairs[act].update(_pairs(words))
                self._written.setdefault((act, *words), wording)

    @classmethod
    def learn(
        cls, responses: Iterable[PlannedResponse], templates: Mapping[str, Sequence[str]]
    ) -> Repertoire:
        wordings: dict[str, dict[str, None]] = defaultdict(dict)
        for response in responses:
            for act in response.plan.acts:
                wordings[act][response.wording] = None
        return cls({act: list(known) for act, known in wordings.items()}, templates)

    def stated(self, act: str) -> set[str]:
        """Return the names of the values that some wording of `act` states."""
        return {name for wording in self.wordings.get(act, ()) for name in placeholders(wording)}

    def as_written(self, acts: Sequence[str], words: Sequence[str]) -> str | None:
        """Return the learned wording of just these words, with line breaks and markup, or None."""
        return next(filter(None, (self._written.get((act, *words)) for act in acts)), None)

    def faults(self, wording: str, plan: Plan, entities: EntityFinder) -> list[str]:
        """Return the ways in which `wording` fails to say what `plan` asks for."""
        unknown = [act for act in plan.acts if act not in self.wordings]
        if unknown:
            return [f"was never taught {act}" for act in unknown]
        stated = placeholders(wording)
        invented = [placeholder(name) for name in stated if name not in plan.values]
        invented += self.fixed_values(wording, plan.acts, entities)
        # This catches another response's text, a dropped "not" and a stutter.
        strays = [
            " ".join(pair[:2]).strip()
            for pair in _pairs(tokenize_wording(wording))
            if not any(pair in self._pairs[act] for act in plan.acts)
        ]
        faults = [
            *(f"omits {placeholder(name)}" for name in plan.values if name not in stated),
            *(f"invents {value}" for value in invented),
            *(f"leaves its acts' wordings at '{pair}'" for pair in strays[:1]),
        ]
        return faults or (self._bad_splice(wording, plan) if self.templates else [])

    def _bad_splice(self, wording: str, plan: Plan) -> list[str]:
        """Return the faults of a wording that is spliced from learned ones needlessly or badly.

        A bot's author meant each wording as it is, down to its links and its markup.
        """
        known = [text for act in plan.acts for text in self.wordings[act]]
        if wording in known:
            return []
        if any(set(placeholders(text)) == plan.values.keys() for text in known):
            return ["is a splice, though a wording has just these values"]
        whole = {piece for text in known for piece in _pieces(text)}
        return [f"garbles '{piece}'" for piece in _pieces(wording) if piece not in whole]

    def fixed_values(self, wording: str, acts: Sequence[str], entities: EntityFinder) -> list[str]:
        """Return the values that `wording` spells out, though no template of its acts does."""
        templates = [text for act in acts for text in self.templates.get(act, ())]
        spelled, *allowed = (FIELD.sub(" _ ", text) for text in [wording, *templates])
        return entities.unsupported(spelled, allowed)


def _pieces(wording: str) -> list[str]:
    return [piece.rstrip(".,:;!?") for piece in wording.split()]


def _pairs(words: Sequence[str]) -> list[tuple[str, str, int]]:
    """Return each pair of neighbouring words, with how often that pair has come before."""
    counts = Counter(zip(["", *words], [*words, ""]))
    return [(*pair, earlier) for pair, count in counts.items() for earlier in range(count)]
