"""Conversations to learn from, whatever they were read from."""

from __future__ import annotations

import hashlib
import json
from dataclasses import dataclass, field, replace
from typing import Any, Iterator, Mapping, NamedTuple, Sequence, Union

from ted_policy.corpora.dialogue import SYSTEM, TRAIN, USER
from ted_policy.errors import InputError
from ted_policy.seq2seq.data.plans import PlannedResponse

DATABASE = "database"
SPEAKERS = (USER, SYSTEM, DATABASE)


class Utterance(NamedTuple):
    """One turn of a conversation, as text."""

    speaker: str  # "user", "system" or "database"
    text: str
    learn: bool = True  # False makes a system turn context only


Conversation = Sequence[Union[Utterance, PlannedResponse]]


@dataclass(frozen=True)
class Dataset:
    """The conversations of each split, and the entity values known in them."""

    splits: Mapping[str, Sequence[Conversation]]
    entity_values: frozenset[str] = frozenset()  # what entity F1 looks for
    # Those that training may know of: no value that only a test set's labels give.
    training_values: frozenset[str] = frozenset()
    origin: Mapping[str, Any] = field(default_factory=dict)  # the arguments of `read_dataset`
    # Of a bot, for a conditioned generator: the texts of its responses, by act.
    templates: Mapping[str, Sequence[str]] = field(default_factory=dict)

    @property
    def planned(self) -> list[PlannedResponse]:
        """The training responses that have a plan. With any, the generator is conditioned."""
        turns = (said[n] for said in self.splits.get(TRAIN, ()) for n in responses(said))
        return [turn for turn in turns if isinstance(turn, PlannedResponse)]

    def split(self, name: str) -> Sequence[Conversation]:
        if not self.splits.get(name):
            found = ", ".join(split for split, held in self.splits.items() if held) or "none"
            raise InputError(
                f"{self.origin.get('source', 'The dataset')}: no '{name}' dialogue has a response "
                f"to a user. Splits that have one: {found}."
            )
        return self.splits[name]

    def with_entities(self, values: Sequence[str]) -> Dataset:
        return replace(
            self,
            entity_values=self.entity_values.union(values),
            training_values=self.training_values.union(values),
        )

    def fingerprint(self) -> str:
        content = [dict(self.splits), sorted(self.entity_values), sorted(self.training_values)]
        return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:16]


def responses(conversation: Conversation) -> Iterator[int]:
    """Yield the positions of the turns to generate: the system's, once the user has spoken."""
    user_spoke = False
    for position, turn in enumerate(conversation):
        user_spoke = user_spoke or turn.speaker == USER
        if user_spoke and turn.speaker == SYSTEM and turn.learn and turn.text.strip():
            yield position
