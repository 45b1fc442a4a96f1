"""The one form that every corpus is read into."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from typing import Iterable, Mapping, NamedTuple, Optional, Tuple

USER, SYSTEM = "user", "system"
TRAIN, DEV, TEST = "train", "dev", "test"
MODULAR, E2E = "modular", "e2e"  # stories of intents and named actions, or of texts
NOT_AVAILABLE, UNIQUE, AVAILABLE, BOOKED = "NA", "unique", "available", "booked"

SlotChanges = Tuple[Tuple[str, Optional[str]], ...]


class Span(NamedTuple):
    """A mention of an entity: `text[start:end]` states `value`, of the type `entity`."""

    start: int
    end: int
    entity: str
    value: str


@dataclass(frozen=True)
class Turn:
    """What one speaker says before the other answers."""

    speaker: str  # "user" or "system"
    text: str
    # MultiWOZ only: the text with values replaced by placeholders such as `_hotel_name_`.
    delexicalised: str | None = None
    spans: tuple[Span, ...] = ()
    # Sorted. The parts of a user's intent, or the system's actions. Empty if not annotated.
    acts: tuple[str, ...] = ()
    # The (type, value) pairs that a user's turn gives the policy.
    entities: tuple[tuple[str, str], ...] = ()
    # Changes to the dialogue state. Those of a user's turn follow it, and those of a system's turn
    # precede it. None clears a slot.
    slots: SlotChanges = ()
    # bAbI only: the database rows that arrived just before this turn.
    rows: tuple[str, ...] = ()
    # MultiWOZ and STAR: what the system did before it spoke, such as "book_hotel".
    calls: tuple[str, ...] = ()

    @property
    def label(self) -> str:
        """The acts as one name."""
        return join_label(self.acts)


@dataclass(frozen=True)
class OperatorTurn(Turn):
    """A turn of a human who plays the system, with the database's answer to each of its `calls`."""

    answers: tuple[SlotChanges, ...] = ()


@dataclass(frozen=True)
class Dialogue:
    """A conversation whose turns alternate between the speakers. Either may open or close it."""

    id: str
    split: str  # "train", "dev", "test", or a further test set such as "test_oov"
    turns: tuple[Turn, ...]


class Skipped(NamedTuple):
    """A dialogue of the source that is left out."""

    id: str
    split: str
    turns: int
    reason: str


@dataclass
class Corpus:
    """The dialogues that a reader found in a source, with their entity values and slots."""

    format: str
    source: str
    dialogues: list[Dialogue]
    modes: tuple[str, ...]  # those that the source can serve; the first is the default
    # Every value of the ontology, the database or the slot spans, in lower case.
    entity_values: frozenset[str] = frozenset()
    # The values of a slot that a policy tells apart. All its other values count as one.
    slot_values: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    # Slots that a database fills, not the user. End-to-end stories have no others.
    status_slots: frozenset[str] = frozenset()
    # Whether each act of a system turn is an action, or the turn's label is one action.
    action_per_act: bool = False
    skipped: list[Skipped] = field(default_factory=list)
    # What else the reader left out or changed, and how often.
    notes: Counter[str] = field(default_factory=Counter)

    def split(self, name: str) -> list[Dialogue]:
        return [dialogue for dialogue in self.dialogues if dialogue.split == name]


class OperatorCorpus(Corpus):
    """A corpus whose users wrote freely, and whose system picked named replies, kept as actions."""


def join_label(acts: Iterable[str]) -> str:
    """Join several acts into one label, in alphabetical order (Vlasov et al., section IV.B)."""
    return "_".join(sorted(acts))


def status_of(matches: int) -> str:
    """Return the value of a status slot after a database look-up that found `matches` rows."""
    return AVAILABLE if matches > 1 else UNIQUE if matches else NOT_AVAILABLE


def state_changes(before: Mapping[str, str], after: Mapping[str, str]) -> SlotChanges:
    names = sorted({*before, *after})
    return tuple((name, after.get(name)) for name in names if before.get(name) != after.get(name))
