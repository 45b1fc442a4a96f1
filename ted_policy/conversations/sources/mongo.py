"""Rasa's MongoDB tracker store: one document for each sender."""

from __future__ import annotations

from contextlib import contextmanager
from typing import Any, Iterator, Sequence

import pymongo

from ted_policy.conversations.conversation import Selection
from ted_policy.conversations.sources import base
from ted_policy.conversations.sources.access import StoreAccess
from ted_policy.conversations.sources.base import ConversationSource, RawHistory


@contextmanager
def open_mongo(access: StoreAccess, selection: Selection) -> Iterator[ConversationSource]:
    with access.reading("MongoDB"):
        client: Any = pymongo.MongoClient(
            access.text("url"),
            username=access.text("username"),
            password=access.text("password"),
            authSource=access.text("auth_source", "admin"),
            connect=False,
            connectTimeoutMS=base.CONNECT_SECONDS * 1000,
            serverSelectionTimeoutMS=base.CONNECT_SECONDS * 1000,
        )
        trackers = client[access.text("db", "rasa")][access.text("collection", "conversations")]

    def fetch(batch: Sequence[Any]) -> Iterator[RawHistory]:
        with access.reading("MongoDB"):
            found = list(
                trackers.find({"_id": {"$in": batch}}, ["sender_id", "events"]).sort("_id")
            )
        for tracker in found:
            yield RawHistory(str(tracker.get("sender_id")), access.file, tracker.get("events"))

    # Old versions of Rasa stored a sender of digits as a number, of at most 64 bits.
    numbers = [int(name) for name in selection.senders if name.isdecimal() and len(name) < 19]
    wanted = {"sender_id": {"$in": [*selection.senders, *numbers]}} if selection.senders else {}
    with client:
        with access.reading("MongoDB"):
            keys = [tracker["_id"] for tracker in trackers.find(wanted, ["_id"]).sort("_id")]
        yield ConversationSource(keys, fetch)
