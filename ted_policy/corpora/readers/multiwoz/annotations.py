"""One dialogue's text, belief states and acts, checked and tidied."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Iterator, NamedTuple

from ted_policy.corpora.fields import expect, field, identifier, list_field, pair
from ted_policy.corpora.readers.collecting import DONT_CARE

_ABSENT = frozenset({"", "not mentioned", "none", "not men", "not"})
_DONT_CARE = frozenset({"dontcare", "donotcare", "doesnotcare", "doesntcare"})


class Act(NamedTuple):
    domain: str  # also "general" and "booking"
    type: str
    values: tuple[tuple[str, str], ...]


class Belief(NamedTuple):
    """What the wizard has noted about one domain."""

    constraints: dict[str, str]
    details: dict[str, str]  # of the booking
    bookings: list[dict[str, Any]]


@dataclass(frozen=True)
class Exchange:
    user: str
    system: str
    user_acts: tuple[Act, ...]
    system_acts: tuple[Act, ...]
    beliefs: dict[str, Belief]  # when the wizard answers

    def values(self) -> Iterator[tuple[str, str, str]]:
        """Yield every (domain, slot, value) annotated in the exchange's beliefs and acts."""
        for domain, belief in self.beliefs.items():
            for record in (belief.constraints, *belief.bookings):
                for slot, value in record.items():
                    if isinstance(value, str):
                        yield domain, slot, value
        for act in self.user_acts + self.system_acts:
            for slot, value in act.values:
                yield act.domain, slot, value


def read_exchanges(log: list[Any], separate_acts: dict[str, Any], place: str) -> list[Exchange]:
    """Return a dialogue's log as exchanges, each a user's turn and the system's answer.

    `separate_acts` is the dialogue's entry in dialogue_acts.json, which counts from 1.
    """
    exchanges = []
    for number, (user, system) in enumerate(zip(log[::2], log[1::2]), 1):
        asked, answered = f"{place}, turn {2 * number - 1}", f"{place}, turn {2 * number}"
        system_acts = system.get("dialog_act") or separate_acts.get(str(number))
        exchanges.append(
            Exchange(
                field(user, "text", str, asked).strip(),
                field(system, "text", str, answered).strip(),
                read_acts(user.get("dialog_act"), asked),
                read_acts(system_acts, answered),
                _beliefs(field(system, "metadata", dict, answered), answered),
            )
        )
    return exchanges


def read_acts(record: Any, where: str) -> tuple[Act, ...]:
    if record is None or isinstance(record, str):  # "No Annotation"
        return ()
    acts = []
    for name in sorted(expect(record, dict, where, "the dialogue acts")):
        domain, _, kind = name.lower().partition("-")
        pairs = [pair(item, where, f"'{name}'") for item in field(record, name, list, where)]
        values = tuple((slot.lower(), value.strip()) for slot, value in pairs)
        acts.append(Act(identifier(domain), identifier(kind), values))
    return tuple(acts)


def _beliefs(metadata: dict[str, Any], where: str) -> dict[str, Belief]:
    beliefs = {}
    for domain, record in metadata.items():
        book = field(record, "book", dict, where)
        beliefs[identifier(domain)] = Belief(
            given_values(field(record, "semi", dict, where), where),
            given_values({slot: value for slot, value in book.items() if slot != "booked"}, where),
            list_field(book, "booked", dict, where, optional=True),
        )
    return beliefs


def given_values(slots: dict[str, Any], where: str) -> dict[str, str]:
    given = {}
    for slot, raw in slots.items():
        if not raw:
            continue
        if isinstance(raw, list):  # its wordings, where release 2.2's script wrote this layout
            raw = raw[0]
        value = expect(raw, str, where, f"the slot '{slot}'").strip().lower()
        if value not in _ABSENT:
            indifferent = "".join(filter(str.isalpha, value)) in _DONT_CARE
            given[identifier(slot)] = DONT_CARE if indifferent else value
    return given
