"""BLEU, accuracy per turn and per dialogue, and entity F1: strict, or as the authors scored."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Callable, Collection, Hashable, Sequence

from ted_policy.errors import InputError, import_extra
from ted_policy.seq2seq.data.text import EntityFinder, tokenize

STRICT, AUTHORS = SCORINGS = ("strict", "authors")

Words = Sequence[str]


@dataclass(frozen=True)
class GenerationScores:
    """Scores of responses, from 0 to 100. One is None if it needs unknown dialogues or entities."""

    bleu: float
    per_turn: float
    per_dialogue: float | None
    entity_f1: float | None
    turns: int
    scoring: str
    bleu_signature: str = ""  # sacreBLEU's. Its "tok:none" is because we split the words first.


@dataclass(frozen=True)
class ConditionedScores(GenerationScores):
    """A conditioned generator's scores. The inherited ones cover all replies, faulty ones too."""

    fallbacks: float = 0.0  # the share of replies that depart from their plan
    unseen_turns: int = 0  # those whose plan has a value that training never saw
    unseen_entity_f1: float | None = None


def score(
    hypotheses: Sequence[str],
    references: Sequence[str],
    dialogue_ids: Sequence[Hashable] | None = None,
    entities: Collection[str] = (),
    scoring: str = STRICT,
) -> GenerationScores:
    """Score generated responses against the true ones. Case never counts."""
    check_scoring(scoring)
    for name, given in {"hypotheses": hypotheses, "dialogue ids": dialogue_ids}.items():
        if given is not None and len(given) != len(references):
            raise InputError(f"There are {len(given)} {name} for {len(references)} references.")
    if not references:
        raise InputError("There are no responses to score.")

    strict = scoring == STRICT
    split: Callable[[str], Words] = tokenize if strict else lambda text: text.lower().split()
    said, true = [split(text) for text in hypotheses], [split(text) for text in references]
    right = [a == b if strict else _one_starts_the_other(a, b) for a, b in zip(said, true)]
    per_dialogue = None
    if dialogue_ids is not None:
        failed = {dialogue for dialogue, is_right in zip(dialogue_ids, right) if not is_right}
        per_dialogue = 100 * (1 - len(failed) / len(set(dialogue_ids)))
    bleu, signature = _bleu(said, true)
    return GenerationScores(
        bleu=bleu,
        per_turn=100 * sum(right) / len(right),
        per_dialogue=per_dialogue,
        entity_f1=_entity_f1(said, true, entities, strict),
        turns=len(references),
        scoring=scoring,
        bleu_signature=signature,
    )


def check_scoring(scoring: str = STRICT) -> None:
    """Raise an error if `scoring` is unknown or sacrebleu is missing.

    Both are best found out before the responses are generated.
    """
    if scoring not in SCORINGS:
        raise InputError(f"There is no scoring '{scoring}'. Choose from: {', '.join(SCORINGS)}.")
    import_extra("sacrebleu", "seq2seq")


def _one_starts_the_other(first: Words, second: Words) -> bool:
    return all(a == b for a, b in zip(first, second))


def _bleu(said: Sequence[Words], true: Sequence[Words]) -> tuple[float, str]:
    sacrebleu = import_extra("sacrebleu", "seq2seq")
    metric = sacrebleu.BLEU(tokenize="none", smooth_method="none", force=True)
    lines = [[" ".join(words) for words in side] for side in (said, true)]
    return min(100.0, metric.corpus_score(lines[0], [lines[1]]).score), str(metric.get_signature())


def _entity_f1(
    said: Sequence[Words], true: Sequence[Words], entities: Collection[str], strict: bool
) -> float | None:
    """Return entity F1, micro-averaged over each response's set of values, or None without any."""
    finder, values = EntityFinder(entities), {value.lower() for value in entities if value}

    def find(words: Words) -> set[str]:
        text = " ".join(words)
        return set(finder.find(words)) if strict else {value for value in values if value in text}

    shared = stated = 0
    for found, wanted in zip(map(find, said), map(find, true)):
        if wanted or strict:
            shared += len(found & wanted)
            stated += len(found) + len(wanted)
    return 200 * shared / stated if stated else None
