"""Intents, slots and action labels, derived from the wizard's annotations."""

from __future__ import annotations

from typing import Iterator

from ted_policy.corpora.dialogue import BOOKED, SYSTEM, USER, Turn, state_changes
from ted_policy.corpora.readers.collecting import DONT_CARE, locate
from ted_policy.corpora.readers.multiwoz.annotations import Act, Belief, Exchange
from ted_policy.corpora.readers.multiwoz.database import Database
from ted_policy.corpora.readers.multiwoz.delexicalising import Lexicon, delexicalise

STATUS_SUFFIX = "_status"
_NO_BELIEF = Belief({}, {}, [])
_BOOKED_BY_BOOKING_ACTS = ("hotel", "restaurant")  # trains and taxis have acts of their own
_CUES = {
    "hotel_stars": ("star",),
    "hotel_stay": ("night", "day"),
    **{
        f"{domain}_people": ("people", "person", "ticket", "guest", "seat")
        for domain in ("hotel", "restaurant", "train")
    },
}


def derive_turns(exchanges: list[Exchange], database: Database, lexicon: Lexicon) -> Iterator[Turn]:
    topics = _topics(exchanges)
    annotated = dict.fromkeys(
        (topic if domain == "booking" else domain, slot, value)
        for exchange, topic in zip(exchanges, topics)
        for domain, slot, value in exchange.values()
    )
    lexicons = [lexicon, Lexicon.of_annotations(annotated)]
    before: dict[str, Belief] = {}
    for number, (exchange, topic) in enumerate(zip(exchanges, topics), 1):
        after = exchange.beliefs
        changes = state_changes(_slots(before), _slots(after))
        entities = tuple((slot, value) for slot, value in changes if value is not None)
        spoken = [item for item in entities if item[1] not in ("yes", "no", DONT_CARE)]
        statuses = tuple(
            (domain + STATUS_SUFFIX, database.status(domain, belief.constraints))
            for domain, belief in sorted(after.items())
            if database.tables and belief.constraints != before.get(domain, _NO_BELIEF).constraints
        )
        yield Turn(
            USER,
            exchange.user,
            delexicalise(exchange.user, lexicons),
            spans=locate(exchange.user, spoken, _CUES),
            acts=("bye" if number == len(exchanges) and not entities else "inform",),
            entities=entities,
            slots=changes + statuses,
        )
        booked = _newly_booked(before, after)
        yield Turn(
            SYSTEM,
            exchange.system,
            delexicalise(exchange.system, lexicons),
            acts=tuple(sorted({_action(act, topic) for act in exchange.system_acts})),
            slots=tuple((domain + STATUS_SUFFIX, BOOKED) for domain in booked),
            calls=tuple(f"book_{domain}" for domain in booked),
        )
        before = after


def _slots(beliefs: dict[str, Belief]) -> dict[str, str]:
    return {
        f"{domain}_{slot}": value
        for domain, belief in beliefs.items()
        for slot, value in (*belief.constraints.items(), *belief.details.items())
    }


def _newly_booked(before: dict[str, Belief], after: dict[str, Belief]) -> list[str]:
    return [
        domain
        for domain, belief in sorted(after.items())
        if len(belief.bookings) > len(before.get(domain, _NO_BELIEF).bookings)
    ]


def _action(act: Act, topic: str) -> str:
    if act.domain == "booking" and topic:
        return f"{act.type}_booking_{topic}"
    return f"{act.type}_{act.domain}"


def _topics(exchanges: list[Exchange]) -> list[str]:
    """Infer the domain that each exchange's "Booking" acts are about, which the corpus omits."""
    topics, topic = [], ""
    before: dict[str, Belief] = {}
    for exchange in exchanges:
        after = exchange.beliefs
        clues = [
            *_newly_booked(before, after),
            *(act.domain for act in exchange.system_acts if act.domain in after),
            *(
                domain
                for domain in sorted(after)
                if after[domain] != before.get(domain, _NO_BELIEF)
            ),
        ]
        likely = [domain for domain in clues if domain in _BOOKED_BY_BOOKING_ACTS]
        topic = (likely or clues or [topic])[0]
        topics.append(topic)
        before = after
    return topics
