"""MultiWOZ 2.2, which has the layout of the Schema-Guided Dialogue corpus (Zang et al., 2020)."""

from __future__ import annotations

from typing import Any, Iterator

from ted_policy.corpora.fields import expect, field, identifier, list_field
from ted_policy.corpora.readers.multiwoz.annotations import (
    Act,
    Belief,
    Exchange,
    given_values,
    read_acts,
)
from ted_policy.errors import InputError

DIALOGUE_FILE = r"dialogues_\d+\.json"

_DOMAINS = ("attraction", "bus", "hospital", "hotel", "police", "restaurant", "taxi", "train")
_EARLIER_NAMES = {"arriveby": "arriveBy", "leaveat": "leaveAt"}  # as before release 2.2
_DETAIL = "book"  # hotel-bookday is the day of the booking


def read_frames(turns: list[Any], acts: dict[str, Any], place: str) -> list[Exchange]:
    """Return the turns of a MultiWOZ 2.2 dialogue as exchanges.

    `acts` is the dialogue's entry in dialog_acts.json, which counts the turns from 0.
    """
    exchanges = []
    state: dict[str, str] = {}
    bookings: dict[str, list[dict[str, Any]]] = {}
    venue = ""  # "hotel" or "restaurant", whichever the user last had in mind
    for index in range(0, len(turns) - 1, 2):
        asked, answered = f"{place}, turn {index + 1}", f"{place}, turn {index + 2}"
        user = _utterance(turns[index], "USER", asked)
        system = _utterance(turns[index + 1], "SYSTEM", answered)
        user_acts, system_acts = _acts(acts, index, asked), _acts(acts, index + 1, answered)
        before, state = state, {}
        for frame in list_field(turns[index], "frames", dict, asked):
            service = field(frame, "service", str, asked)
            noted = field(frame, "state", dict, asked, optional=True)
            for slot, wordings in field(noted, "slot_values", dict, asked, optional=True).items():
                # The list grows as people reword a value, which is no change of state.
                is_kept = before.get(slot) in expect(wordings, list, asked, f"the slot '{slot}'")
                state[slot] = before[slot] if is_kept else next(iter(wordings), "")
            if service in ("hotel", "restaurant") and noted.get("active_intent", "NONE") != "NONE":
                venue = service
        for domain, booking in _bookings(system_acts, venue):
            if booking not in bookings.get(domain, []):
                bookings[domain] = [*bookings.get(domain, []), booking]
        beliefs = {name: _belief(name, state, bookings.get(name, []), asked) for name in _DOMAINS}
        exchanges.append(Exchange(user, system, user_acts, system_acts, beliefs))
    return exchanges


def _utterance(turn: Any, speaker: str, where: str) -> str:
    if field(turn, "speaker", str, where) != speaker:
        raise InputError(f"{where}: the speaker should be {speaker}, as the two take turns.")
    return field(turn, "utterance", str, where).strip()


def _acts(acts: dict[str, Any], index: int, where: str) -> tuple[Act, ...]:
    return read_acts(field(acts, str(index), dict, where, optional=True).get("dialog_act"), where)


def _belief(
    domain: str, state: dict[str, str], bookings: list[dict[str, Any]], where: str
) -> Belief:
    constraints, details = {}, {}
    for name, value in state.items():
        owner, _, slot = name.partition("-")
        if identifier(owner) == domain and slot.startswith(_DETAIL):
            details[slot[len(_DETAIL) :]] = value
        elif identifier(owner) == domain:
            constraints[_EARLIER_NAMES.get(slot, slot)] = value
    return Belief(given_values(constraints, where), given_values(details, where), bookings)


def _bookings(acts: tuple[Act, ...], venue: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield (domain, booking) for each reference or taxi's phone number that the system gives.

    Release 2.2 records no bookings, so they are inferred from these acts.
    """
    for act in acts:
        for slot, value in act.values:
            is_booked = slot == "ref" and act.type in ("book", "offerbooked", "inform")
            if is_booked or (act.domain, act.type, slot) == ("taxi", "inform", "phone"):
                yield venue if act.domain == "booking" else act.domain, {slot: value}
