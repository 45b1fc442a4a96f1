"""Rasa's Redis tracker store: one JSON document for each sender."""

from __future__ import annotations

from contextlib import closing, contextmanager
from typing import Iterator, Sequence

import redis

from ted_policy.conversations.conversation import Selection
from ted_policy.conversations.sources import base
from ted_policy.conversations.sources.access import StoreAccess
from ted_policy.conversations.sources.base import ConversationSource, RawHistory, json_object


@contextmanager
def open_redis(access: StoreAccess, selection: Selection) -> Iterator[ConversationSource]:
    own = access.settings.get("key_prefix")
    is_used = isinstance(own, str) and own.isalnum()  # Rasa passes over any other
    prefix = (f"{own}:tracker:" if is_used else "tracker:").encode()
    client = redis.Redis(
        host=access.text("url", "localhost"),
        port=access.number("port", 6379),
        db=access.number("db", 0),
        username=access.text("username"),
        password=access.text("password"),
        ssl=bool(access.settings.get("use_ssl")),
        ssl_keyfile=access.text("ssl_keyfile"),
        ssl_certfile=access.text("ssl_certfile"),
        ssl_ca_certs=access.text("ssl_ca_certs"),
        socket_timeout=base.CONNECT_SECONDS,
    )

    def fetch(batch: Sequence[bytes]) -> Iterator[RawHistory]:
        with access.reading("Redis"):
            values = client.mget(batch)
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
