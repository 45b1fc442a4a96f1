"""Rasa's Redis and MongoDB tracker stores, which keep one document for each sender."""

from __future__ import annotations

from contextlib import closing, contextmanager
from typing import Any, Iterator, Sequence

import pymongo
import redis

from ted_policy.tools.stores.conversation import Selection
from ted_policy.tools.stores.source import (
    CONNECT_SECONDS,
    ConversationSource,
    RawHistory,
    StoreAccess,
    json_object,
)


@contextmanager
def open_redis(access: StoreAccess, selection: Selection) -> Iterator[ConversationSource]:
    own = access.settings.get("key_prefix")
    is_used = isinstance(own, str) and own.isalnum()  # Rasa passes over any other
    prefix = (f"{own}:tracker:" if is_used else "tracker:").encode()
    settings = dict(  # noqa: C408
        host=access.text("url", "localhost"),
        port=access.number("port", 6379),
        username=access.text("username"),
        password=access.text("password"),
        ssl=bool(access.settings.get("use_ssl")),
        ssl_keyfile=access.text("ssl_keyfile"),
        ssl_certfile=access.text("ssl_certfile"),
        ssl_ca_certs=access.text("ssl_ca_certs"),
        socket_timeout=CONNECT_SECONDS,
    )
    with access.reading("Redis"):
        client: Any = redis.Redis(db=access.number("db", 0), **settings)
        if _is_cluster(client):
            client.close()
            client = redis.RedisCluster(**settings)

    def fetch(batch: Sequence[bytes]) -> Iterator[RawHistory]:
        with access.reading("Redis"):
            pipeline = client.pipeline(transaction=False)  # a cluster refuses MGET across slots
            for key in batch:
                pipeline.get(key)
            values = pipeline.execute()
        for key, value in zip(batch, values):
            if value is not None:  # else it has expired
                sender = key[len(prefix) :].decode(errors="replace")
                yield RawHistory(sender, access.file, (json_object(value) or {}).get("events"))

    with closing(client):
        with access.reading("Redis"):
            named = [prefix + sender.encode() for sender in selection.senders]
            # KEYS would stall the server. SCAN does not, but may return a key twice.
            found = filter(client.exists, named) if named else client.scan_iter(prefix + b"*", 1000)
            keys = sorted(set(found))
        yield ConversationSource(keys, fetch)


@contextmanager
def open_mongo(access: StoreAccess, selection: Selection) -> Iterator[ConversationSource]:
    with access.reading("MongoDB"):
        client: Any = pymongo.MongoClient(
            access.text("url"),
            username=access.text("username"),
            password=access.text("password"),
            authSource=access.text("auth_source", "admin"),
            connect=False,
            connectTimeoutMS=CONNECT_SECONDS * 1000,
            serverSelectionTimeoutMS=CONNECT_SECONDS * 1000,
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


def _is_cluster(client: redis.Redis) -> bool:
    try:
        return bool(client.info("cluster").get("cluster_enabled"))
    except redis.exceptions.NoPermissionError:  # a reader's account may be kept from INFO
        return False
